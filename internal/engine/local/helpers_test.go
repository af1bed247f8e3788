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
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/walls"
)

// environmentFile is where, in its home folder, a worker leaves its environment.
const environmentFile = "environment"

// wallsFile, there too, tells it which walls are up.
const wallsFile = "walls"

// TestMain lets the test binary be the worker.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--internal-worker") {
		_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), environmentFile), []byte(strings.Join(os.Environ(), "\n")), 0o600)
		dialWhenAsked()
	}
	up, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), wallsFile))
	local.MainIfWorker(walls.Without(len(up) > 0 && defences(up[0])&statementCheck == 0, len(up) > 0 && defences(up[0])&lockdown == 0))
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

// defences is a set of walls.
type defences int

const (
	statementCheck defences = 1 << iota
	lockdown
	landlock
)

func (s site) options(t *testing.T, up defences) local.Options {
	t.Helper()
	mode := sandbox.Off
	if up&landlock != 0 {
		if !sandbox.Supported().Files {
			t.Skip("this system has no Landlock")
		}
		mode = sandbox.Auto
	}
	must(t, os.WriteFile(s.path("home/"+wallsFile), []byte{byte(up)}, 0o600))
	return local.Options{Sandbox: mode, HomeDir: s.path("home"), Engine: duckdb.Options{
		Sources:   []source.Source{{Name: "shop", Path: s.path("db/shop.duckdb")}},
		AllowDirs: []string{s.path("data")}, InitSQL: offline, MemoryLimit: 1 << 30, MaxTempSize: 1 << 30, Threads: 1,
		ReadWrite: up&lockdown == 0, KeepConnection: up&lockdown == 0,
	}}
}

func start(t *testing.T, options local.Options) engine.Session {
	t.Helper()
	backend, err := local.Start(options)
	must(t, err)
	t.Cleanup(backend.Close)
	must(t, backend.Ready(t.Context()))
	return backend.NewSession(engine.Owner{})
}

// run returns all that the caller gets to see: the rows, or the error's text.
func run(t *testing.T, session engine.Session, sql string) (string, error) {
	t.Helper()
	response, err := session.Query(t.Context(), engine.Query{SQL: sql, Access: engine.Memory, Budget: engine.Whole})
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
