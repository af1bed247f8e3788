package duckdb

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// What it takes for several callers to share an engine.

const transientNotice = "USE, settings and variables last only for this call, as this connection has no session: repeat them in each call. Temp tables last."

// setForSession confines a caller's SET or RESET to its connection. Many of
// DuckDB's settings are global unless the statement says otherwise.
func setForSession(c *conn.Conn, statement check.Statement) error {
	tokens, err := c.Tokens(statement.Text)
	if err != nil {
		return err
	}
	verb, rest := "SET", tokens[1]
	if sqltext.Fold(tokens[0].Text) == "reset" {
		verb = "RESET"
	}
	if scope := sqltext.Fold(rest.Text); scope == "session" || scope == "local" {
		rest = tokens[2]
	}
	err = c.Exec(verb + " SESSION " + statement.Text[rest.Start:])
	if engine.ReasonOf(err) == engine.GlobalSetting {
		return engine.Refuse(statement.Actions[0].What, "it would affect other callers").WithHint("The server's operator can set it with --init-sql.")
	}
	return err
}

// forgetSettings puts back the schema, settings and variables of a fresh
// connection, if the last call changed them for itself alone. That needs the
// files, so it is left to the next call, which has to wait for them anyway.
func (s *Session) forgetSettings(ctx context.Context, t *task) error {
	if s.undo == nil {
		return nil
	}
	if err := s.engine.acquire(ctx, t, false); err != nil {
		return err
	}
	defer s.engine.files.Release()
	for _, step := range s.undo {
		_ = s.conn.Exec(step) // it fails just where the SET did, which then left nothing
	}
	s.undo = nil
	if err := s.engine.resetConnection(context.WithoutCancel(ctx), s.conn); err != nil {
		s.conn.Close()
		s.conn = nil
		return engine.Errorf(engine.InternalException, "An earlier call's settings could not be undone, so the temp tables were dropped: %v", err)
	}
	return nil
}

func (e *Engine) resetConnection(ctx context.Context, c *conn.Conn) error {
	variables, err := c.Texts(ctx, "SELECT name FROM system.main.duckdb_variables()")
	if err != nil {
		return err
	}
	steps := []string{"RESET search_path", "RESET SESSION TimeZone"}
	for _, row := range variables {
		steps = append(steps, "RESET VARIABLE "+sqltext.Name(row[0]))
	}
	for _, step := range slices.Concat(steps, e.searchPathSetup(), e.setup.Settings) {
		if err := c.Exec(step); err != nil {
			return err
		}
	}
	return nil
}

// runTransient runs a script whose settings must not outlast it.
func (s *Session) runTransient(ctx context.Context, script check.Script, t *task) error {
	s.undo = []string{}
	for _, statement := range script {
		if statement.Has(check.Setting) {
			s.undo = append(s.undo, "RESET SESSION "+sqltext.Name(statement.Actions[0].Name))
		}
	}
	if err := s.execute(ctx, s.conn, script, t); err != nil {
		return err
	}
	engine.Tell(ctx, transientNotice)
	return nil
}
