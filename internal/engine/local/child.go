package local

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/pipes"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// marker is the argument that makes the binary a worker.
const marker = "--internal-worker"

// MainIfWorker serves and exits if this process was started as a worker.
func MainIfWorker(walls duckdb.Walls) {
	if len(os.Args) != 2 || os.Args[1] != marker {
		return
	}
	// Ctrl-C reaches the whole group; the server decides when the worker ends.
	signal.Ignore(append(writeSignals, os.Interrupt)...)
	if err := serve(walls); err != nil {
		slog.Error("the worker failed", "error", err)
		exit(1)
	}
	exit(0)
}

// child is the worker's side of the pipe.
type child struct {
	engine atomic.Pointer[duckdb.Engine]

	sending sync.Mutex
	out     *gob.Encoder

	mu       sync.Mutex
	sessions map[uint64]*duckdb.Session
	running  map[uint64]context.CancelFunc
}

func serve(walls duckdb.Walls) error {
	pipe, err := takeStdout()
	if err != nil {
		return err
	}
	filehook.Borrow()
	stdin, _ := pipes.Stdin() // nobody else has this pipe
	in := gob.NewDecoder(stdin)
	var options workerOptions
	if err := in.Decode(&options); err != nil {
		return ignoreEnd(err)
	}
	defer removeSpill(options.Engine.SpillDir)
	c := &child{out: gob.NewEncoder(pipe), sessions: map[uint64]*duckdb.Session{}, running: map[uint64]context.CancelFunc{}}
	go c.start(options, walls)
	// Input ends when the server closes it or dies, whatever is running here.
	for {
		var next command
		if err := in.Decode(&next); err != nil {
			if db := c.engine.Load(); db != nil {
				db.CloseFiles()
			}
			return ignoreEnd(err)
		}
		c.obey(next)
	}
}

// removeSpill is for when the server was killed. Unlike os.RemoveAll, it does
// not open the parent folder, which the confined worker cannot.
func removeSpill(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
	}
	_ = os.Remove(dir)
}

func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return fmt.Errorf("reading from the server: %w", err)
}

// start opens the engine and greets the server, which sends no command until then.
func (c *child) start(options workerOptions, walls duckdb.Walls) {
	var hello greeting
	db, err := duckdb.Open(context.Background(), options.Engine, walls)
	if err == nil {
		err = db.GuardFiles()
		hello.Final = err != nil
	}
	if err == nil {
		db.Warm()
		hello.Files, hello.Writable = map[string]bool{}, map[string]bool{}
		spill := options.Engine.SpillDir
		rules := sandbox.Rules{ReadDirs: options.Engine.AllowDirs, WriteDirs: []string{spill}, Tidy: filepath.Dir(spill), Network: len(options.Engine.AllowURLs) > 0}
		for _, file := range db.Files() {
			hello.Writable[file.Name] = file.Writable
			for _, path := range source.DatabaseFiles(file.Path) {
				hello.Files[path] = file.Writable
			}
			rules.ReadFiles = append(rules.ReadFiles, file.Path)
			if file.Writable { // the log is created and removed beside the file
				rules.WriteDirs = append(rules.WriteDirs, filepath.Dir(file.Path))
			}
		}
		for _, s := range options.Engine.Sources {
			if info, err := os.Stat(s.Data); err == nil && info.IsDir() {
				rules.ListDirs = append(rules.ListDirs, s.Data)
			}
		}
		hello.MemoryLimit, hello.Published = db.MemoryLimit(), db.Published()
		err = options.Sandbox.Confine(rules)
		hello.Final = err != nil
	}
	if err != nil {
		hello.Error, hello.Final = engine.AsError(err), hello.Final || engine.ReasonOf(err) == engine.InitFailed
	} else {
		c.engine.Store(db)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.out.Encode(hello) // if the server is gone, input ends too
}

func (c *child) obey(next command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.engine.Load().ShareMemory(next.OtherWorkers)
	session := c.sessions[next.Session]
	switch next.Verb {
	case run:
		if session == nil {
			session = c.engine.Load().NewSession(next.Transient)
			c.sessions[next.Session] = session
		}
		ctx, stop := context.WithCancel(context.Background())
		c.running[next.ID] = stop
		go c.run(ctx, session, next)
	case cancel:
		if stop := c.running[next.ID]; stop != nil {
			stop()
		}
	case closeSession:
		if session != nil {
			delete(c.sessions, next.Session)
			go session.Close()
		}
	}
}

func (c *child) run(ctx context.Context, session *duckdb.Session, call command) {
	ctx, notices := engine.WithNotices(ctx)
	session.SetRereads(call.Rereads)
	a, err := c.do(ctx, session, call.Request)
	a.ID, a.Notices, a.Scratch = call.ID, notices.List(), session.Scratch()
	if err != nil {
		a.Error = engine.AsError(err)
		a.Stopped = ctx.Err() != nil && (errors.Is(err, ctx.Err()) || a.Error.Type == engine.InterruptException)
	}
	c.sending.Lock()
	_ = c.out.Encode(a) // if the server is gone, input ends too
	c.sending.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[call.ID]()
	delete(c.running, call.ID)
}

func (c *child) do(ctx context.Context, session *duckdb.Session, r request) (a answer, err error) {
	switch {
	case r.Query != nil:
		a.Results, err = session.Query(ctx, *r.Query)
	case r.Validate != nil:
		err = session.Validate(ctx, *r.Validate)
	case r.Describe != nil:
		a.Columns, err = session.Describe(ctx, r.Describe.SQL)
	case r.Export != nil:
		a.File, err = session.Export(ctx, *r.Export)
	case r.Catalog != nil:
		a.Catalog, err = session.Catalog(ctx, *r.Catalog)
	case r.Probe:
		err = c.engine.Load().Probe(ctx)
	default:
		a.Steps, err = c.engine.Load().Plan(ctx, *r.Plan)
	}
	return a, err
}
