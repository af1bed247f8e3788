package duckdb

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/duckgate/duckgate/internal/source"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/export"
	"github.com/duckgate/duckgate/internal/sys/workdir"
)

// Session is an engine.Session: one caller's connection, which holds its scratch state.
type Session struct {
	engine    *Engine
	transient bool
	// turn is held while conn is in use.
	turn chan struct{}
	conn *conn.Conn
	// undo is not nil after a call that changed transient settings, and resets those of --allow-set.
	undo []string
	// connHasState says that some of the scratch state would go with conn.
	connHasState bool

	mu      sync.Mutex
	scratch Scratch
	rereads datatable.Rereads
}

// Query implements engine.Session.
func (s *Session) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	t := &task{Query: query}
	return &t.results, s.run(ctx, t)
}

// longestType is more of a type than a reply shows by default.
const longestType = 64 << 10

// Describe implements engine.Session.
func (s *Session) Describe(ctx context.Context, sql string) (columns []engine.Column, err error) {
	err = s.run(ctx, &task{Query: engine.Query{SQL: sql}, single: true, instead: func(x *execution, query check.Statement) (err error) {
		columns, err = export.Columns(ctx, x.conn, query)
		for i := range columns { // SQL can repeat a long type at no cost
			columns[i].Type = engine.Type(engine.ClipText(string(columns[i].Type), longestType))
		}
		return err
	}})
	return columns, err
}

// Export implements engine.Session.
func (s *Session) Export(ctx context.Context, options engine.Export) (engine.File, error) {
	t := &task{Query: engine.Query{SQL: options.SQL}, single: true, instead: func(x *execution, query check.Statement) error {
		return export.Write(ctx, x.conn, query, options, x.stage("", options.Compression))
	}}
	if err := s.run(ctx, t); err != nil {
		return engine.File{}, err
	}
	return t.results.Files[0], nil
}

// Catalog implements engine.Session.
func (s *Session) Catalog(ctx context.Context, request engine.CatalogRequest) (*engine.Catalog, error) {
	e, t := s.engine, &task{ofCatalog: true}
	if err := s.refresh(); err != nil {
		return nil, err
	}
	if request.ReadFiles {
		e.data.Glance(ctx, s.ownRereads(), request.Columns)
	}
	isShareable := func() bool { return s.isPlain() && len(s.ownRereads()) == 0 }
	if request.Known != 0 || len(request.Shared) > 0 {
		if err := e.acquire(ctx, t, false); err != nil {
			return nil, err
		}
		version := e.currentVersion()
		e.files.Release()
		shared := isShareable() && slices.Contains(request.Shared, version)
		if version != 0 && (shared || version == request.Known) {
			return &engine.Catalog{Unchanged: true, Shareable: shared, Version: version}, nil
		}
	}
	catalog, err := dialect.ReadCatalog(request.Columns, func(query engine.Query) (*engine.Results, error) {
		t.Query = query
		return &t.results, s.run(ctx, t)
	})
	if err != nil {
		return nil, err
	}
	catalog.Version, catalog.Shareable, catalog.Extensions = t.version, isShareable(), e.loaded
	e.data.Describe(catalog, s.ownRereads())
	e.data.NameUnserved(catalog, e.files.Paths())
	return catalog, nil
}

// isPlain reports whether the session sees just what a fresh connection does.
func (s *Session) isPlain() bool { return !s.state().Any && !s.engine.setup.MakesTemps }

