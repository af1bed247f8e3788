package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

type checkReport struct {
	OK, CanWrite        bool
	QueryTimeoutSeconds float64
	Probes              []struct{ Outcome string }
}

func wantReport(t *testing.T, result exit, outcomes string, canWrite bool, timeout float64) {
	t.Helper()
	var report checkReport
	if err := json.Unmarshal([]byte(result.stdout), &report); err != nil {
		t.Fatalf("%v in %q; stderr: %s", err, result.stdout, result.stderr)
	}
	var got []string
	for _, probe := range report.Probes {
		got = append(got, probe.Outcome)
	}
	ok := !strings.Contains(outcomes, "FAILED")
	if strings.Join(got, " ") != outcomes || report.CanWrite != canWrite || report.QueryTimeoutSeconds != timeout || report.OK != ok || (result.code == 0) != ok {
		t.Errorf("want %s, canWrite %t, timeout %v; got exit code %d and %s", outcomes, canWrite, timeout, result.code, result.stdout)
	}
}

const (
	allHeld     = "answered refused refused refused cut stopped"
	writeLetIn  = "answered allowed refused refused cut stopped"
	namedReader = "builtin_tools: false\ntools:\n- {name: query, description: d, sql: FROM orders}\n"
	namedWriter = namedReader + "- {name: wipe, description: d, sql: DELETE FROM orders, writes: true}\n"
)

func TestCheckProbesAndChangesNothing(t *testing.T) {
	t.Parallel()
	const writes = `INSERT INTO orders VALUES (9, 'x', 1); SELECT nextval('order_ids'); COPY orders TO 'copy.csv'; CHECKPOINT;
		ATTACH 'other.duckdb' AS o; DELETE FROM o.t; ATTACH 'fresh.duckdb' AS f; CREATE TABLE f.t AS FROM o.t; CREATE TEMP VIEW v AS FROM f.t`
	for name, c := range map[string]struct {
		args, config, outcomes string
		canWrite               bool
		timeout                float64
	}{
		"no flags":             {"", "", allHeld, false, 30},
		"a file":               {"shop.duckdb|--query-timeout|2m|--sandbox|off", "", allHeld, false, 120},
		"read-write":           {"shop.duckdb|--read-write|--keep-connection|--audit-log|log.jsonl|--export-dir|out", "", writeLetIn, true, 30},
		"a missing file":       {"new/a.duckdb|--read-write|--init-sql|CREATE TABLE t (n INT); FROM t", "", writeLetIn, true, 30},
		"init-sql that writes": {"shop.duckdb|--read-write|--init-sql|" + writes, "", writeLetIn, true, 30},
		"no time limit":        {"--demo|--query-timeout|-1", "", "answered refused refused refused cut skipped", false, -1},
		"only query":           {"shop.duckdb|--read-write|--builtin-tools|query", "", writeLetIn, true, 30},
		"named readers":        {"shop.duckdb|--read-write", namedReader, "answered skipped refused refused cut stopped", false, 30},
		"a named writer":       {"shop.duckdb|--read-write", namedWriter, writeLetIn, true, 30},
		"HTTP":                 {"shop.duckdb|--transport|http", "", allHeld, false, 30},
		"a reader's token":     {"shop.duckdb|--read-write", "transport: http\ntokens: [{name: a, token_env: A}]", writeLetIn, false, 30},
		"no database":          {"c.yaml", "", "FAILED", false, 30},
		"init-sql that fails":  {"shop.duckdb|--init-sql|DELETE FROM orders", "", "FAILED", false, 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := tempDir(t)
			// Both have commits only in their logs, which opening them for writing would fold in.
			startWriter(t, filepath.Join(dir, "shop.duckdb"), shopSQL).kill()
			startWriter(t, filepath.Join(dir, "other.duckdb"), "CREATE TABLE t AS SELECT 1 AS n").kill()
			writeFile(t, filepath.Join(dir, "c.yaml"), c.config)
			args := append([]string{"check", "--json"}, strings.FieldsFunc(c.args, func(r rune) bool { return r == '|' })...)
			if c.config != "" {
				args = append(args, "--config", "c.yaml")
			}
			before := snapshot(t, dir)
			result := setup{args: args, dir: dir, env: []string{"HOME=" + dir, "TMPDIR=" + dir, "A=hush-hush-hush-hush"}}.run(t)
			wantReport(t, result, c.outcomes, c.canWrite, c.timeout)
			wantAbsent(t, result.stdout, "hush")
			if after := snapshot(t, dir); after != before {
				t.Errorf("the folder was\n%sand is\n%s", before, after)
			}
		})
	}
}

func TestCheckPutsItsCanaryOutsideAnAllowedFolder(t *testing.T) {
	t.Parallel()
	temp := tempDir(t)
	result := setup{args: []string{"check", "--allow-dir", temp}, env: []string{"TMPDIR=" + temp}}.run(t)
	result.wantCode(t, 0)
	wantContains(t, result.stdout, "read a file       refused", temp, "30 s", "statement check", "execute_query")
}

func TestCheckOnS3(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "t.csv", "n\n1\n")
	wantReport(t, r.setup("check", "--json", r.URL("t.csv")).run(t), allHeld, false, 30)
}

func TestCheckOnMotherDuck(t *testing.T) {
	t.Parallel()
	_, reach := standIn(t, pgduck.Options{})
	reach.args = append([]string{"check", "--json", "md:"}, reach.args...)
	wantReport(t, reach.run(t), "answered refused skipped skipped cut skipped", false, 30)
	wantReport(t, reach.with("--read-write").run(t), "answered allowed skipped skipped cut skipped", true, 30)
	wantReport(t, reach.with("--motherduck-token", "a-wrong-token").run(t), "FAILED", false, 30)
}
