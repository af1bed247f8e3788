package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type auditRecord struct {
	Time                             time.Time
	Caller, Tool, Outcome, ErrorType string
	Arguments                        any
	Rows                             int
	MS                               float64
}

// wantAudit compares each record's caller, tool, outcome and rows.
func wantAudit(t *testing.T, path string, want ...string) {
	t.Helper()
	var got []string
	for line := range strings.Lines(readFile(t, path)) {
		r := fromJSON[auditRecord](t, line)
		if r.Time.IsZero() || r.MS < 0 || r.Arguments == nil {
			t.Errorf("an incomplete record: %s", line)
		}
		got = append(got, strings.TrimSpace(fmt.Sprint(r.Caller, " ", r.Tool, " ", r.Outcome, " ", r.Rows, " ", r.ErrorType)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the log holds %q, want %q", got, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log's mode is %v (%v)", info.Mode(), err)
	}
}

func TestAuditLogHasEveryCallAndNoData(t *testing.T) {
	t.Parallel()
	log := writeFile(t, filepath.Join(tempDir(t), "audit.jsonl"), "")
	must(t, os.Chmod(log, 0o644))
	s := start(t, "--audit-log", log, newDatabase(t, "d.duckdb", "CREATE TABLE t AS SELECT '"+canary+"' AS v FROM range(2)"))
	s.query(t, "FROM t\nWHERE 1 < 2").wantRowCount(2)
	s.query(t, "SELECT v::INT FROM t").wantError("ConversionException", canary)
	s.query(t, "DELETE FROM t").wantError("PermissionError")
	s.query(t, "FROM read_text("+literal(log)+")").wantError("PermissionError")
	s.call(t, "list_columns", object{"wrong": 1}).wantError("ValueError")
	s.exchange(t, "tools/call", callParams("made_up", "not an object")).wantUnknownTool(t, "made_up")
	wantAudit(t, log, "stdio execute_query ok 2", "stdio execute_query error 0 ConversionException", "stdio execute_query refused 0 PermissionError",
		"stdio execute_query refused 0 PermissionError", "stdio list_columns refused 0 ValueError", "stdio made_up refused 0 ValueError")
	wantContains(t, readFile(t, log), `{"sql":"FROM t\nWHERE 1 < 2"}`)
	wantAbsent(t, readFile(t, log), canary)

	must(t, os.Rename(log, log+".1"))
	s.wantAlive(t)
	run(t, "call", "--audit-log", log, "execute_query", "sql=SELECT 1").wantCode(t, 0)
	wantAudit(t, log, "stdio execute_query ok 1", "call execute_query ok 1")
}

func TestAuditLogNamesTheCallerAndHoldsNoToken(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	s := startTeam(t, "--audit-log", log, "--allow-switch-databases")
	s.connectAs(t, "support").exchange(t, "tools/call", queryParams("SELECT 1")).wantUnknownTool(t, "execute_query")
	reader := s.connectAs(t, "reader")
	reader.query(t, "SELECT "+literal(tokenOf("writer"))+", 'token '; SELECT 'shown'").wantSuccess()
	reader.query(t, "CREATE SECRET (TYPE s3, SECRET 'made-up-token-1')").wantError("PermissionError")
	reader.query(t, "ATTACH 'md:db?motherduck_token=made-up-token-2'; ATTACH 'postgres://me:made-up-token-3@localhost/db'").wantError("PermissionError")
	wantAudit(t, log, "support execute_query refused 0 ValueError", "reader execute_query ok 1",
		"reader execute_query refused 0 PermissionError", "reader execute_query refused 0 PermissionError")
	wantAbsent(t, readFile(t, log)+s.log(t), "made-up-token")
	wantContains(t, readFile(t, log), "SELECT 'shown'")
}

func TestNothingRunsWhileTheAuditLogCannotBeWritten(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "logs")
	log := writeFile(t, filepath.Join(dir, "audit.jsonl"), "")
	s := start(t, "--audit-log", log, "--read-write", newShop(t))
	s.wantAlive(t)
	must(t, os.RemoveAll(dir))
	s.query(t, "DELETE FROM orders").wantError("IOException", "audit log", "did not run")
	must(t, os.Mkdir(dir, 0o700))
	s.query(t, "SELECT count(*) FROM orders").wantRows(`[[3]]`)
	wantAudit(t, log, "stdio execute_query refused 0 IOException", "stdio execute_query ok 1")
}

func TestAnAuditLogThatSQLCouldReadStopsTheStart(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	for _, args := range [][]string{{"--allow-dir", dir}, {dir}} {
		got := run(t, append([]string{"--audit-log", filepath.Join(dir, "audit.jsonl")}, args...)...)
		got.wantCode(t, 2)
		wantContains(t, got.stderr, "SQL could read")
	}
}
