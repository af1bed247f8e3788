package motherduck

import (
	"cmp"
	"context"
	"regexp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	beginWrite    = "BEGIN TRANSACTION"
	beginReadOnly = "BEGIN TRANSACTION READ ONLY"
)

// begin starts a transaction. One that may not write starts only if the service is seen to enforce that.
func (c *conn) begin(ctx context.Context, writes bool) error {
	if writes {
		return c.exec(ctx, beginWrite)
	}
	if c.readBegin == "" {
		if err := c.findReadBegin(ctx); err != nil {
			return err
		}
	}
	return c.exec(ctx, c.readBegin)
}

// enforcesReadOnly tries a write that would change nothing, as every database has that schema.
// Only the transaction's refusal counts: a read-only database's says nothing of the other databases.
func (c *conn) enforcesReadOnly(ctx context.Context) (bool, error) {
	if err := c.exec(ctx, beginReadOnly); err != nil {
		return false, err
	}
	err := c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS main")
	if engine.ReasonOf(err) == engine.ReadOnlyDatabase {
		var writable [][]string
		err = c.exec(ctx, "ROLLBACK", beginReadOnly)
		if err == nil {
			writable, err = c.texts(ctx, "SELECT database_name FROM system.main.duckdb_databases() WHERE NOT readonly AND NOT internal LIMIT 1", nil)
		}
		if err == nil && len(writable) == 0 {
			return true, c.exec(ctx, "ROLLBACK") // there is nothing that could be written
		}
		if err == nil {
			err = c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+sqltext.Name(writable[0][0], "main"))
		}
	}
	if !c.usable() {
		return false, err
	}
	return engine.ReasonOf(err) == engine.ReadOnlyTransaction, c.exec(ctx, "ROLLBACK")
}

func (c *conn) findReadBegin(ctx context.Context) error {
	enforced, err := c.enforcesReadOnly(ctx)
	if enforced && err == nil {
		c.readBegin = beginReadOnly
		return nil
	}
	if !c.usable() {
		return cmp.Or(err, ctx.Err())
	}
	// A read-scaling token leads to a replica, whose name says so.
	rows, err := c.texts(ctx, "SELECT * FROM __md_duckling_id()", nil)
	if !c.usable() {
		return cmp.Or(err, ctx.Err())
	}
	if len(rows) == 1 && regexp.MustCompile(`\.rs\.\d+$`).MatchString(rows[0][0]) {
		c.readBegin = beginWrite
		return nil
	}
	return engine.Errorf(engine.PermissionError, "Nothing was run: MotherDuck did not enforce a read-only transaction, and the token is not a read-scaling one.").
		WithHint("Start the server with a read-scaling token.")
}

// end commits the transaction or rolls it back.
func (c *conn) end(ctx context.Context, commit bool) error {
	if !commit {
		// The rows are whole by now, and a connection that fails here takes its transaction with it.
		c.abandoned = !c.usable() || c.exec(ctx, "ROLLBACK") != nil
		return nil
	}
	err := c.exec(ctx, "COMMIT")
	if err != nil && !c.usable() {
		engine.Notify(ctx, engine.UnknownOutcome)
	}
	return err
}
