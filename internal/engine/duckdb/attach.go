package duckdb

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dbfile"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/sys/workdir"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A caller's ATTACH is not handed to DuckDB, which would open the file for
// writing and keep it locked. The file is served like a read-only source.

func (e *Engine) permitAttach(action check.Action, access engine.Access) error {
	switch {
	case !e.options.AllowAttach:
		return engine.Refuse(action.What, "the served databases are fixed").WithHint("Name the file as a source, or start the server with --allow-attach.")
	case e.options.ManyTokens:
		return engine.Refuse(action.What, "other tokens share this engine, and would see the change").WithHint("Name the file as a source.")
	case access < engine.Memory:
		return e.readOnly(action.What, engine.ReadOnly)
	case action.Kind == check.Attach && action.Literal == nil:
		return engine.Refuse(action.What, "only a DuckDB file or ':memory:' can be attached, with no option but READ_ONLY").
			WithHint("Write ATTACH 'file' AS name. Anything else needs --init-sql.")
	}
	return nil
}

func (e *Engine) changeAttachments(ctx context.Context, script check.Script) error {
	for _, statement := range script {
		change := e.attach
		if statement.Has(check.Detach) {
			change = e.detach
		}
		if err := change(ctx, statement.Actions[0]); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) attach(ctx context.Context, action check.Action) error {
	e.attaching.Lock()
	defer e.attaching.Unlock()
	path := sqltext.Unquote(action.Literal.Text)
	name := cmp.Or(action.Name, source.NameOf(path))
	isName := func(other string) bool { return sqltext.SameName(other, name) }
	if slices.ContainsFunc(e.attached, isName) || slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return isName(s.Name) }) {
		if action.IfNeeded {
			return nil
		}
		return engine.Errorf(engine.BinderException, "A database named %q is already attached.", name)
	}
	var err error
	if path == source.Memory {
		err = e.instance.Attach(name, path, nil, false)
	} else {
		err = e.attachFile(ctx, action, name, path)
	}
	if err == nil {
		e.attached = append(e.attached, name)
	}
	return err
}

func (e *Engine) attachFile(ctx context.Context, action check.Action, name, path string) error {
	resolved, err := source.Absolute(path, workdir.Start())
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	// One answer for a missing file and a forbidden one, so that neither can be told from the other.
	if err != nil || !paths.InAny(e.options.AllowDirs, resolved) {
		return engine.Refuse(action.What, path+" is not an existing file in an allowed folder").WithHint("Folders are allowed with --allow-dir, and only for reading.")
	}
	if slices.ContainsFunc(e.files.List(), func(f dbfile.File) bool { return f.Path == resolved }) {
		return engine.Errorf(engine.BinderException, "%s is already attached.", path)
	}
	e.addFile(dbfile.File{Name: name, Path: resolved})
	if err := e.files.Acquire(ctx, false); err != nil {
		_ = e.files.Remove(context.WithoutCancel(ctx), name) // it cannot fail without a deadline
		return err
	}
	e.files.Release()
	return nil
}

func (e *Engine) detach(ctx context.Context, action check.Action) error {
	e.attaching.Lock()
	defer e.attaching.Unlock()
	at := slices.IndexFunc(e.attached, func(name string) bool { return sqltext.Fold(name) == action.Name })
	isSource := slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return sqltext.Fold(s.Name) == action.Name })
	switch {
	case at < 0 && action.IfNeeded && !isSource:
		return nil
	case at < 0:
		return engine.Refuse(action.What, action.Name+" is not a database that SQL attached")
	}
	if err := e.files.Remove(ctx, e.attached[at]); err != nil {
		return err
	}
	e.attached = slices.Delete(e.attached, at, at+1)
	return nil
}