// run does a task on the session's own connection or, while that is busy, perhaps on a spare one.
func (s *Session) run(ctx context.Context, t *task) (err error) {
	defer func() { engine.Clip(err) }()
	s.engine.fitMemory()
	workdir.Follow()
	if !t.ofCatalog { // which has just done so
		if err := s.refresh(); err != nil {
			return err
		}
	}
	select {
	case s.turn <- struct{}{}:
	default:
		if done, err := s.runBesideOrWait(ctx, t); done || err != nil {
			return err
		}
	}
	defer func() { <-s.turn }()
	if err := s.forgetSettings(ctx, t); err != nil {
		return err
	}
	if s.conn == nil {
		if s.conn, err = s.engine.borrow(ctx, s); err != nil {
			return err
		}
	}
	defer func() {
		if t.spoilt {
			s.dropConnection(ctx)
		}
	}()
	return s.engine.withScript(s.conn, t, func(script check.Script) error {
		s.note(script)
		if s.transient && changesSettings(script) {
			return s.runTransient(ctx, script, t)
		}
		return s.execute(ctx, s.conn, script, t)
	})
}

// dropConnection leaves the next call to open another.
func (s *Session) dropConnection(ctx context.Context) {
	s.conn.Close()
	if s.connHasState {
		engine.Notify(ctx, engine.LostConnection)
	}
	s.conn, s.undo, s.connHasState = nil, nil, false
	s.engine.version.Add(1)
}

// catalogPatience is how long a look at the catalog waits for a caller's own query.
const catalogPatience = 250 * time.Millisecond

// runBesideOrWait does a task while the session's connection is busy, or else
// takes the turn. A spare connection will do if there is no state to miss.
func (s *Session) runBesideOrWait(ctx context.Context, t *task) (done bool, err error) {
	if s.isPlain() {
		if done, err := s.runBeside(ctx, t); done || err != nil {
			return done, err
		}
	}
	var impatient <-chan time.Time
	if t.ofCatalog {
		impatient = time.After(catalogPatience)
	}
	select {
	case s.turn <- struct{}{}:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	case <-impatient:
		engine.Tell(ctx, "Another query of this caller is running, so this leaves out its temp tables and its USE.")
		defer func() { t.version = 0 }()
		return s.runBeside(ctx, t)
	}
}

// runBeside does a task on a spare connection, if it only reads.
func (s *Session) runBeside(ctx context.Context, t *task) (done bool, err error) {
	c, err := s.engine.borrow(ctx, s)
	if err != nil {
		return false, err
	}
	err = s.engine.withScript(c, t, func(script check.Script) error {
		if !script.OnlyReads() {
			return nil
		}
		done = true
		return s.execute(ctx, c, script, t)
	})
	if t.spoilt {
		c.Close()
	} else {
		s.engine.idle.giveBack(c, s)
	}
	return done, err
}

// Close implements engine.Session.
func (s *Session) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// Scratch is what a session would lose if the engine restarted.
type Scratch struct {
	// Any says that there is something, and Settings that losing it could change an answer without failing it.
	Any, Settings bool
	// NewTemps names the temp objects that were made since the last report.
	NewTemps []string
}

// Scratch reports on the session's state.
func (s *Session) Scratch() Scratch {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.scratch
	s.scratch.NewTemps = nil
	return report
}

func (s *Session) state() Scratch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scratch
}

// note records what a script that is about to run may leave behind.
func (s *Session) note(script check.Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inMemory := slices.ContainsFunc(s.engine.options.Sources, func(s source.Source) bool { return s.Path == "" && s.Data == "" })
	s.connHasState = s.connHasState || (!s.transient && changesSettings(script)) || script.Has(check.CreateTemp, check.Prepare)
	state := &s.scratch
	state.Settings = state.Settings || (!s.transient && changesSettings(script))
	state.Any = state.Any || state.Settings || script.Has(check.CreateTemp, check.Attach, check.Prepare) || (inMemory && script.Has(check.Change))
	for _, statement := range script {
		for _, action := range statement.Actions {
			if action.Kind == check.CreateTemp && len(action.Targets) > 0 {
				state.NewTemps = append(state.NewTemps, action.Targets[0].Name[len(action.Targets[0].Name)-1])
			}
		}
	}
}

// changesSettings reports whether a script changes the schema, a setting or a variable.
func changesSettings(script check.Script) bool {
	return script.Has(check.Setting, check.SessionState, check.Variable)
}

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
		s.dropConnection(ctx)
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
