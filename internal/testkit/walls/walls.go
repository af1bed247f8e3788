// Package walls takes a worker's defences down, so that a test can try the others alone.
package walls

import (
	"context"

	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
)

// Without leaves out the statement check, the lockdown, or both. Without the
// lockdown, a source is open to writes only if the options say ReadWrite and KeepConnection.
func Without(statementCheck, lockdown bool) duckdb.Walls {
	walls := duckdb.AllWalls
	if statementCheck {
		walls.Check = blindCheck
	}
	if lockdown {
		walls.LockDown, walls.BeginRead = func(*duckdb.Engine, context.Context, *conn.Conn) error { return nil }, conn.BeginWrite
	}
	return walls
}

// blindCheck takes every effect for the making of a temp table, which any caller may commit.
func blindCheck(c *capi.Conn, sql string) (check.Script, error) {
	script, err := check.Parse(c, sql)
	for i, statement := range script {
		if !statement.Has(check.Begin, check.Commit, check.Rollback) {
			script[i].Actions = []check.Action{{Kind: check.CreateTemp}}
		}
	}
	return script, err
}
