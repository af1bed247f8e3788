package duckdb

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A statement's own words do not tell all that it does: views, macros and query()
// bring in more SQL. effects.go and folders.go act on what that may be.

// inspected is a statement, with the definitions that it could use.
type inspected struct {
	conn        *conn.Conn
	statement   check.Statement
	own         *check.References
	definitions *conn.Definitions
}

func (e *Engine) inspect(ctx context.Context, c *conn.Conn, statement check.Statement) (r inspected, err error) {
	r = inspected{conn: c, statement: statement, own: statement.References(c.Conn)}
	r.definitions, err = c.Definitions(ctx, e.attaches.Load(), r.own)
	return r, err
}

// named returns the first of some names that the statement has, or "".
func (r inspected) named(names map[string]bool) string {
	for _, name := range r.own.Names {
		if last := name[len(name)-1]; names[last] {
			return last
		}
	}
	return ""
}

// around runs a caller's statement with no effect that the call may not have, and in the folder that it needs.
func (x *execution) around(ctx context.Context, statement check.Statement, run func(check.Statement) error) error {
	e := x.engine
	run = noting(x.conn, run)
	guarded, moves := e.mustGuard(&x.Query), e.readsBesideDatabases()
	if x.ofCatalog || (!guarded && !moves) {
		return run(statement)
	}
	r, err := e.inspect(ctx, x.conn, statement)
	if err != nil {
		return err
	}
	if guarded {
		unguard, err := e.guardEffects(r, &x.Query)
		if err != nil {
			return err
		}
		defer unguard()
	}
	if !moves {
		return run(statement)
	}
	return e.inFolder(ctx, r, run)
}

// noteViews gathers the words of the definitions that a statement has used, however deep they lie.
func (x *execution) noteViews(ctx context.Context, statement check.Statement) error {
	r, err := x.engine.inspect(ctx, x.conn, statement)
	if err != nil {
		return err
	}
	names, seen := r.own.Names, map[string]bool{}
	for i := 0; i < len(names); i++ {
		if last := names[i][len(names[i])-1]; !seen[last] {
			seen[last], x.behind = true, append(x.behind, last)
			for _, definition := range r.definitions.ByName[last] {
				if x.engine.data.IsSource(definition.Database) {
					continue // a Parquet table's own view may name every column
				}
				names = append(names, definition.Names...)
				if definition.HasAliases {
					x.behind = append(x.behind, datatable.RenamesColumns)
				}
			}
		}
	}
	return nil
}

// noting records what a statement defines as it was run, which may be with its paths made absolute.
func noting(c *conn.Conn, run func(check.Statement) error) func(check.Statement) error {
	return func(statement check.Statement) error {
		defer c.NoteDefinitions(statement)
		return run(statement)
	}
}

// aroundTrusted is an initsql.Around, for the operator's SQL.
func (e *Engine) aroundTrusted(ctx context.Context, c *conn.Conn, statement check.Statement, run func(check.Statement) error) error {
	run = noting(c, run)
	return e.data.Trusted(ctx, c, statement, func() error {
		if len(e.files.List()) == 0 || statement.Has(check.Setting, check.Load, check.Attach, check.Begin, check.Commit, check.Rollback) {
			return run(statement)
		}
		r, err := e.inspect(ctx, c, statement)
		if err != nil {
			return err
		}
		return e.inFolder(ctx, r, run)
	})
}

// noteRedefinition follows a script's transaction, however that ended.
func (e *Engine) noteRedefinition(c *conn.Conn, script check.Script) {
	for _, statement := range script {
		for _, action := range statement.Actions {
			if !action.Redefines() {
				continue
			}
			c.ForgetDefinitions()
			if action.Kind != check.CreateTemp && action.Kind != check.Prepare {
				e.redefined.Add(1)
			}
		}
	}
}

// explainMissingDatabase tells how to serve a file whose views call it by a name that it no longer has.
func (e *Engine) explainMissingDatabase(c *conn.Conn, err error) error {
	if err == nil || !slices.Contains([]string{engine.CatalogException, engine.BinderException}, engine.AsError(err).Type) {
		return err
	}
	failure := engine.AsError(err)
	missing := dialect.MissingDatabase(failure)
	if missing == "" || e.files.TryAcquire(false) != nil {
		return err
	}
	defer e.files.Release()
	definitions, unread := c.Definitions(context.Background(), e.attaches.Load(), &check.References{Calls: true})
	if unread != nil {
		return err
	}
	usesIt := func(name []string) bool { return len(name) > 1 && sqltext.SameName(name[0], missing) }
	for _, d := range definitions.All {
		at := slices.IndexFunc(e.options.Sources, func(s source.Source) bool { return s.Path != "" && sqltext.SameName(s.Name, d.Database) })
		if at < 0 || (!slices.ContainsFunc(d.Names, usesIt) && !slices.ContainsFunc(d.Sequences, usesIt)) {
			continue
		}
		s := e.options.Sources[at]
		failure.Message = failure.FirstLine()
		return failure.WithHint("The definition of %s.%s names a database %s, which is not served. If that was this file's name, serve it as %[3]s=%s; if not, serve that database too.",
			s.Name, d.Name, missing, cmp.Or(s.URL, filepath.Base(s.Path)))
	}
	return err
}
