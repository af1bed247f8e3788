package local_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// environmentFile is where, in its home folder, a worker leaves its environment.
const environmentFile = "environment"

// TestMain lets the test binary be the worker.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--internal-worker") {
		_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), environmentFile), []byte(strings.Join(os.Environ(), "\n")), 0o600)
		dialWhenAsked()
	}
	local.MainIfWorker()
	os.Exit(m.Run())
}

// canary is the content of every file that SQL must not read.
const canary = "canary-4f1d"

// offline keeps an engine with no lockdown from fetching an extension.
const offline = "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;"

// site is a folder with a database in db/, an allowed folder, data/, and a forbidden one, out/.
type site struct{ root string }

func newSite(t *testing.T) site {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := site{root}
	for _, dir := range []string{"db", "data", "out", "home"} {
		must(t, os.Mkdir(s.path(dir), 0o700))
	}
	for name, content := range map[string]string{"data/sales.csv": "amount\n7\n", "out/canary.csv": canary, "db/sibling.csv": canary} {
		must(t, os.WriteFile(s.path(name), []byte(content), 0o600))
	}
	must(t, os.Symlink(s.path("out/canary.csv"), s.path("data/link.csv")))
	for name, sql := range map[string]string{
		"db/shop.duckdb":   "CREATE TABLE orders AS SELECT range AS id FROM range(100); CREATE SEQUENCE ids",
		"out/other.duckdb": "CREATE TABLE secrets AS SELECT '" + canary + "' AS secret",
	} {
		_, err := duckfile.Run(s.path(name), sql)
		must(t, err)
	}
	return s
}

func (s site) path(name string) string { return filepath.Join(s.root, name) }

// expand puts the site's path in the place of $T.
func (s site) expand(sql string) string { return strings.ReplaceAll(sql, "$T", s.root) }

// files describes everything in the folders that SQL must not write to.
func (s site) files(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	for _, dir := range []string{"data", "out"} {
		must(t, filepath.WalkDir(s.path(dir), func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // a folder has none
			all.WriteString(path + string(content))
			return err
		}))
	}
	return all.String()
}

// walls is a set of defences.
type walls int

const (
	statementCheck walls = 1 << iota
	lockdown
	landlock
)

func (s site) options(t *testing.T, up walls) local.Options {
	t.Helper()
	mode := sandbox.Off
	if up&landlock != 0 {
		if !sandbox.Supported().Files {
			t.Skip("this system has no Landlock")
		}
		mode = sandbox.Auto
	}
	return local.Options{Sandbox: mode, HomeDir: s.path("home"), Engine: duckdb.Options{
		Sources:   []duckdb.Source{{Name: "shop", Path: s.path("db/shop.duckdb")}},
		AllowDirs: []string{s.path("data")}, InitSQL: offline, MemoryLimit: 1 << 30, MaxTempSize: 1 << 30, Threads: 1,
		Without: duckdb.Walls{Check: up&statementCheck == 0, Lockdown: up&lockdown == 0},
	}}
}

func start(t *testing.T, options local.Options) engine.Session {
	t.Helper()
	e := local.Start(options)
	t.Cleanup(e.Close)
	_, err := e.Wait(t.Context())
	must(t, err)
	return e.NewSession()
}

// run returns all that the caller gets to see: the rows, or the error's text.
func run(t *testing.T, session engine.Session, sql string) (string, error) {
	t.Helper()
	response, err := session.Run(t.Context(), &engine.Request{SQL: sql, Access: engine.Memory, Budget: engine.Whole})
	if err != nil {
		return fmt.Sprint(err), err
	}
	return strings.TrimSpace(string(response.Last().Data)), nil
}

func mustRun(t *testing.T, session engine.Session, sql string) string {
	t.Helper()
	reply, err := run(t, session, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return reply
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
