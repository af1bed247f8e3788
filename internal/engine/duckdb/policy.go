package duckdb

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
)

func (e *Engine) mayWrite(access engine.Access) bool {
	return (access >= engine.Write && e.options.ReadWrite) || (access >= engine.Memory && e.writableMemory)
}

func (e *Engine) readOnly(what string, access engine.Access) *engine.Error {
	return engine.RefuseChange(what, e.mayWrite(engine.Write) || access == engine.ReadOnly)
}

// withScript does something with a task's statements, if all of them are allowed.
func (e *Engine) withScript(c *conn.Conn, t *task, do func(check.Script) error) error {
	script, err := e.walls.Check(c.Conn, t.SQL)
	if err != nil {
		return err
	}
	defer script.Close()
	if err := e.permit(script, t); err != nil {
		return err
	}
	c.KeepDefinitions(e.redefined.Load())
	defer e.noteRedefinition(c, script)
	return e.explainMissingDatabase(c, do(script))
}

// permit refuses, before anything runs, each action that the query's access does
// not cover. Changes that may prove to be to temporary objects pass, to be
// judged by permitTargets in their turn.
func (e *Engine) permit(script check.Script, t *task) error {
	var used []string
	for _, statement := range script {
		for _, action := range statement.Actions {
			if err := e.permitAction(action, &t.Query); err != nil {
				return err
			}
		}
		if t.exactParams {
			used = append(used, statement.Parameters()...)
		}
	}
	if err := cmp.Or(engine.CheckCount(len(script), len(script) > 0 && script[0].IsQuery(), t.single), script.Shape()); err != nil || !t.exactParams {
		return err
	}
	return engine.MatchParams(t.Params, used)
}

func (e *Engine) permitAction(action check.Action, query *engine.Query) error {
	switch {
	case action.Kind == check.Forbidden:
		return engine.RefuseOutOfReach(action.What)
	case query.Access == engine.ReadOnly && action.Kind == check.Load:
		return e.requireLoaded(action)
	case query.Access == engine.ReadOnly:
		return e.readOnly(action.What, query.Access)
	case query.DryRun && (action.OfStatistics || slices.Contains([]check.Kind{check.Maintenance, check.Attach, check.Detach, check.Setting}, action.Kind)):
		return engine.Refuse(action.What, "it cannot be rolled back, so it has no dry run")
	}
	switch action.Kind {
	case check.SessionState, check.Variable, check.Prepare, check.CreateTemp, check.Sequence, check.Begin, check.Commit, check.Rollback, check.Load:
		return nil
	case check.Change, check.Maintenance:
		mayBeTemporary := len(action.Targets) > 0 && action.Targets[0].Catalog != ""
		if e.mayWrite(query.Access) || mayBeTemporary {
			return nil
		}
		return e.readOnly(action.What, query.Access)
	case check.WriteFile:
		return permitCopyOut(action, query)
	case check.Attach, check.Detach:
		return e.permitAttach(action, query.Access)
	case check.Setting:
		return e.permitSetting(action)
	default:
		return engine.RefuseOutOfReach(action.What)
	}
}

// permitTargets finishes permit's work on a statement whose turn has come, when
// the temporary objects that earlier statements made can be seen.
func (e *Engine) permitTargets(ctx context.Context, c *conn.Conn, statement check.Statement, access engine.Access) error {
	for _, action := range statement.Actions {
		if action.Kind != check.Change {
			continue
		}
		refusal := e.permitChange(ctx, c, action, access)
		if refusal == nil {
			continue
		}
		if !action.IfNeeded || e.namesDataFile(action.Targets) {
			return refusal
		}
		// DROP ... IF EXISTS of what is nowhere does nothing, and is how scripts clear the way for a temp table.
		if absent, err := c.NoneExists(ctx, action.Targets); !absent {
			return cmp.Or(err, refusal)
		}
	}
	return nil
}

func (e *Engine) permitChange(ctx context.Context, c *conn.Conn, action check.Action, access engine.Access) error {
	if e.mayWrite(access) {
		return e.data.RefuseChange(ctx, c, action)
	}
	temporary, err := c.AllTemporary(ctx, action.Targets)
	if err == nil && !temporary {
		return e.readOnly(action.What, access)
	}
	return err
}

// namesDataFile also finds the tables that are not loaded, which DuckDB does not know.
func (e *Engine) namesDataFile(targets []check.Target) bool {
	return slices.ContainsFunc(targets, func(target check.Target) bool { return e.data.Has(target.Name[len(target.Name)-1]) })
}

// requireLoaded lets INSTALL and LOAD succeed when they have nothing to do.
func (e *Engine) requireLoaded(action check.Action) error {
	if slices.Contains(e.loaded, action.Name) {
		return nil
	}
	return engine.Errorf(engine.PermissionError, "%s %s is not allowed: extensions load only at start.", action.What, action.Name).
		WithHint("Start the server with --extension %s.", action.Name)
}

func permitCopyOut(action check.Action, query *engine.Query) error {
	switch {
	case !query.CopyOut:
		return engine.Refuse(action.What, "files are read-only to this call").WithHint("With --export-dir, the export tool and execute_query can write files in that folder.")
	case action.Literal == nil:
		return engine.Refuse(action.What, "SQL can write only with a plain COPY ... TO 'file', one file at a time").WithHint("Or use the export tool.")
	}
	return nil
}

// harmlessSettings are those that --allow-set opens. They change how SQL is
// read or planned, never what it can reach or use up.
var harmlessSettings = []string{
	"asof_loop_join_threshold", "binary_as_string", "calendar", "default_collation", "default_null_order", "default_order",
	"disable_timestamptz_casts", "disabled_optimizers", "dynamic_or_filter_threshold", "enable_optimizer",
	"enable_progress_bar", "explain_output", "ieee_floating_point_ops", "index_scan_max_count", "index_scan_percentage",
	"integer_division", "late_materialization_max_rows", "merge_join_threshold", "nested_loop_join_threshold", "null_order",
	"order_by_non_integer_literal", "ordered_aggregate_threshold", "perfect_ht_threshold", "pivot_filter_threshold",
	"prefer_range_joins", "preserve_insertion_order", "scalar_subquery_error_on_multiple_rows",
}

func (e *Engine) permitSetting(action check.Action) error {
	if !e.options.AllowSet {
		return engine.Refuse(action.What, "settings are locked").WithHint("SET TimeZone and SET VARIABLE work. Others need --allow-set or --init-sql.")
	}
	value := ""
	if action.Literal != nil {
		value = sqltext.Unquote(action.Literal.Text)
	}
	switch action.Name {
	case "threads", "worker_threads":
		if n, err := strconv.Atoi(value); err != nil || n > e.threads {
			return engine.Refuse(action.What, "it can only be set to a number up to "+strconv.Itoa(e.threads)).WithHint("--threads sets the limit.")
		}
	case "memory_limit", "max_memory":
		if n, err := humanize.ParseBytes(value); err != nil || n > uint64(e.memoryLimit) || strings.Contains(value, ",") {
			return engine.Refuse(action.What, "it can only be set to a size up to "+humanize.Bytes(uint64(e.memoryLimit))).WithHint("--memory-limit sets the limit.")
		}
	default:
		if !slices.Contains(harmlessSettings, action.Name) {
			return engine.Refuse(action.What, "--allow-set does not cover settings that could widen access or lift a limit").
				WithHint("The server's operator can set it with --init-sql.")
		}
	}
	return nil
}
