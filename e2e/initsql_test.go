package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInitSQLFromTextFileOrVariable(t *testing.T) {
	t.Parallel()
	const sql = "-- the seed\nCREATE TABLE seed AS SELECT 7 AS n;\n"
	file := writeFile(t, filepath.Join(t.TempDir(), "init.sql"), sql)
	for name, config := range map[string]setup{
		"text":          {args: []string{"--init-sql", sql}},
		"file":          {args: []string{"--init-sql", file}},
		"relative file": {args: []string{"--init-sql", "init.sql"}, dir: filepath.Dir(file)},
		"variable":      {env: []string{"DUCKGATE_INIT_SQL=" + sql}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := config.start(t)
			s.query(t, "FROM seed").wantRows(`[[7]]`)
			// Once filled, :memory: follows the server's mode.
			s.query(t, "DELETE FROM seed").wantError("PermissionError", "read-only")
		})
	}
}

func TestInitSQLIsTrustedAndCallersAreNot(t *testing.T) {
	t.Parallel()
	path := literal(writeFile(t, filepath.Join(t.TempDir(), "private.csv"), "n\n7\n"))
	s := start(t, "--sandbox", "off", "--threads", "1",
		"--init-sql", "CREATE TABLE loaded AS FROM "+path+"; SET default_order = 'DESC'; SET threads = 4")
	s.query(t, "FROM loaded").wantRows(`[[7]]`)
	s.query(t, "FROM range(2) ORDER BY 1").wantRows(`[[1],[0]]`)
	s.query(t, "SELECT current_setting('threads')").wantRows(`[[1]]`) // a flag's limit stands
	s.query(t, "FROM "+path).wantError("PermissionError")
}

func TestFailedInitSQLStopsEveryQuery(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ sql, errorType, says string }{
		"an error":            {"FROM missing", "CatalogException", "missing does not exist"},
		"an open transaction": {"BEGIN", "TransactionException", "left a transaction open"},
		"a write to a source": {"DELETE FROM orders", "PermissionError", "read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			marker := filepath.Join(dir, "ran.csv")
			s := start(t, "--init-sql", "COPY (SELECT 1) TO "+literal(marker)+"; "+c.sql, newShop(t))
			s.query(t, "SELECT 1").wantError(c.errorType, "--init-sql", c.says)
			must(t, os.Remove(marker))
			s.query(t, countOrders).wantError(c.errorType, "--init-sql", c.says)
			s.call(t, "list_tables", nil).wantError(c.errorType, "--init-sql", c.says)
			if again := snapshot(t, dir); again != "" {
				t.Errorf("--init-sql ran again and made %s", again)
			}
			eventually(t, "the failure is logged", func() bool { return s.log(t) != "" })
			wantContains(t, s.log(t), "--init-sql")
		})
	}
}

func TestInitSQLFailureDoesNotQuoteSecrets(t *testing.T) {
	t.Parallel()
	const secret = "made-up-password-33c1"
	s := start(t, "--init-sql", "SELECT '"+secret+"' FROM FROM")
	wantAbsent(t, s.query(t, "SELECT 1").wantError("ParserException", "--init-sql").text, secret)
	s.stop(t)
	wantAbsent(t, s.log(t), secret)
}

func TestInitSQLAfterAWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	marker, journal := filepath.Join(dir, "ran.csv"), newDatabase(t, "journal.duckdb", "CREATE TABLE starts (n INTEGER)")
	s := start(t, "--init-sql", `
		CREATE TABLE seed AS SELECT 7 AS n;
		INSERT INTO seed VALUES (8);
		CREATE TEMP MACRO twice(x) AS 2 * x;
		SET VARIABLE region = 'north';
		COPY seed TO `+literal(marker)+`;
		ATTACH `+literal(journal)+`;
		INSERT INTO journal.starts VALUES (1)`)
	const sql = "SELECT twice(sum(n)), getvariable('region'), (SELECT count(*) FROM journal.starts) FROM seed"
	s.query(t, sql).wantRows(`[[30,"north",1]]`)
	must(t, os.Remove(marker))
	for range 2 {
		s.worker(t).kill(t)
		s.query(t, sql).wantRows(`[[30,"north",1]]`)
	}
	if again := snapshot(t, dir); again != "" {
		t.Errorf("COPY ran again and made %s", again)
	}
}

func TestFileAttachedByInitSQLIsServedLikeASource(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, then, table string }{
		{"ATTACH", "", "extra.orders"},
		{"ATTACH and USE", "; USE extra", "orders"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := newShop(t)
			s := start(t, "--init-sql", "ATTACH "+literal(path)+" AS extra"+c.then)
			s.query(t, "SELECT count(*) FROM "+c.table).wantRows(`[[3]]`)
			s.query(t, "DELETE FROM "+c.table).wantError("PermissionError", "read-only")
			s.call(t, "list_tables", object{"database": "extra"}).wantField("tableCount", "1")
			runDirectly(t, path, addOrder)
			s.query(t, "SELECT count(*) FROM "+c.table).wantRows(`[[4]]`)
		})
	}
}
