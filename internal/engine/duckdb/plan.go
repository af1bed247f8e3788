package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// plan puts a request that is meant for MotherDuck through the statement check.
func (e *Engine) plan(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	c, err := e.borrow(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer e.idle.giveBack(c, nil)
	known, err := e.ownFunctions(ctx, c)
	if err != nil {
		return nil, err
	}
	// This comes first, since the policy's refusals name flags that would not help.
	if err := c.refuseLocalWork(request.SQL, known); err != nil {
		return nil, err
	}
	parse := e.parse
	if request.Mode == engine.Validate {
		parse = e.parseWithParams
	}
	script, err := parse(c, request)
	if err != nil {
		return nil, withoutTempHint(err)
	}
	defer script.Close()
	var response engine.Response
	for _, statement := range script {
		if statement.Has(check.Begin, check.Commit) {
			continue // the call's own transaction stands in for the caller's
		}
		step, err := c.step(statement, request.Params)
		if err != nil {
			return nil, err
		}
		if step.Kind == engine.ChangeStep && !e.mayWrite(request.Access) {
			return nil, withoutTempHint(e.readOnly(statement.Actions[0].What, request.Access))
		}
		response.Steps = append(response.Steps, step)
	}
	return &response, nil
}

func (e *Engine) ownFunctions(ctx context.Context, c *conn) (check.Functions, error) {
	if known := e.functions.Load(); known != nil {
		return *known, nil
	}
	rows, err := c.texts(ctx, "SELECT lower(function_name), max(function_type LIKE 'table%')::VARCHAR FROM system.main.duckdb_functions() GROUP BY 1")
	if err != nil {
		return nil, err
	}
	known := check.Functions{}
	for _, row := range rows {
		known[row[0]] = row[1] == "true"
	}
	e.functions.Store(&known)
	return known, nil
}

// withoutTempHint keeps a refusal from advising what only works locally.
func withoutTempHint(err error) error {
	if failure := engine.AsError(err); strings.Contains(strings.ToLower(failure.Hint), "temp table") || strings.Contains(failure.Hint, "--init-sql") {
		if failure.Hint = ""; strings.Contains(failure.Message, "read-only") {
			failure.Hint = "Changes need a server started with --read-write, and a tool that can make them."
		}
	}
	return err
}

// refuseLocalWork refuses what needs a DuckDB of one's own, or reaches beyond the served databases.
func (c *conn) refuseLocalWork(sql string, known check.Functions) error {
	script, err := check.Parse(c.Conn, sql)
	if err != nil {
		return err
	}
	defer script.Close()
	for _, statement := range script {
		for _, action := range statement.Actions {
			switch {
			case action.Kind == check.CreateTemp, isPrepared(action), strings.HasSuffix(action.What, " VARIABLE"):
				return refuse(action, "MotherDuck's endpoint keeps no temp objects, variables or prepared statements between calls").WithHint("Use a WITH clause.")
			case action.Kind == check.WriteFile, action.What == "COPY":
				return refuse(action, "SQL on MotherDuck cannot use files").WithHint("With --export-dir, the export tool writes a query's rows to a file.")
			case slices.Contains([]check.Kind{check.Attach, check.Detach, check.Setting, check.Load, check.Maintenance}, action.Kind):
				return refuse(action, "it is not passed on to MotherDuck")
			}
		}
		what, err := check.Outward(c.Conn, statement, known)
		if err != nil {
			return err
		}
		if what != "" {
			return neverAllowed(what).WithHint("Make a view in MotherDuck over what is to be served.")
		}
	}
	return nil
}

func (c *conn) step(statement check.Statement, params []engine.Param) (step engine.Step, err error) {
	tokens, err := c.Tokens(statement.Text)
	if err != nil {
		return step, err
	}
	step.SQL, step.Params = numberParams(statement.Text, tokens, params)
	switch {
	case statement.Has(check.Rollback):
		step.Kind = engine.RollbackStep
	case statement.Has(check.Change, check.Sequence):
		step.Kind = engine.ChangeStep
	case statement.Has(check.SessionState):
		step.Kind = engine.SettingStep
	case statement.Type != capi.SelectStatement && statement.Type != capi.MultiStatement:
		step.Kind = engine.ReportStep
	case slices.Contains([]string{"select", "from", "with"}, sqltext.Fold(tokens[0].Text)):
		step.Describe = "DESCRIBE " + step.SQL // as a subquery, columns of one name would be renamed
	default:
		step.Describe = "DESCRIBE FROM (" + step.SQL + ")"
	}
	return step, nil
}

// numberParams turns each $name into a numbered parameter, cast from text, and
// leaves out what surrounds the statement's tokens.
func numberParams(text string, tokens []capi.Token, params []engine.Param) (string, []int) {
	var sql strings.Builder
	var used []int
	done := tokens[0].Start
	for i, token := range tokens {
		name, marked := strings.CutPrefix(token.Text, "$")
		end := token.Start + len(token.Text)
		if marked && name == "" && i+1 < len(tokens) {
			name, end = sqltext.Unquote(tokens[i+1].Text), tokens[i+1].Start+len(tokens[i+1].Text)
		}
		at := slices.IndexFunc(params, func(p engine.Param) bool { return marked && sqltext.Fold(p.Name) == sqltext.Fold(name) })
		if at < 0 {
			continue
		}
		if !slices.Contains(used, at) {
			used = append(used, at)
		}
		form := " CAST(CAST($%d AS VARCHAR) AS %s)"
		if params[at].List { // sent as a JSON array of strings
			form = " CAST(CAST(CAST($%d AS JSON) AS VARCHAR[]) AS %s[])"
		}
		sql.WriteString(text[done:token.Start])
		fmt.Fprintf(&sql, form, slices.Index(used, at)+1, params[at].Type)
		done = end
	}
	last := tokens[len(tokens)-1]
	return sql.String() + text[done:last.Start+len(last.Text)], used
}
