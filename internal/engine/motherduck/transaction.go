package motherduck

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	beginWrite    = "BEGIN TRANSACTION"
	beginReadOnly = "BEGIN TRANSACTION READ ONLY"
	// harmlessWrite changes nothing, as every database has that schema, but counts as a write.
	harmlessWrite = "CREATE SCHEMA IF NOT EXISTS main"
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

func (c *conn) findReadBegin(ctx context.Context) error {
	err := c.exec(ctx, beginReadOnly)
	if err == nil {
		err = c.exec(ctx, harmlessWrite)
		enforced := err != nil && strings.Contains(err.Error(), "read-only")
		if c.usable() {
			if err = c.exec(ctx, "ROLLBACK"); err == nil && enforced {
				c.readBegin = beginReadOnly
				return nil
			}
		}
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
		return engine.WithNotice(err, engine.UnknownOutcome)
	}
	return err
}
