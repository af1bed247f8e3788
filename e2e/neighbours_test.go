package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// lockWait is how long a call waits for a locked file.
	lockWait = 5 * time.Second
	addOrder = "INSERT INTO orders VALUES (4, 'c', 1.00)"
)

// awkwardName would be cut short by anything that read it as a URL or as SQL.
const awkwardName = "it's #1?.duckdb"

func TestOtherProgramsChangesShowAndTempTablesLast(t *testing.T) {
	t.Parallel()
	changes := map[string]func(t *testing.T, path string){
		"a writer that closes": func(t *testing.T, path string) {
			t.Helper()
			runDirectly(t, path, addOrder)
		},
		"a killed writer": func(t *testing.T, path string) {
			t.Helper()
			before := readFile(t, path)
			startWriter(t, path, addOrder).kill()
			if readFile(t, path) != before {
				t.Fatal("the commit should be in the write-ahead log only")
			}
		},
		"a rename over the file": func(t *testing.T, path string) {
			t.Helper()
			next := writeFile(t, filepath.Join(t.TempDir(), "next.duckdb"), readFile(t, path))
			runDirectly(t, next, addOrder)
			must(t, os.Rename(next, path))
		},
	}
	for name, change := range changes {
		for _, file := range []string{"shop.duckdb", awkwardName} {
			t.Run(name+" on "+file, func(t *testing.T) {
				t.Parallel()
				path := newDatabase(t, file, shopSQL)
				s := start(t, path)
				s.query(t, "CREATE TEMP TABLE mine AS FROM orders").wantSuccess()
				for orders := 4; orders <= 6; orders++ {
					change(t, path)
					s.query(t, countOrders).wantRows(fmt.Sprintf("[[%d]]", orders))
					s.query(t, "SELECT count(*) FROM mine").wantRows(`[[3]]`).wantField("notice", "")
				}
			})
		}
	}
}

func TestChangeOfTheSameSizeShows(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	for id := range 5 {
		runDirectly(t, path, fmt.Sprintf("UPDATE orders SET id = %d", id))
		s.query(t, "SELECT max(id) FROM orders").wantRows(fmt.Sprintf("[[%d]]", id))
	}
}

func TestFileIsFreeAfterAnyCall(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	s.query(t, "FROM orders, range(100000000000)").wantCut()
	runDirectly(t, path, addOrder)
	for sql, errorType := range map[string]string{
		"SELECT error(kind) FROM orders": "InvalidInputException", "DELETE FROM orders": "PermissionError", "BEGIN; FROM orders": "TransactionException",
	} {
		s.query(t, sql).wantError(errorType)
		runDirectly(t, path, addOrder)
	}
	s.call(t, "list_tables", nil).wantSuccess()
	runDirectly(t, path, addOrder)
}

func TestLockedAtStart(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	holder := startWriter(t, path, addOrder)
	s := start(t, path)
	if len(s.tools(t)) == 0 {
		t.Error("no tools are listed")
	}

	sent := time.Now()
	s.query(t, countOrders).wantError("IOException", "locked", fmt.Sprint(holder.cmd.Process.Pid))
	wantWithin(t, sent, lockWait)
	if waited := time.Since(sent); waited < lockWait/2 {
		t.Errorf("gave up after only %v", waited)
	}

	holder.close(t)
	s.query(t, countOrders).wantRows(`[[4]]`)
}

func TestQueryWaitsForABriefWriter(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	s.query(t, countOrders).wantRows(`[[3]]`)
	holder := startWriter(t, path, addOrder)
	id := s.sendQuery(t, countOrders)
	time.Sleep(200 * time.Millisecond) // usually enough for the query to meet the lock
	holder.close(t)
	s.awaitReply(t, id).wantRows(`[[4]]`)
}

func TestThreeServersOnOneFile(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	servers := []*server{start(t, path), start(t, path), start(t, "--keep-connection", path)}
	for range 5 {
		ids := make([]int64, len(servers))
		for i, s := range servers {
			ids[i] = s.sendQuery(t, countOrders)
		}
		for i, s := range servers {
			s.awaitReply(t, ids[i]).wantRows(`[[3]]`)
		}
	}
}

