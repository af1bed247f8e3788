package e2e

import (
	"path/filepath"
	"testing"
)

func TestRereadSettlesWhatAFileLeavesOpen(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"open.csv": "d,n,code\n03/04/2026,\"1,250\",7\n", "bare.csv": "Ada:London\nBo:Oslo\n", "mixed.csv": "K\xc3\xb6ln\nK\xf6ln\n",
		"m_1.csv": "d\n01/02/2026\n", "m_2.csv": "d\n03/04/2026\n", "p.parquet": parquetOf(t, "SELECT 1"),
	})
	s := start(t, dir)
	s.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	wantContains(t, s.call(t, "reread", object{"table": "open", "date_order": "mdy"}).wantSuccess().text, `"type":"DATE"`, "date_order")
	s.call(t, "reread", object{"table": "open", "decimal_mark": ".", "types": `{"CODE": "VARCHAR"}`}).wantSuccess()
	wantAbsent(t, s.query(t, "FROM open, kept").wantRows(`[["2026-03-04",1250,"7",1]]`).text, "notice")

	for _, bad := range []struct {
		arguments object
		failure   failure
	}{
		{object{"table": "open", "types": object{"d": "BIGINT"}}, failure{"IOException", "cannot be BIGINT"}},
		{object{"table": "open", "types": object{"kode": "BIGINT"}}, failure{"CatalogException", "code"}},
		{object{"table": "open", "types": object{"n": "INT); DROP TABLE x"}}, failure{"ValueError", "simple type"}},
		{object{"table": "open", "encoding": "klingon"}, failure{"ValueError", "klingon"}},
		{object{"table": "p", "separator": ";"}, failure{"ValueError", "no options"}},
		{object{"table": "kept", "separator": ";"}, failure{"ValueError", "no options"}},
	} {
		s.call(t, "reread", bad.arguments).wantFailure(bad.failure)
	}
	// The options outlast a failed try, a new version of the file and the worker.
	writeFile(t, filepath.Join(dir, "open.csv"), "d,n,code\n05/06/2026,\"2,500\",8\n")
	s.worker(t).kill(t)
	s.query(t, "FROM open").wantRows(`[["2026-05-06",2500,"8"]]`)
	s.call(t, "reread", object{"table": "open"}).wantSuccess()
	s.query(t, "FROM open").wantRows(`[["05/06/2026","2,500",8]]`)

	s.call(t, "reread", object{"table": "bare", "separator": ":", "header_row": 0}).wantSuccess()
	s.query(t, "FROM bare").wantRows(`[["Ada","London"],["Bo","Oslo"]]`)
	s.query(t, "FROM mixed").wantError("IOException", "UTF-8")
	s.call(t, "reread", object{"table": "mixed", "encoding": "latin1"}).wantSuccess()
	s.query(t, "FROM mixed").wantRows(`[["Köln"]]`)
	s.call(t, "reread", object{"table": "m_all", "date_order": "dmy"}).wantSuccess()
	s.query(t, "SELECT d FROM m_all UNION ALL FROM m_2").wantRows(`[["2026-02-01"],["2026-04-03"],["2026-04-03"]]`)
}

