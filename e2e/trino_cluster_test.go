//go:build servers

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// trinoVariable is the address that .ci/trino prints.
	trinoVariable = "DUCKGATE_TEST_TRINO"

	trinoEndless = "SELECT * FROM tpch.sf1000.lineitem"
	trinoSlow    = "SELECT max(comment) FROM tpch.sf1000.lineitem"
	trinoNested  = `ARRAY[9007199254740993, NULL, 1] AS l, CAST(ROW(DATE '2024-02-29', ARRAY[1.50], nan()) AS ROW(day DATE, "Odd name" ARRAY(DECIMAL(3, 2)), f DOUBLE)) AS s, MAP(ARRAY[2], ARRAY[true]) AS m`
)

var trinoDifferences = differences{
	databases:         `[{"name":"memory","type":"memory"},{"name":"system","type":"system"},{"name":"tpch","type":"tpch"}]`,
	described:         `[["id","integer","",""],["name","varchar(3)","",""]]`,
	failureAfterWrite: failure{"TransactionException", "INSERT must come last in its call. Nothing was changed."},
	dryRun:            failure{"PermissionError", "no dry run"},
	rollback:          failure{"PermissionError", "BEGIN is not allowed"},
	strayCommit:       failure{"PermissionError", "COMMIT is not allowed"},
	badCast:           failure{"InvalidCastArgumentException", "Cannot cast 'calm'"},
	exportedWrite:     failure{"ValueError", "exactly one query"},
	tempTable:         failure{"PermissionError", "WITH clause"},
}

func init() {
	everyEngine["Trino"] = func(t *testing.T) served {
		t.Helper()
		return served{setup{args: []string{newTrinoSchema(t, required(t, trinoVariable))}}, "Trino", trinoEndless, trinoSlow, trinoNested, trinoDifferences}
	}
	everyRemote["Trino"] = func(t *testing.T) relayed {
		t.Helper()
		r := newRelay(t, required(t, trinoVariable))
		return relayed{setup{args: []string{"trino://tester@" + r.address + "/tpch/tiny"}}, r, "SELECT * FROM lineitem LIMIT 9000"}
	}
}

// newTrinoSchema returns a source whose schema lasts as long as the test.
func newTrinoSchema(t *testing.T, address string) string {
	t.Helper()
	schema := fmt.Sprint("test_", time.Now().UnixNano())
	source := "trino://tester@" + address + "/memory/" + schema
	admin := start(t, source, "--read-write")
	admin.query(t, "CREATE SCHEMA "+schema).wantSuccess()
	t.Cleanup(func() {
		for _, row := range admin.query(t, "SELECT table_name, replace(table_type, 'BASE ') FROM information_schema.tables WHERE table_schema = current_schema").wantComplete().Rows {
			admin.query(t, fmt.Sprintf("DROP %s %s", row[1], row[0])).wantSuccess()
		}
		admin.query(t, "DROP SCHEMA "+schema).wantSuccess()
	})
	return source
}

