package motherduck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/engine/remote"
)

// query reads a query's rows as DuckDB's own text. Left to itself the endpoint
// would give PostgreSQL's types, which cannot hold all of DuckDB's.
func (c *conn) query(step plan.Step, params []engine.Param, columnsOnly bool) remote.Producer {
	return func(ctx context.Context, rows *remote.Rows) error {
		described, err := c.texts(ctx, statementOf(step.Describe, step, params))
		if err != nil {
			return err
		}
		columns, outputs := make([]remote.Field, len(described)), make([]string, len(described))
		for i, row := range described {
			columns[i] = remote.Field{Name: row[0], Type: parseType(row[1])}
			value := "#" + strconv.Itoa(i+1)
			if columns[i].Type.Shape != remote.Scalar {
				value = "system.main.to_json(CAST(" + value + " AS " + ofStrings(columns[i].Type) + "))"
			}
			outputs[i] = "CAST(" + value + " AS VARCHAR)"
		}
		rows.Start(columns)
		if columnsOnly {
			return nil
		}
		sql := "SELECT " + strings.Join(outputs, ", ") + " FROM (" + step.SQL + ")"
		limit := rows.Limit()
		if limit > 0 { // the service then stops by itself, and the connection can be kept
			sql += fmt.Sprintf(" LIMIT %d", limit)
		}
		var enough error
		seen := 0
		_, err = c.stream(ctx, statementOf(sql, step, params), func([]pgproto3.FieldDescription) {}, func(cells [][]byte) error {
			err := add(rows, cells)
			seen++
			if seen == limit {
				enough, err = err, nil
			}
			return err
		})
		return cmp.Or(err, enough)
	}
}

// report reads the result of a statement that cannot be a subquery.
func (c *conn) report(step plan.Step, params []engine.Param) remote.Producer {
	return func(ctx context.Context, rows *remote.Rows) error {
		var columns []remote.Field
		start := sync.OnceFunc(func() { rows.Start(columns) }) // once it is known which result is the last
		tag, err := c.stream(ctx, statementOf(step.SQL, step, params), func(fields []pgproto3.FieldDescription) {
			columns = nil
			for _, field := range fields {
				columns = append(columns, remote.Field{Name: string(field.Name), Type: parseType(cmp.Or(typeNames[field.DataTypeOID], "VARCHAR"))})
			}
		}, func(cells [][]byte) error {
			start()
			return add(rows, cells)
		})
		start()
		// PostgreSQL's protocol puts the number of rows changed at the end of a tag.
		count := tag[strings.LastIndexByte(tag, ' ')+1:]
		if _, notNumber := strconv.Atoi(count); err == nil && rows.Columns == nil && notNumber == nil {
			rows.Start([]remote.Field{{Name: "Count", Type: parseType("BIGINT")}})
			return add(rows, [][]byte{[]byte(count)})
		}
		return err
	}
}

// typeNames names the PostgreSQL types that are not shown as text.
var typeNames = map[uint32]string{16: "BOOLEAN", 20: "BIGINT", 21: "SMALLINT", 23: "INTEGER", 700: "FLOAT", 701: "DOUBLE", 1082: "DATE", 1114: "TIMESTAMP", 1700: "DECIMAL"}

func add(rows *remote.Rows, cells [][]byte) error {
	if len(cells) != len(rows.Columns) || len(cells) == 0 {
		return engine.Errorf(engine.IOException, "MotherDuck sent a row of %d values for %d columns.", len(cells), len(rows.Columns))
	}
	return rows.Add(func(out []byte, i int) []byte {
		switch t := rows.Columns[i].Type; {
		case cells[i] == nil:
			return append(out, "null"...)
		case t.Shape == remote.Scalar:
			return t.Encode(out, string(cells[i]))
		default:
			return t.Append(out, gjson.ParseBytes(cells[i]))
		}
	})
}

var shapes = map[string]remote.Shape{"MAP": remote.Map, "STRUCT": remote.Struct, "TUPLE": remote.Tuple, "UNION": remote.Union}

// textTypes, like numbers and times, are types that the local DuckDB reads back from their text.
var textTypes = []string{"BLOB", "UUID", "JSON", "INTERVAL", "BIT", "ENUM", "TIME WITH TIME ZONE"}

const emptyStruct = "STRUCT"

// parseType reads a type as DESCRIBE spells it.
func parseType(name string) *remote.Type {
	t := &remote.Type{Name: name}
	if strings.HasSuffix(name, "]") {
		t.Shape, t.Fields = remote.List, []remote.Field{{Type: parseType(name[:strings.LastIndexByte(name, '[')])}}
		return t
	}
	if name == emptyStruct {
		t.Shape = remote.Struct
		return t
	}
	base, inside, _ := strings.Cut(name, "(")
	t.Shape = shapes[base]
	if t.Shape != remote.Scalar && len(inside) > 1 {
		for _, part := range sqltext.Split(inside[:len(inside)-1], ',') {
			part = strings.TrimSpace(part)
			words := sqltext.Split(part, ' ')
			// DuckDB 1 spells a tuple as a STRUCT whose fields have no names.
			if t.Shape == remote.Struct && (len(words) == 1 || words[1] == "WITH") {
				t.Shape = remote.Tuple
			}
			if t.Shape == remote.Map || t.Shape == remote.Tuple {
				t.Fields = append(t.Fields, remote.Field{Type: parseType(part)})
			} else {
				t.Fields = append(t.Fields, remote.Field{Name: sqltext.Unquote(words[0]), Type: parseType(strings.Join(words[1:], " "))})
			}
		}
		return t
	}
	t.Shape, t.Local, t.Encode = remote.Scalar, name, remote.Text
	switch kind := engine.Type(name).Kind(); {
	case kind == engine.Boolean:
		t.Encode = remote.Boolean
	case kind == engine.Integer:
		t.Encode = remote.Integer
	case name == "FLOAT":
		t.Encode = remote.Float(32)
	case kind == engine.Float:
		t.Encode = remote.Float(64)
	case kind == engine.Text && !slices.Contains(textTypes, base):
		t.Local = "VARCHAR"
	}
	return t
}

// ofStrings is a type of the same shape that holds only strings, so that its JSON loses nothing.
func ofStrings(t *remote.Type) string {
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = sqltext.Name(cmp.Or(field.Name, strconv.Itoa(i))) + " " + ofStrings(field.Type)
	}
	switch t.Shape {
	case remote.List:
		return ofStrings(t.Fields[0].Type) + "[]"
	case remote.Map:
		return "MAP(VARCHAR, " + ofStrings(t.Fields[1].Type) + ")"
	case remote.Struct, remote.Tuple:
		if len(parts) == 0 {
			return emptyStruct
		}
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	case remote.Union:
		return "UNION(" + strings.Join(parts, ", ") + ")"
	default:
		return "VARCHAR"
	}
}