func TestKeepConnectionHoldsTheLock(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]setup{
		"flag":     {args: []string{"--keep-connection"}},
		"alias":    {args: []string{"--no-ephemeral-connections"}},
		"variable": {env: []string{"DUCKGATE_KEEP_CONNECTION=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := newShop(t)
			config.args = append(config.args, path)
			s := config.start(t)
			s.query(t, countOrders).wantRows(`[[3]]`)
			wantLocked(t, path)
			s.stop(t)
			runDirectly(t, path, addOrder)
		})
	}
}

// Closing any descriptor of a file drops the process's POSIX lock on it.
func TestLockSurvivesATryToReadTheFileItself(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			path := newShop(t)
			s := start(t, "--sandbox", mode, "--threads", "1", "--query-timeout", "-1", path)
			id := s.occupy(t, s.worker(t), endlessSQL)
			s.query(t, "SELECT octet_length(content) FROM read_blob("+literal(path)+")").wantError("PermissionError", "served database")
			wantLocked(t, path)
			s.cancel(t, id)
			s.awaitReply(t, id).wantError("InterruptException", "cancelled")
			runDirectly(t, path, addOrder)
		})
	}
}

func TestEndDuringALongQueryLeavesNothing(t *testing.T) {
	t.Parallel()
	closeStdin := func(s *server) error { return s.stdin.Close() }
	kill := func(s *server) error { return s.cmd.Process.Kill() }
	for _, c := range []struct {
		name, sql string
		viaParent bool
		end       func(*server) error
	}{
		{"stdin closes", endlessSQL, false, closeStdin},
		{"stdin closes on a query deaf to interrupts", deafSQL, false, closeStdin},
		{"SIGTERM", endlessSQL, false, func(s *server) error { return s.cmd.Process.Signal(syscall.SIGTERM) }},
		{"the server is killed", deafSQL, false, kill},
		{"the parent dies while stdin stays open", endlessSQL, true, kill},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path, temp := newShop(t), t.TempDir()
			s := setup{
				args: []string{"--threads", "1", "--query-timeout", "-1", path}, env: []string{"TMPDIR=" + temp}, viaParent: c.viaParent,
			}.start(t)
			worker := s.worker(t)
			if c.viaParent {
				worker = worker.child(t)
			}
			s.occupy(t, worker, c.sql)
			wantLocked(t, path)

			must(t, c.end(s))
			s.awaitExit(t)
			worker.awaitGone(t)
			runDirectly(t, path, addOrder)
			if left := snapshot(t, temp); left != "" {
				t.Errorf("left behind:\n%s", left)
			}
		})
	}
}

func TestPathIsNotAURL(t *testing.T) {
	t.Parallel()
	path := newDatabase(t, awkwardName, shopSQL)
	dir := filepath.Dir(path)
	for _, separator := range []string{"#", "?"} {
		decoy, _, _ := strings.Cut(awkwardName, separator)
		runDirectly(t, filepath.Join(dir, decoy), "CREATE TABLE orders AS SELECT 'decoy'")
	}
	before := snapshot(t, dir)
	s := start(t, path)
	s.query(t, countOrders).wantRows(`[[3]]`)
	s.call(t, "list_columns", object{"table": "orders"}).wantField("database", `"it's #1?"`)
	s.stop(t)
	if after := snapshot(t, dir); after != before {
		t.Errorf("files changed from\n%sto\n%s", before, after)
	}
}

func TestFileThatGoesAndComesBack(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	s.query(t, countOrders).wantRows(`[[3]]`)
	must(t, os.Rename(path, path+".away"))
	s.query(t, countOrders).wantError("FileNotFoundError", path)
	must(t, os.Rename(path+".away", path))
	s.query(t, countOrders).wantRows(`[[3]]`)
}
