package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const lineitemRows = "6001215"

func writingWork() []work {
	all := []work{
		{name: "A named tool, one row by key", data: small, unit: "ms", rounds: 101, flags: namedToolFlags, needs: serves("sale"), measure: namedTool},
		{name: "One-row insert, back to back", data: small, unit: "ms", rounds: 51, flags: fixed("--read-write"), needs: serves("execute_query"), measure: insertRow, effect: keptInserts},
		{
			name: "One-row insert, calls 0.3 s apart", data: small, unit: "ms", rounds: 21, flags: fixed("--read-write"), needs: serves("execute_query"), effect: keptInserts,
			measure: func(c *client, round int) (float64, error) {
				time.Sleep(300 * time.Millisecond)
				return insertRow(c, round)
			},
		},
		{
			name: "Switch to another file, and query it", data: small, unit: "ms", rounds: 21,
			flags: fixed("--allow-switch-databases"), needs: serves("switch_database_connection"), measure: switchAndQuery,
		},
	}
	for _, format := range []string{"csv", "parquet"} {
		e := &exporter{format: format}
		name := "Export 6 million rows to ." + format
		all = append(all,
			work{name: name, data: tpch, unit: "ms", rounds: 3, flags: exportFlags, needs: exportsFiles, measure: e.export},
			work{name: name + ", over DuckDB's own `COPY`", data: tpch, unit: "times", rounds: 5, flags: exportFlags, needs: exportsFiles, measure: e.overCopy})
	}
	return all
}

func fixed(flags ...string) func(string) []string { return func(string) []string { return flags } }

func serves(tool string) func(*client) bool { return func(c *client) bool { return c.has(tool) } }

func namedToolFlags(string) []string {
	return []string{"--init-sql", `PRAGMA mcp_publish_tool('sale', 'One sale', 'FROM sales WHERE id = $id', '{"id": {"type": "integer"}}', '["id"]')`}
}

func namedTool(c *client, round int) (float64, error) {
	id := round * 487 % smallRows
	return c.call("sale", object{"id": id}, hasRows(fmt.Sprint("FROM sales WHERE id = ", id), 0))
}

func insertRow(c *client, round int) (float64, error) {
	sql := fmt.Sprintf("INSERT INTO sales VALUES (%d, 'newcomer %d', 'region 0', DATE '2026-01-01', 1) RETURNING customer", smallRows+round, round)
	return c.call("execute_query", object{"sql": sql}, func(db *duckfile.DB, reply string) error {
		rows, err := db.Query(sql)
		if err != nil {
			return err
		}
		return answer{types: []string{"VARCHAR"}, rows: rows}.match(reply, 0)
	})
}

// keptInserts compares the server's file with the one that plain DuckDB made the same inserts in.
func keptInserts(c *client, plain *duckfile.DB) error {
	written, err := duckfile.Open(c.db)
	if err != nil {
		return err
	}
	defer written.Close()
	return sameTables(written, "sales", plain, "sales")
}

// switchAndQuery goes to a new file each round, so that no server can have kept it open.
func switchAndQuery(c *client, round int) (float64, error) {
	path := filepath.Join(filepath.Dir(c.db), fmt.Sprintf("other_%d.duckdb", round))
	if err := copyFile(c.db, path); err != nil {
		return 0, err
	}
	switching, err := c.call("switch_database_connection", object{"path": path}, hasMember("currentDatabase", path))
	if err != nil {
		return 0, err
	}
	querying, err := c.call("execute_query", object{"sql": "SELECT current_database(), count(*) FROM sales"},
		hasRows(fmt.Sprintf("SELECT 'other_%d', count(*) FROM sales", round), 0))
	return switching + querying, err
}

// exportsFiles leaves out a server whose export tool ignores --export-dir.
func exportsFiles(c *client) bool { return c.tools["export"]["overwrite"] != nil }

func exportFlags(db string) []string {
	return []string{"--export-dir", filepath.Dir(db), "--query-timeout", "600"}
}

// exporter writes TPC-H's lineitem table in one format.
type exporter struct {
	format string
	// direct stays open from round to round, so that its cache is as warm as a server's.
	direct *duckfile.DB
}

func (e *exporter) output(c *client) string {
	return filepath.Join(filepath.Dir(c.db), "lineitem."+e.format)
}

func (e *exporter) openDirect(c *client) error {
	if e.direct != nil {
		return nil
	}
	path := c.db + ".direct"
	err := copyFile(c.db, path)
	if err == nil {
		e.direct, err = duckfile.Open(path)
	}
	return err
}

// export reads each file back at once, as they are too large to keep.
func (e *exporter) export(c *client, _ int) (float64, error) {
	if err := e.openDirect(c); err != nil {
		return 0, err
	}
	took, err := c.call("export", object{"query": "FROM lineitem", "output": e.output(c), "format": e.format}, hasMember("rows", lineitemRows))
	if err != nil {
		return 0, err
	}
	if err := sameFile(e.direct, e.output(c), "lineitem"); err != nil {
		return 0, err
	}
	return took, os.Remove(e.output(c))
}

// sameFile compares a Parquet or CSV file with a table.
func sameFile(db *duckfile.DB, path, table string) error {
	file := sqltext.String(path)
	if filepath.Ext(path) != ".csv" {
		return sameTables(db, file, db, table)
	}
	columns, types, err := columnsOf(db, table)
	if err != nil {
		return err
	}
	// An export puts an apostrophe before text that a spreadsheet would run.
	for i, kind := range types {
		if kind == "VARCHAR" {
			columns[i] = fmt.Sprintf(`regexp_replace(%[1]s, '^[-=+@]', '''\0') AS %[1]s`, columns[i])
		}
	}
	file = fmt.Sprintf("read_csv(%s, types = ['%s'])", file, strings.Join(types, "', '"))
	return sameTables(db, file, db, "(SELECT "+strings.Join(columns, ", ")+" FROM "+table+")")
}

func (e *exporter) copy(c *client, _ int) (took float64, err error) {
	if err := e.openDirect(c); err != nil {
		return 0, err
	}
	started := time.Now()
	rows, err := e.direct.Query("COPY (FROM lineitem) TO " + sqltext.String(e.output(c)))
	if took = milliseconds(time.Since(started)); err != nil {
		return 0, err
	}
	if rows[0][0] != lineitemRows {
		return 0, fmt.Errorf("COPY wrote %s rows", rows[0][0])
	}
	return took, os.Remove(e.output(c))
}

// overCopy divides an export's time by a plain COPY's. They take turns to go first.
func (e *exporter) overCopy(c *client, round int) (_ float64, err error) {
	ways := [2]func(*client, int) (float64, error){e.export, e.copy}
	var took [2]float64
	for turn := range ways {
		i := (turn + round) % len(ways)
		if took[i], err = ways[i](c, round); err != nil {
			return 0, err
		}
	}
	return took[0] / took[1], nil
}