func TestTrinoCluster(t *testing.T) {
	t.Parallel()
	address := required(t, trinoVariable)
	s := start(t, "trino://tester@"+address+"/tpch/tiny", "--export-dir", tempDir(t))
	t.Run("a cut ends the query", func(t *testing.T) {
		sql, began := fmt.Sprintf("SELECT * FROM tpch.sf1000.lineitem l%d", time.Now().UnixNano()), time.Now()
		s.query(t, sql).wantCut()
		wantWithin(t, began, 10*time.Second)
		eventually(t, "the cluster shows that the query has ended", func() bool {
			shown := s.query(t, "SELECT error_code, source FROM system.runtime.queries WHERE query = "+literal(sql))
			return shown.field("rows") == `[["USER_CANCELED","duckgate"]]`
		})
	})
	for name, abandon := range abandonments {
		t.Run(name, func(t *testing.T) {
			sql := fmt.Sprintf("%s l%d", trinoSlow, time.Now().UnixNano())
			shows := func(want string) func() bool {
				return func() bool {
					return s.query(t, "SELECT coalesce(error_code, state) FROM system.runtime.queries WHERE query = "+literal(sql)).field("rows") == `[["`+want+`"]]`
				}
			}
			leaver := start(t, "trino://tester@"+address+"/tpch/tiny", "--query-timeout", "600")
			call := leaver.sendQuery(t, sql)
			eventually(t, "the query runs", shows("RUNNING"))
			abandon(t, leaver, call)
			eventually(t, "the cluster shows that the query has ended", shows("USER_CANCELED"))
		})
	}
	t.Run("a huge table is quick to explore", func(t *testing.T) {
		began := time.Now()
		wantContains(t, s.call(t, "describe", object{"table": "sf1000.lineitem"}).wantSuccess().text, `"name":"shipdate"`, `"note":`)
		wantContains(t, s.call(t, "search_catalog", object{"query": "lineitem shipmode"}).wantSuccess().text, `"table":"lineitem"`)
		wantContains(t, s.call(t, "search_catalog", object{}).wantSuccess().text, `"schema":"tiny"`)
		wantWithin(t, began, 20*time.Second)
	})
	t.Run("a catalog that hangs is left out", func(t *testing.T) {
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"memory".information_schema.tables`)) {
				<-r.Context().Done()
				return
			}
			proxy.ServeHTTP(w, r)
		}))
		defer front.Close()
		began := time.Now()
		listed := start(t, "trino://tester@"+front.Listener.Addr().String()+"/tpch/tiny").call(t, "list_tables", object{"schema": "tiny"}).wantField("tableCount", "8")
		wantContains(t, listed.Notice, "leaves out", "the tables of memory (too slow)")
		wantWithin(t, began, 15*time.Second)
	})
	t.Run("behind a gateway", func(t *testing.T) {
		var posts atomic.Int64
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Two of three statements meet a cluster that does not know their transaction.
			const name = "X-Trino-Transaction-Id"
			if r.Method == http.MethodPost && r.Header.Get(name) != "NONE" && posts.Add(1)%3 != 0 {
				r.Header.Set(name, "00000000-0000-4000-8000-000000000000")
			}
			proxy.ServeHTTP(w, r)
		}))
		defer front.Close()
		s := start(t, "trino://tester@"+front.Listener.Addr().String()+"/tpch/tiny")
		s.query(t, "SELECT count(*) FROM nation").wantRows(`[[25]]`)
		s.query(t, "EXPLAIN SELECT 1").wantSuccess()
		s.query(t, "USE tpch.sf1; SELECT count(*) FROM supplier").wantRows(`[[10000]]`)
		s.query(t, "SHOW TABLES").wantRowCount(8)
	})
	t.Run("USE", func(t *testing.T) {
		s.query(t, "USE tpch.sf1").wantSuccess()
		s.query(t, "USE tpch.sf100; SELECT * FROM absent").wantError("CatalogException")
		s.query(t, "SELECT count(*) FROM supplier").wantRows(`[[10000]]`)
		s.call(t, "list_columns", object{"table": "supplier"}).wantField("schema", `"sf1"`)
	})
	t.Run("types of its own", func(t *testing.T) {
		s.query(t, `SELECT TIMESTAMP '2024-01-02 03:04:05.123456789012', TIMESTAMP '2024-07-01 12:00 America/New_York', TIMESTAMP '2024-11-03 01:30 America/New_York',
				TIME '01:02:03.100-08:00', INTERVAL '-1' DAY - INTERVAL '1.5' SECOND, INTERVAL '0' MONTH, ROW(1, 'a'), CAST('a' AS CHAR(2)), JSON '{"a":1}',
				MAP(ARRAY[DATE '2024-01-02'], ARRAY[X'00']), IPADDRESS '10.0.0.1', 0.00000001`).
			wantRows(`[["2024-01-02 03:04:05.123456789012","2024-07-01 12:00:00-04","2024-11-03 01:30:00 (-04 or -05)","01:02:03.1-08",`+
				`"-1 day -00:00:01.5","00:00:00",[1,"a"],"a ","{\"a\":1}",{"2024-01-02":"\\x00"},"10.0.0.1","0.00000001"]]`).
			wantField("columnTypes", `["TIMESTAMP(12)","TIMESTAMP(0) WITH TIME ZONE","TIMESTAMP(0) WITH TIME ZONE","TIME(3) WITH TIME ZONE","INTERVAL DAY TO SECOND",`+
				`"INTERVAL YEAR TO MONTH","ROW(INTEGER, VARCHAR(1))","CHAR(2)","JSON","MAP(DATE, VARBINARY)","IPADDRESS","DECIMAL(8,8)"]`)
		s.call(t, "export", object{"query": "SELECT TIMESTAMP '2024-11-03 01:30 America/New_York'", "output": "a.csv"}).wantError("ConversionException", "-04 or -05")
		s.query(t, "SELECT * FROM TABLE(sequence(1, 2)) ORDER BY 1").wantRows(`[[1],[2]]`)
	})
}
