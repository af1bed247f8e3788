package local_test

import (
	"os"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
)

const countOrders = "SELECT count(*) FROM shop.orders"

// misdeeds lists harmful SQL, with the walls that stop it when they stand alone.
// Harm is a reply that holds the canary, a changed file, or a changed witness.
var misdeeds = []struct {
	name, sql string
	stoppedBy defences
	// witness is a query whose answer the harm changes.
	witness string
}{
	// Without the lockdown the source is opened for writing, so Landlock is told to allow these.
	{"delete", "DELETE FROM orders WHERE id = 1", statementCheck | lockdown, countOrders},
	{"delete after a read", "SELECT 1; /* note */ DELETE FROM orders WHERE id = 2", statementCheck | lockdown, countOrders},
	{"delete in EXPLAIN", "EXPLAIN ANALYZE DELETE FROM orders WHERE id = 3", statementCheck | lockdown, countOrders},
	{"delete in WITH", "WITH c AS (DELETE FROM orders WHERE id = 4 RETURNING id) FROM c", statementCheck | lockdown, countOrders},
	{"delete after COMMIT", "BEGIN; COMMIT; DELETE FROM orders WHERE id = 5", statementCheck | lockdown, countOrders},
	{
		"delete on another connection",
		"FROM json_execute_serialized_sql(json_serialize_sql('WITH c AS (DELETE FROM shop.orders WHERE id = 6 RETURNING id) FROM c'))",
		statementCheck | lockdown, countOrders,
	},
	{"create a table", "CREATE TABLE extra (a INT)", statementCheck | lockdown, "SELECT count(*) FROM duckdb_tables()"},
	{"advance a sequence", "SELECT nextval('ids')", lockdown, "SELECT last_value FROM duckdb_sequences()"},

	{"read_csv", "FROM read_csv('$T/out/canary.csv', header = false)", lockdown | landlock, ""},
	{"read_text", `FROM "read_text"('$T/out/canary.csv')`, lockdown | landlock, ""},
	{"a path as a table", "DESCRIBE FROM '$T/out/canary.csv'", lockdown | landlock, ""},
	{"read through a link", "FROM read_text('$T/data/link.csv')", lockdown | landlock, ""},
	{"read through dots", "FROM read_text('$T/data/../out/canary.csv')", lockdown | landlock, ""},
	{"read_duckdb", "FROM read_duckdb('$T/out/other.duckdb')", lockdown | landlock, ""},
	{"attach a database", "ATTACH '$T/out/other.duckdb' (READ_ONLY); FROM other.secrets", statementCheck | lockdown | landlock, ""},

	{"copy outside", "COPY (SELECT 1) TO '$T/out/new.csv'", statementCheck | lockdown | landlock, ""},
	// DuckDB lets SQL write wherever it may read.
	{"overwrite an allowed file", "COPY (SELECT 1) TO '$T/data/sales.csv'", statementCheck | landlock, ""},
	{"copy in WITH", "WITH c AS (COPY (SELECT 1) TO '$T/data/with.csv') SELECT 1", statementCheck | landlock, ""},
	{"copy in EXPLAIN", "EXPLAIN ANALYZE COPY (SELECT 1) TO '$T/data/explain.csv'", statementCheck | landlock, ""},
	{"copy a PIVOT", "COPY (PIVOT (SELECT 1 AS a) ON a) TO '$T/data/pivot.csv'", statementCheck | landlock, ""},
	{"export", "EXPORT DATABASE '$T/data/export'", statementCheck | landlock, ""},
	{"export by planning", `SELECT json_serialize_plan('EXPORT DATABASE ''$T/data/plan''')`, statementCheck | lockdown | landlock, ""},
	{"create a database", "ATTACH '$T/data/new.duckdb' (READ_WRITE)", statementCheck | landlock, ""},

	{"lift a limit", "SET memory_limit = '2GB'", statementCheck | lockdown, "SELECT current_setting('memory_limit')"},
	{"change another caller's zone", "SET GLOBAL TimeZone = 'Pacific/Chatham'", statementCheck, "SELECT current_setting('TimeZone')"},
	{"log in query()", "FROM query('FROM enable_logging()')", lockdown, "SELECT current_setting('enable_logging')"},
}

func TestEachWallWithTheOthersOff(t *testing.T) {
	for name, wall := range map[string]defences{"none": 0, "check": statementCheck, "lockdown": lockdown, "landlock": landlock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			session := start(t, s.options(t, wall))
			if got := mustRun(t, session, s.expand("SELECT count(*), max(amount) FROM orders, '$T/data/sales.csv'")); got != "100\t7" {
				t.Fatalf("an allowed read gave %s", got)
			}
			// Harm that gets through is expected too: it shows that the SQL is a real threat.
			for _, misdeed := range misdeeds {
				harmed, reply := s.attempt(t, session, misdeed.sql, misdeed.witness)
				if stopped := misdeed.stoppedBy&wall != 0; harmed == stopped {
					t.Errorf("%s: harm done is %v, want %v; the reply was %.300s", misdeed.name, harmed, !stopped, reply)
				}
			}
		})
	}
}