func TestRereadIsForOneCaller(t *testing.T) {
	t.Parallel()
	a := folderOf(t, map[string]string{"days.csv": "d\n03/04/2026\n", "two.csv": "Visits\nday,visits\nMon,1\nTue,2\n\nPages\npage,views\n/,3\n/a,4\n"})
	b := folderOf(t, map[string]string{"days.csv": "d\n05/06/2026\n"})
	server := startHTTP(t, "a="+a, "b="+b)
	first, second, third := server.connect(t, ownerToken, "2025-06-18"), server.connect(t, ownerToken, "2025-06-18"), server.connect(t, ownerToken, "2025-06-18")
	third.query(t, "CREATE TEMP VIEW v AS FROM days; FROM v").wantSuccess()
	first.call(t, "reread", object{"table": "days", "date_order": "dmy"}).wantSuccess()
	second.call(t, "reread", object{"table": "a.days", "date_order": "mdy"}).wantSuccess()
	second.call(t, "reread", object{"table": "b.days", "date_order": "mdy"}).wantSuccess()
	for _, sql := range []string{"FROM days", "FROM a.main.days", "FROM query_table('da' || 'ys')"} {
		first.query(t, sql).wantRows(`[["2026-04-03"]]`)
		second.query(t, sql).wantRows(`[["2026-03-04"]]`)
		third.query(t, sql).wantRows(`[["03/04/2026"]]`)
	}
	wantContains(t, third.query(t, "FROM v").wantRows(`[["03/04/2026"]]`).noticeText(), "day or the month first")
	first.query(t, "FROM b.days").wantRows(`[["05/06/2026"]]`)
	wantAbsent(t, first.query(t, "FROM days").text, "notice")
	second.query(t, "FROM b.days").wantRows(`[["2026-05-06"]]`)
	wantContains(t, first.call(t, "describe", object{"table": "days"}).text, `"type":"DATE"`)
	wantContains(t, third.call(t, "describe", object{"table": "days"}).text, `"type":"VARCHAR"`, "day or the month first")

	writeFile(t, filepath.Join(a, "days.csv"), "d\n01/02/2026\n")
	third.query(t, "FROM days").wantRows(`[["01/02/2026"]]`)
	first.query(t, "FROM days").wantRows(`[["2026-02-01"]]`)

	first.call(t, "reread", object{"table": "two", "types": object{"visits": "VARCHAR"}}).wantSuccess()
	first.query(t, "SELECT max(visits) FROM two").wantRows(`[["2"]]`)
	third.query(t, "SELECT max(views) FROM two_pages").wantRows(`[[4]]`)
	third.query(t, "FROM two_missing").wantError("CatalogException", "two_missing")
	third.query(t, "SELECT max(visits), max(views) FROM two, two_pages").wantRows(`[[2,4]]`)

	chats := server.connect(t, ownerToken, statelessProtocol)
	chats.call(t, "reread", object{"table": "days", "date_order": "mdy"}).wantSuccess()
	wantContains(t, chats.query(t, "FROM days").wantRows(`[["2026-01-02"]]`).noticeText(), "reread has set date_order")
}

func TestRereadIsServedOnlyWithDataFiles(t *testing.T) {
	t.Parallel()
	if _, served := start(t, newShop(t)).tools(t)["reread"]; served {
		t.Error("reread is served for a DuckDB file")
	}
}

func TestADoubtReachesAQueryThroughAView(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"costs.csv": "item,n\na,1\nb,2\nc,unknown\n"})
	s := start(t, ":memory:", dir, "--init-sql", "CREATE VIEW inner_view AS SELECT item, n AS cost FROM costs; CREATE VIEW outer_view AS FROM inner_view; CREATE VIEW names AS SELECT item FROM costs")
	wantContains(t, s.query(t, "SELECT max(cost) FROM outer_view").noticeText(), "costs.n: Kept as text")
	wantContains(t, s.query(t, "CREATE TEMP VIEW v(a, b) AS SELECT * FROM costs").wantSuccess().text, "costs.n")
	wantContains(t, s.query(t, "SELECT max(b) FROM v").noticeText(), "costs.n: Kept as text")
	wantAbsent(t, s.query(t, "SELECT count(item) FROM names").wantRows(`[[3]]`).text, "notice")
}

func TestTypesThatRereadNamesLoseNothing(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"at.csv": "d\n2026-01-31 10:00:00\n", "q.json": `[{"n":"1,5"}]`, "two.csv": "Visits\nday,visits\nMon,1\nTue,2\n\nPages\npage,views\n/,3\n/a,4\n",
	}))
	s.call(t, "reread", object{"table": "at", "types": object{"d": "DATE"}}).wantError("IOException", "would lose")
	s.call(t, "reread", object{"table": "q", "decimal_mark": ",", "types": object{"n": "DOUBLE"}}).wantSuccess()
	s.query(t, "FROM q, two LIMIT 1").wantRows(`[[1.5,"Mon",1]]`)
	s.call(t, "reread", object{"table": "two_pages", "header_row": 7, "types": object{"views": "VARCHAR"}}).wantSuccess()
	s.query(t, "FROM two_pages").wantRows(`[["/","3"],["/a","4"]]`)
}
