package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	// stopBound is how soon a query that timed out or was cancelled must be answered.
	stopBound = 2 * time.Second
	// deafSQL spends its time in one function call, which ignores DuckDB's interrupt.
	deafSQL = "SELECT jaro_winkler_similarity(repeat('ab', 1500000), repeat('cd', 1500000) || 'a')"
	// spillSQL makes a temp table of about 200 MB that does not compress.
	spillSQL = "CREATE TEMP TABLE big AS SELECT hash(range) AS a, hash(range + 1e9::BIGINT) AS b FROM range(12000000)"
)

var runawayQueries = map[string]string{"interruptible": endlessSQL, "deaf to interrupts": deafSQL}

// awaitAnswer is for a server whose timeout is so short that a slow start can use it up.
func awaitAnswer(t *testing.T, s *server) {
	t.Helper()
	eventually(t, "the server answers", func() bool {
		r := s.query(t, "SELECT 1")
		return r.ErrorType != "TimeoutError" && r.wantRows(`[[1]]`).Success
	})
}

func TestTimeoutStopsTheQuery(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	for name, sql := range runawayQueries {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, "--query-timeout", "2", "--threads", "1")
			awaitAnswer(t, s)
			worker, sent := s.worker(t), time.Now()
			s.query(t, sql).wantError("TimeoutError", "--query-timeout")
			wantWithin(t, sent, timeout+stopBound)
			worker.awaitIdle(t)
			wantWithin(t, sent, timeout+stopBound)
			awaitAnswer(t, s)
		})
	}
}

func TestCancellationStopsTheQuery(t *testing.T) {
	t.Parallel()
	for name, sql := range runawayQueries {
		for _, protocol := range []string{defaultProtocol, statelessProtocol} {
			t.Run(name+" "+protocol, func(t *testing.T) {
				t.Parallel()
				s := setup{args: []string{"--query-timeout", "-1", "--threads", "1"}, protocol: protocol}.start(t)
				s.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
				worker := s.worker(t)
				id := s.occupy(t, worker, sql)
				cancelled := time.Now()
				s.cancel(t, id)
				if protocol < statelessProtocol {
					s.awaitReply(t, id).wantError("InterruptException", "cancelled")
				}
				worker.awaitIdle(t)
				wantWithin(t, cancelled, stopBound)
				s.wantAlive(t)
				if worker.alive() {
					s.query(t, "FROM kept").wantRows(`[[1]]`)
				} else {
					s.query(t, "FROM kept").want(sql == deafSQL, "an interruptible query to spare its worker").wantError("CatalogException")
				}
				for _, m := range s.messages() {
					if protocol >= statelessProtocol && string(m.ID) == fmt.Sprint(id) {
						t.Errorf("this revision forbids answering a cancelled request: %s", m.Result)
					}
				}
			})
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	s := start(t, "--memory-limit", "500MB")
	s.query(t, "SELECT len(range(400000000))").wantError("OutOfMemoryException", "--memory-limit")
	s.wantAlive(t)
}

func TestMaxTempSize(t *testing.T) {
	t.Parallel()
	s := start(t, "--memory-limit", "50MB", "--max-temp-size", "10MB", "--threads", "1")
	s.query(t, spillSQL).wantError("OutOfMemoryException", "--max-temp-size")
	s.wantAlive(t)
}

func TestSpillingNeedsNoEnvironmentOrWorkingFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o555))
	s := setup{args: []string{"--memory-limit", "50MB", "--threads", "1", newShop(t)}, emptyEnv: true, dir: dir}.start(t)
	s.query(t, spillSQL).wantSuccess()
	s.query(t, "SELECT count(*), bit_xor(a) <> bit_xor(b) FROM big").wantRows(`[[12000000,true]]`)

	spill := fmt.Sprint(s.query(t, "SELECT current_setting('temp_directory')").scalar())
	if snapshot(t, spill) == "" {
		t.Error("the query did not spill")
	}
	// Root could write there in spite of the mode.
	if made := snapshot(t, dir); made != "" {
		t.Errorf("the working folder holds:\n%s", made)
	}
	s.stop(t)
	if _, err := os.Stat(spill); !os.IsNotExist(err) {
		t.Errorf("the spill folder outlived the server: %v", err)
	}
}

func TestKilledWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	s := setup{args: []string{newShop(t)}, env: []string{"TMPDIR=" + temp}}.start(t)

	s.worker(t).kill(t)
	s.query(t, countOrders).wantRows(`[[3]]`).wantField("notice", "") // there was nothing to lose

	s.query(t, "CREATE TEMP TABLE scratch AS SELECT 1").wantSuccess()
	s.worker(t).kill(t)
	wantContains(t, strings.ToLower(s.query(t, countOrders).wantRows(`[[3]]`).Notice), "scratch state was lost")
	s.query(t, "FROM scratch").wantError("CatalogException").wantField("notice", "") // said only once

	s.stop(t)
	if left := snapshot(t, temp); left != "" {
		t.Errorf("the workers left:\n%s", left)
	}
}

func TestLossIsToldWithTheErrorThatItCauses(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	s.query(t, "CREATE TEMP TABLE scratch AS SELECT 1").wantSuccess()
	s.worker(t).kill(t)
	wantContains(t, s.query(t, "FROM scratch").wantError("CatalogException").Notice, "lost")
}

func TestLimitsFromFlagsAndVariables(t *testing.T) {
	t.Parallel()
	rows := func(want int) func(*testing.T, *server) {
		return func(t *testing.T, s *server) {
			t.Helper()
			s.query(t, fmt.Sprintf("FROM range(%d)", want)).wantRowCount(want).wantComplete()
			s.query(t, "FROM range(100)").wantRowCount(want).wantCut()
		}
	}
	chars := func(want int) func(*testing.T, *server) {
		return func(t *testing.T, s *server) {
			t.Helper()
			r := s.query(t, "SELECT repeat('x', 50) FROM range(1000)").wantCut().wantFits(want)
			r.want(r.chars() > want-200, "nearly %d characters, not %d", want, r.chars())
		}
	}
	setting := func(name, want string) func(*testing.T, *server) {
		return func(t *testing.T, s *server) {
			t.Helper()
			s.query(t, "SELECT current_setting("+literal(name)+")::VARCHAR").wantRows(`[["` + want + `"]]`)
		}
	}
	timeout := func(t *testing.T, s *server) {
		t.Helper()
		s.query(t, endlessSQL).wantError("TimeoutError", "200ms")
	}
	for _, c := range []struct {
		flags, env string
		check      func(*testing.T, *server)
	}{
		{"--max-rows 7", "", rows(7)},
		{"", "DUCKGATE_MAX_ROWS=8", rows(8)},
		{"", "MCP_MAX_ROWS=9", rows(9)},
		{"", "DUCKGATE_MAX_ROWS=8 MCP_MAX_ROWS=9", rows(8)},
		{"--max-rows 7", "DUCKGATE_MAX_ROWS=8 MCP_MAX_ROWS=9", rows(7)},
		{"", "DUCKGATE_MAX_CHARS=", chars(previewChars)},
		{"--max-chars 20000", "DUCKGATE_MAX_CHARS=1000", chars(20000)},
		{"", "DUCKGATE_MAX_CHARS=1000", chars(1000)},
		{"", "MCP_MAX_CHARS=2000", chars(2000)},
		{"--preview-chars 3000 --max-chars 20000", "", chars(3000)},
		{"", "DUCKGATE_PREVIEW_CHARS=4000", chars(4000)},
		{"--query-timeout 200ms", "DUCKGATE_QUERY_TIMEOUT=-1", timeout},
		{"", "DUCKGATE_QUERY_TIMEOUT=0.2", timeout},
		{"", "MCP_QUERY_TIMEOUT=0.2", timeout},
		{"--threads 3", "DUCKGATE_THREADS=5", setting("threads", "3")},
		{"", "DUCKGATE_THREADS=5", setting("threads", "5")},
		{"--memory-limit 256MiB", "DUCKGATE_MEMORY_LIMIT=1GiB", setting("memory_limit", "256.0 MiB")},
		{"", "DUCKGATE_MEMORY_LIMIT=1GiB", setting("memory_limit", "1.0 GiB")},
		{"", "DUCKGATE_MAX_TEMP_SIZE=2GiB", setting("max_temp_directory_size", "2.0 GiB")},
	} {
		t.Run(strings.TrimSpace(c.env+" "+c.flags), func(t *testing.T) {
			t.Parallel()
			c.check(t, setup{args: strings.Fields(c.flags), env: strings.Fields(c.env)}.start(t))
		})
	}
}
