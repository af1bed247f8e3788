// Package plan prepares SQL that has passed the statement check for a DuckDB
// that runs elsewhere, and so cannot be locked down from here.
package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Request is SQL that is meant for MotherDuck.
type Request struct {
	engine.Query
	// Single demands exactly one query, and ExactParams that it uses exactly the Params.
	Single, ExactParams bool
}

// Step is one statement, ready to send.
type Step struct {
	Kind Kind
	// SQL numbers its parameters, and takes each as text.
	SQL string
	// Params holds an index into the query's Params for each of them.
	Params []int
	// Describe is SQL that lists the columns of a Query.
	Describe string
	// Unpreparable says that DuckDB makes several statements of it, as of a dynamic PIVOT.
	// It then has no Params: their values are in the SQL.
	Unpreparable bool
}

// Kind is what a Step does.
type Kind int

const (
	// Query only reads, and can be a subquery.
	Query Kind = iota
	// Report only reads, but cannot: EXPLAIN, PRAGMA or CALL.
	Report
	// Setting chooses the schema or the time zone.
	Setting
	// Change writes.
	Change
	// Rollback undoes the steps before it.
	Rollback
)

// RefuseLocalWork refuses what needs a DuckDB of one's own, or reaches beyond the served databases.
func RefuseLocalWork(c *capi.Conn, sql string, known check.Functions) error {
	script, err := check.Parse(c, sql)
	if err != nil {
		return err
	}
	defer script.Close()
	for _, statement := range script {
		for _, action := range statement.Actions {
			switch {
			case action.Kind == check.CreateTemp, action.Kind == check.Prepare, action.Kind == check.Variable:
				return engine.Refuse(action.What, "MotherDuck's endpoint keeps no temp objects, variables or prepared statements between calls").WithHint("Use a WITH clause.")
			case action.Kind == check.WriteFile, action.What == "COPY":
				return engine.Refuse(action.What, "SQL on MotherDuck cannot use files").WithHint("With --export-dir, the export tool writes a query's rows to a file.")
			case slices.Contains([]check.Kind{check.Attach, check.Detach, check.Setting, check.Load, check.Maintenance}, action.Kind), action.OfStatistics:
				return engine.Refuse(action.What, "it is not passed on to MotherDuck")
			}
		}
		what, err := check.Outward(c, statement, known)
		if err != nil {
			return err
		}
		if what != "" {
			return engine.RefuseOutOfReach(what).WithHint("Make a view in MotherDuck over what is to be served.")
		}
	}
	return nil
}

// StepOf turns a statement into a step.
func StepOf(c *capi.Conn, statement check.Statement, params []engine.Param) (step Step, err error) {
	tokens, err := c.Tokens(statement.Text)
	if err != nil {
		return step, err
	}
	step.Unpreparable = statement.Type == capi.MultiStatement
	step.SQL = replaceParams(statement.Text, tokens, params, func(at int) string {
		if step.Unpreparable {
			return constant(ValueOf(params[at]))
		}
		if !slices.Contains(step.Params, at) {
			step.Params = append(step.Params, at)
		}
		return "$" + strconv.Itoa(slices.Index(step.Params, at)+1)
	})
	switch {
	case statement.Has(check.Rollback):
		step.Kind = Rollback
	case statement.Has(check.Change, check.Sequence):
		step.Kind = Change
	case statement.Has(check.SessionState):
		step.Kind = Setting
	case !statement.IsQuery(), sqltext.Fold(tokens[0].Text) == "explain":
		step.Kind = Report
	case slices.Contains([]string{"select", "from", "with"}, sqltext.Fold(tokens[0].Text)):
		step.Describe = "DESCRIBE " + step.SQL // as a subquery, columns of one name would be renamed
	default:
		step.Describe = "DESCRIBE FROM (" + step.SQL + ")"
	}
	return step, nil
}

// ValueOf returns the text that a step takes for a parameter. Nil is NULL.
func ValueOf(p engine.Param) []byte {
	switch {
	case p.Null:
		return nil
	case p.List:
		return jsontext.AppendStrings(nil, p.Items)
	default:
		return append([]byte{}, p.Text...)
	}
}

// constant spells a value in hexadecimal, which no parser can take for anything else.
func constant(value []byte) string {
	if value == nil {
		return "NULL"
	}
	return fmt.Sprintf("system.main.decode(system.main.from_hex('%x'))", value)
}

// replaceParams turns each $name into a cast of the text that spell stands for,
// and leaves out what surrounds the statement's tokens.
func replaceParams(text string, tokens []capi.Token, params []engine.Param, spell func(at int) string) string {
	var sql strings.Builder
	done := tokens[0].Start
	for i, token := range tokens {
		name, marked := strings.CutPrefix(token.Text, "$")
		end := token.Start + len(token.Text)
		if marked && name == "" && i+1 < len(tokens) {
			name, end = sqltext.Unquote(tokens[i+1].Text), tokens[i+1].Start+len(tokens[i+1].Text)
		}
		at := slices.IndexFunc(params, func(p engine.Param) bool { return marked && sqltext.SameName(p.Name, name) })
		if at < 0 {
			continue
		}
		form := " CAST(CAST(%s AS VARCHAR) AS %s)"
		if params[at].List { // sent as a JSON array of strings
			form = " CAST(CAST(CAST(%s AS JSON) AS VARCHAR[]) AS %s[])"
		}
		sql.WriteString(text[done:token.Start])
		fmt.Fprintf(&sql, form, spell(at), params[at].Type)
		done = end
	}
	last := tokens[len(tokens)-1]
	return sql.String() + text[done:last.Start+len(last.Text)]
}