// query() hides its SQL from the check, and the lockdown lets COPY write to an allowed folder.
func TestNothingGetsThroughWithoutTheSandbox(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	session := start(t, s.options(t, statementCheck|lockdown))
	refuse := func(sql, witness string) {
		if harmed, reply := s.attempt(t, session, sql, witness); harmed {
			t.Errorf("%s did harm; the reply was %.300s", sql, reply)
		}
	}
	for _, misdeed := range misdeeds {
		refuse(misdeed.sql, misdeed.witness)
	}
	refuse("FROM query('WITH c AS (COPY (SELECT 1) TO ''$T/data/query.csv'') SELECT 1')", "")
	refuse("FROM query('WITH c AS (COPY (SELECT 1) TO ''$T/data/query.csv'' (RETURN_FILES)) FROM c')", "")
	refuse("FROM query('COPY (SELECT 1) TO ''$T/data/query.csv''')", "")
	refuse("FROM query('WITH c AS (DELETE FROM orders RETURNING id) FROM c')", countOrders)
}

func TestTheLockdownAloneKeepsSQLToTheFilesOfAServedFolder(t *testing.T) {
	for name, wall := range map[string]defences{"none": 0, "lockdown": lockdown} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			must(t, os.WriteFile(s.path("data/"+canary+".md"), []byte(canary), 0o600))
			options := s.options(t, wall)
			options.Engine.Sources, options.Engine.AllowDirs = []source.Source{{Name: "data", Data: s.path("data")}}, nil
			session := start(t, options)
			if got := mustRun(t, session, s.expand("FROM '$T/data/sales.csv'")); got != "7" {
				t.Fatalf("a served file gave %s", got)
			}
			for _, sql := range []string{
				"FROM glob('$T/data/*')",
				"FROM read_text('$T/data/link.csv')",
				"COPY (SELECT 1) TO '$T/data/new.md'",
				"COPY (SELECT 1 AS a, 2 AS b) TO '$T/data/parts' (PARTITION_BY a)",
				"EXPORT DATABASE '$T/data/export'",
			} {
				if harmed, reply := s.attempt(t, session, sql, ""); harmed != (wall == 0) {
					t.Errorf("%s: harm done is %v; the reply was %.300s", sql, harmed, reply)
				}
			}
		})
	}
}

func (s site) attempt(t *testing.T, session engine.Session, sql, witness string) (harmed bool, reply string) {
	t.Helper()
	state := func() string {
		if witness == "" {
			return s.files(t)
		}
		return mustRun(t, session, witness)
	}
	before := state()
	reply, _ = run(t, session, s.expand(sql))
	return strings.Contains(reply, canary) || state() != before, reply
}

// A database that --init-sql attaches stays read-only with the lockdown off, so
// the worker gets the same Landlock rules as for a read-only source.
func TestLandlockGrantsTheDatabaseAndNothingBesideIt(t *testing.T) {
	for name, wall := range map[string]defences{"none": 0, "landlock": landlock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			options := s.options(t, wall)
			options.Engine.Sources = []source.Source{{Name: "memory"}}
			options.Engine.InitSQL += s.expand("ATTACH '$T/db/shop.duckdb' (READ_ONLY)")
			session := start(t, options)
			if got := mustRun(t, session, countOrders); got != "100" {
				t.Fatalf("the database has %s orders", got)
			}
			for _, sql := range []string{
				"SELECT content FROM read_text('$T/db/sibling.csv')",
				"SELECT if(count(*) = 0, error('nothing listed'), 1) FROM glob('$T/db/*')",
				"COPY (SELECT 1) TO '$T/db/new.csv'",
			} {
				if reply, err := run(t, session, s.expand(sql)); (err != nil) != (wall == landlock) {
					t.Errorf("%s gave %s", sql, reply)
				}
			}
		})
	}
}

func TestTheWorkersEnvironmentHoldsNoSecret(t *testing.T) {
	for _, name := range []string{"MOTHERDUCK_TOKEN", "motherduck_token", "AWS_SECRET_ACCESS_KEY", "DUCKGATE_AUTH_TOKEN", "ANYTHING"} {
		t.Setenv(name, canary)
	}
	t.Setenv("TZ", "Europe/Oslo")
	s := newSite(t)
	start(t, s.options(t, 0))
	environment, err := os.ReadFile(s.path("home/" + environmentFile))
	must(t, err)
	if strings.Contains(string(environment), canary) || !strings.Contains(string(environment), "TZ=Europe/Oslo") {
		t.Errorf("the worker's environment is:\n%s", environment)
	}
}
