package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

// relayed is a remote that is reached through a relay.
type relayed struct {
	setup
	relay *relay
	// wide is a query of 9,000 rows and over a megabyte.
	wide string
}

// everyRemote is joined by Trino with the build tag servers.
var everyRemote = map[string]func(*testing.T) relayed{"MotherDuck stand-in": func(t *testing.T) relayed {
	t.Helper()
	server, reach := standIn(t, pgduck.Options{})
	r := newRelay(t, server.Address())
	return relayed{reach.with("md:", "--motherduck-host", r.address), r, "SELECT repeat('x', 500) FROM range(9000)"}
}}

func TestRemoteFailures(t *testing.T) {
	t.Parallel()
	for name, open := range everyRemote {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, exports := open(t), tempDir(t)
			e.relay.silent.Store(true)
			named := writeFile(t, filepath.Join(t.TempDir(), "tools.yaml"), "tools: [{name: one, description: One., sql: SELECT 1}]")
			began := time.Now()
			hasty := e.with("--query-timeout", "2", "--config", named).start(t)
			hasty.call(t, "one", object{}).wantError("TimeoutError", e.relay.address, "did not answer")
			wantWithin(t, began, 2*time.Second)

			e.relay.silent.Store(false)
			e.relay.down.Store(true)
			s := e.with("--export-dir", exports).start(t)
			s.query(t, "SELECT 1").wantError("IOException", "Cannot reach", e.relay.address)
			s.call(t, "list_tables", object{}).wantError("IOException", "Cannot reach")
			e.relay.down.Store(false)
			s.wantAlive(t)

			e.relay.cutAfter.Store(100_000)
			s.query(t, e.wide).wantError("IOException", "was lost")
			s.wantAlive(t)
			e.relay.cutAfter.Store(100_000)
			s.call(t, "export", object{"query": e.wide, "output": "part.csv"}).wantError("IOException", "was lost")
			wantText(t, snapshot(t, exports), "")
			s.call(t, "export", object{"query": e.wide, "output": "whole.csv"}).wantField("rows", "9000")

			small := e.with("--export-dir", exports, "--max-temp-size", "1MB").start(t)
			small.call(t, "export", object{"query": e.wide, "output": "big.csv"}).wantError("OutOfMemoryException", "--max-temp-size")
			wantAbsent(t, snapshot(t, exports), "big.csv")
		})
	}
}

func TestRemoteSetUpErrors(t *testing.T) {
	t.Parallel()
	const trino, hidden = "trino://me@127.0.0.1:1/c", "made-up-secret"
	for word, args := range map[string][]string{
		"beside another":  {"md:", ":memory:"},
		"--init-sql":      {trino, "--init-sql", "SELECT 1"},
		"TRINO_PASSWORD":  {"trino://me:" + hidden + "@127.0.0.1:1/c"},
		"names no user":   {"trino://127.0.0.1:1/c"},
		"name a catalog":  {"trino://me@127.0.0.1:1"},
		"tls=true":        {trino + "?accessToken=" + hidden},
		"only sent over":  {trino, "--trino-token", hidden},
		"attach_mode":     {"md:db?other=" + hidden},
		"optional :port":  {"md:", "--motherduck-host", "127.0.0.1:port"},
		"md:name?paramet": {"md:motherduck_token=" + hidden},
	} {
		ended := run(t, append([]string{"--motherduck-host", "127.0.0.1:1"}, args...)...)
		if ended.code != 2 || !strings.Contains(ended.stderr, word) {
			t.Errorf("%q: exit code %d and %q, want 2 and the words %q", args, ended.code, ended.stderr, word)
		}
		wantAbsent(t, ended.stderr, hidden)
	}
}
