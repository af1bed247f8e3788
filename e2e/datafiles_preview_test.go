package e2e

import (
	"strings"
	"testing"
)

// endless is a gzip file of some 2 GB of text, which no machine imports while a test runs.
func endless(t *testing.T, head, line string) string {
	t.Helper()
	return gzipped(t, head) + strings.Repeat(gzipped(t, strings.Repeat(line, (1<<20)/len(line))), 2000)
}

func TestALargeFileShowsItsColumnsAndFirstRowsFromASample(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"big.csv.gz": endless(t, "day;n\n31.01.2026;1,5\n", "01.02.2026;2\n")})
	s := start(t, dir, "--query-timeout", "2", "--threads", "1")
	described := s.call(t, "describe", object{"table": "big"}).wantSuccess().text
	wantContains(t, described, `"type":"DATE"`, "from a sample", `"firstRows":[["2026-01-31","1.5"],["2026-02-01","2.0"],`, `"sampleMin":"2026-01-31"`)
	wantAbsent(t, described, `"rows"`)
	for sql, rows := range map[string]string{"SELECT n FROM big LIMIT 2;": `[["1.5"],["2.0"]]`, "FROM main.big LIMIT 1": `[["2026-01-31","1.5"]]`} {
		wantContains(t, s.query(t, sql).wantRows(rows).noticeText(), "from a sample")
	}
	wantContains(t, s.query(t, "DESCRIBE big").wantRowCount(2).noticeText(), "from a sample")
	wantContains(t, s.call(t, "list_columns", object{"table": "big"}).wantField("columnCount", "2").noticeText(), "from a sample")
	// Anything that the sample cannot answer waits for the whole.
	s.query(t, "SELECT count(*) FROM big LIMIT 1").wantError("TimeoutError", "still being read")
}
