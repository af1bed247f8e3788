package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/jsontext"
	"github.com/duckgate/duckgate/internal/sqltext"
)

const (
	// sampleRows is about how many rows of a large table are looked at.
	sampleRows = 100_000
	// maxProfiled bounds the work on a very wide table.
	maxProfiled = 200
	// fewValues is the most distinct values that are listed. Up to three times
	// as many, approx_top_k counts exactly.
	fewValues = 25
	// valueChars is how much of a value is worth showing.
	valueChars = 60
	// stepTime is how long each query of a profile may take.
	stepTime = time.Second
)

// Profile is what a look at a table's data showed.
type Profile struct {
	// Rows is exact, or UnknownRows.
	Rows int64
	// Note says what the statistics rest on, where that is not every row and column.
	Note string
	// Columns has an entry for each of the first columns that was looked at.
	Columns []ColumnProfile
}

// ColumnProfile describes one column's values. Each JSON value may be nil.
type ColumnProfile struct {
	NullShare float64
	Min, Max  json.RawMessage
	// Values holds all the values, the commonest first, if there are few.
	Values json.RawMessage
	// Example stands in for Values where there are many.
	Example json.RawMessage
}

func hasRange(sqlType string) bool {
	name, _, _ := strings.Cut(sqlType, "(")
	return !strings.HasSuffix(sqlType, "]") && (isInteger(name) || strings.HasPrefix(name, "TIME") ||
		slices.Contains([]string{"DECIMAL", "DOUBLE", "FLOAT", "DATE", "INTERVAL"}, name))
}

func hasValues(sqlType string) bool {
	return sqlType == "VARCHAR" || sqlType == "JSON" || (strings.HasPrefix(sqlType, "ENUM(") && strings.HasSuffix(sqlType, ")"))
}

// profiler runs the queries of one profile.
type profiler struct {
	call    *gate.Call
	table   *Table
	columns []Column
	profile Profile
	notes   []string
}

// ProfileOf looks at a table's data. It gives up, with a note, on one that is slow or fails.
func ProfileOf(call *gate.Call, table *Table, columns []Column) Profile {
	p := profiler{call: call, table: table, columns: columns[:min(len(columns), maxProfiled)], profile: Profile{Rows: UnknownRows}}
	if len(columns) > maxProfiled {
		p.notes = append(p.notes, fmt.Sprintf("Statistics cover the first %d columns.", maxProfiled))
	}
	if err := p.run(); err != nil {
		p.profile.Columns, p.notes = nil, []string{"No statistics: " + engine.AsError(err).Message}
	}
	p.profile.Note = strings.Join(p.notes, " ")
	return p.profile
}

func (p *profiler) run() error {
	from := p.table.SQL()
	if p.table.View {
		// A view may be endless or slow, so it is never counted to its end.
		seen, err := p.look(fmt.Sprintf("(FROM %s LIMIT %d)", from, sampleRows+1))
		if err == nil && seen <= sampleRows {
			p.profile.Rows = seen
		} else {
			p.notes = append(p.notes, fmt.Sprintf("Statistics are from a sample: the first %d rows.", sampleRows))
		}
		return err
	}
	count, err := p.row("system.main.count(*)", from)
	if err != nil {
		return err
	}
	p.profile.Rows, _ = strconv.ParseInt(string(count[0]), 10, 64)
	if p.profile.Rows <= 2*sampleRows {
		_, err = p.look(from)
		return err
	}
	seen, err := p.look(fmt.Sprintf("(FROM %s USING SAMPLE %.9f PERCENT (system, 1))", from, 100*sampleRows/float64(p.profile.Rows)))
	if err != nil {
		return err
	}
	sampled := "Null shares and values are"
	if p.exactRanges(from) != nil {
		sampled = "Statistics are"
	}
	p.notes = append(p.notes, fmt.Sprintf("%s from a sample of %d rows.", sampled, seen))
	return nil
}

func (p *profiler) row(outputs, from string) ([][]byte, error) {
	response, err := p.call.RunWithin(stepTime, engine.Request{SQL: "SELECT " + outputs + " FROM " + from, Budget: engine.Whole})
	if err != nil {
		return nil, err
	}
	for row := range response.Last().Rows(0) {
		return row, nil
	}
	return nil, engine.Errorf(engine.InternalException, "an aggregate returned no row")
}

func rangeOf(column Column) string {
	if !hasRange(column.Type) {
		return "NULL, NULL"
	}
	return fmt.Sprintf("system.main.min(%[1]s), system.main.max(%[1]s)", sqltext.Name(column.Name))
}

// look fills in every statistic in one pass, and returns how many rows it saw.
func (p *profiler) look(from string) (int64, error) {
	outputs := []string{"system.main.count(*)"}
	for _, column := range p.columns {
		name, values := sqltext.Name(column.Name), "NULL"
		if hasValues(column.Type) {
			values = fmt.Sprintf("system.main.approx_top_k(system.main.left(%s::VARCHAR, %d), %d)", name, valueChars+1, fewValues+1)
		}
		outputs = append(outputs, "system.main.count("+name+")", rangeOf(column), values)
	}
	row, err := p.row(strings.Join(outputs, ", "), from)
	if err != nil {
		return 0, err
	}
	seen, _ := strconv.ParseInt(string(row[0]), 10, 64)
	for cells := range slices.Chunk(row[1:], 4) {
		column := ColumnProfile{Min: orNil(cells[1]), Max: orNil(cells[2])}
		if filled, _ := strconv.ParseInt(string(cells[0]), 10, 64); seen > 0 {
			column.NullShare = float64(seen-filled) / float64(seen)
		}
		column.setValues(texts(cells[3]))
		p.profile.Columns = append(p.profile.Columns, column)
	}
	return seen, nil
}

// exactRanges is usually answered from the table's metadata.
func (p *profiler) exactRanges(from string) error {
	outputs := make([]string, len(p.columns))
	for i, column := range p.columns {
		outputs[i] = rangeOf(column)
	}
	row, err := p.row(strings.Join(outputs, ", "), from)
	for i := range len(row) / 2 {
		p.profile.Columns[i].Min, p.profile.Columns[i].Max = orNil(row[2*i]), orNil(row[2*i+1])
	}
	return err
}

func (c *ColumnProfile) setValues(common []string) {
	isLong := func(value string) bool { return len([]rune(value)) > valueChars }
	switch {
	case len(common) == 0:
	case len(common) <= fewValues && !slices.ContainsFunc(common, isLong):
		c.Values = jsontext.AppendStrings(nil, common)
	case isLong(common[0]):
		c.Example = jsontext.AppendString(nil, string([]rune(common[0])[:valueChars])+"…")
	default:
		c.Example = jsontext.AppendString(nil, common[0])
	}
}

func orNil(cell []byte) json.RawMessage {
	if jsontext.IsNull(cell) {
		return nil
	}
	return cell
}
