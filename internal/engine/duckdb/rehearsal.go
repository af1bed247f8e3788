package duckdb

import (
	"cmp"
	"context"
	"regexp"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// spares reports whether a rehearsal must leave a database file as it is.
func (o Options) spares(path string) bool { return o.Rehearsal != "" && !paths.In(o.Rehearsal, path) }

// rehearse deals with a statement of --init-sql that could change something of
// the user's, and reports whether it did.
func (e *Engine) rehearse(ctx context.Context, c *conn, statement check.Statement) (handled bool, err error) {
	if statement.Has(check.WriteFile, check.Maintenance) {
		return true, nil
	}
	for _, action := range statement.Actions {
		if action.Kind == check.Attach {
			return e.rehearseAttach(action, statement.Text)
		}
		if action.Kind != check.Change && (action.Kind != check.Sequence || len(statement.Actions) > 1) {
			continue
		}
		if temporary, err := c.allTemporary(ctx, action.Targets); err != nil {
			return false, err
		} else if temporary {
			continue
		}
		database, err := c.databaseOf(ctx, action.Targets)
		if err != nil || !database.isLasting(e.options.SpillDir) || !e.options.spares(database.path) {
			return false, err
		}
		// A write to a read-only source runs, to fail as it would at a real start.
		for _, source := range e.options.Sources {
			if source.Name == database.name {
				return e.options.ReadWrite && source.URL == "", nil
			}
		}
		return true, nil
	}
	return false, nil
}

// rehearseAttach opens a file only for reading. Memory stands in for one that ATTACH would create.
func (e *Engine) rehearseAttach(action check.Action, sql string) (handled bool, err error) {
	if readOnly, _ := regexp.MatchString(`(?i)[(,]\s*read_?only\s*(true\s*)?[,)]`, sql); readOnly {
		return false, nil
	}
	if action.Literal == nil {
		return true, nil // its options could mean anything
	}
	path := sqltext.Unquote(action.Literal.Text)
	if path == InMemory {
		return false, nil
	}
	name := cmp.Or(action.Name, NameOf(path))
	if e.instance.Attach(name, path, []capi.Option{{Name: "read_only", Value: "true"}}, false) == nil {
		return true, nil
	}
	if err := e.instance.Attach(name, InMemory, nil, false); err != nil && !action.IfNeeded {
		return true, err
	}
	return true, nil
}
