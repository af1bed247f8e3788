package duckdb

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const readWriteHint = "Start the server with --read-write to allow changes. CREATE TEMP TABLE works without it."

func neverAllowed(what string) *engine.Error {
	return engine.Errorf(engine.PermissionError, "%s is not allowed: it could reach beyond the served data.", what).
		WithHint("The server's operator can run it at start with --init-sql.")
}

func (e *Engine) mayWrite(access engine.Access) bool {
	return (access >= engine.Write && e.options.ReadWrite) || (access >= engine.Memory && e.writableMemory)
}

func (e *Engine) readOnly(what string, access engine.Access) *engine.Error {
	const ofCall = "%s is not allowed: this call is read-only."
	switch {
	case e.mayWrite(engine.Write):
		return engine.Errorf(engine.PermissionError, ofCall, what).WithHint("Use a tool that can make changes, such as execute_query.")
	case access == engine.ReadOnly:
		return engine.Errorf(engine.PermissionError, ofCall, what).WithHint("execute_query can make temp tables, and with --read-write other changes.")
	default:
		return engine.Errorf(engine.PermissionError, "%s is not allowed: the server is read-only.", what).WithHint(readWriteHint)
	}
}

// permit is the first wall: it refuses, before anything runs, each action that
// the request's access does not cover. Changes that may prove to be to
// temporary objects pass, to be judged by permitTargets in their turn.
func (e *Engine) permit(script check.Script, request *engine.Request) error {
	for _, statement := range script {
		for _, action := range statement.Actions {
			if err := e.permitAction(action, request); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuse(action check.Action, reason string) *engine.Error {
	return engine.Errorf(engine.PermissionError, "%s is not allowed: %s.", action.What, reason)
}

func (e *Engine) permitAction(action check.Action, request *engine.Request) error {
	switch {
	case action.Kind == check.Forbidden:
		return neverAllowed(action.What)
	case request.Access == engine.ReadOnly && action.Kind == check.Load:
		return e.requireLoaded(action)
	case request.Access == engine.ReadOnly:
		return e.readOnly(action.What, request.Access)
	case request.Mode == engine.DryRun && slices.Contains([]check.Kind{check.Maintenance, check.Attach, check.Detach, check.Setting}, action.Kind):
		return refuse(action, "it cannot be rolled back, so it has no dry run")
	}
	switch action.Kind {
	case check.SessionState, check.CreateTemp, check.Sequence, check.Begin, check.Commit, check.Rollback, check.Load:
		return nil
	case check.Change, check.Maintenance:
		mayBeTemporary := len(action.Targets) > 0 && action.Targets[0].Catalog != ""
		if e.mayWrite(request.Access) || mayBeTemporary {
			return nil
		}
		return e.readOnly(action.What, request.Access)
	case check.WriteFile:
		return permitCopyOut(action, request)
	case check.Attach, check.Detach:
		return e.permitAttach(action, request.Access)
	case check.Setting:
		return e.permitSetting(action)
	default:
		return neverAllowed(action.What)
	}
}

// permitTargets finishes permit's work on a statement whose turn has come, when
// the temporary objects that earlier statements made can be seen.
func (e *Engine) permitTargets(ctx context.Context, c *conn, statement check.Statement, access engine.Access) error {
	for _, action := range statement.Actions {
		if action.Kind != check.Change {
			continue
		}
		if e.mayWrite(access) {
			if err := e.data.refuseChange(ctx, c, action); err != nil {
				return err
			}
			continue
		}
		temporary, err := c.allTemporary(ctx, action.Targets)
		if err != nil {
			return err
		}
		if !temporary {
			return e.readOnly(action.What, access)
		}
	}
	return nil
}

// nameColumns maps each catalog function to its column of names.
var nameColumns = map[string]string{
	"tables": "table_name", "views": "view_name", "sequences": "sequence_name",
	"indexes": "index_name", "types": "type_name", "functions": "function_name",
}

// allTemporary reports whether there are targets and each names a temporary object.
func (c *conn) allTemporary(ctx context.Context, targets []check.Target) (bool, error) {
	for _, target := range targets {
		qualifier, name := target.Name[:len(target.Name)-1], target.Name[len(target.Name)-1]
		if len(qualifier) > 0 && qualifier[0] == "temp" {
			continue
		}
		if target.Catalog == "" || (len(qualifier) > 0 && !slices.Equal(qualifier, []string{"main"})) {
			return false, nil
		}
		rows, err := c.texts(ctx, "SELECT "+nameColumns[target.Catalog]+" FROM system.main.duckdb_"+target.Catalog+"() WHERE database_name = 'temp'")
		if err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == name }) {
			return false, err
		}
	}
	return len(targets) > 0, nil
}

// requireLoaded lets INSTALL and LOAD succeed when they have nothing to do.
func (e *Engine) requireLoaded(action check.Action) error {
	if slices.Contains(e.loaded, action.Name) {
		return nil
	}
	return engine.Errorf(engine.PermissionError, "%s %s is not allowed: extensions load only at start.", action.What, action.Name).
		WithHint("Start the server with --extension %s.", action.Name)
}
