package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// csvRows of the sales table make a CSV file of just over 1 GB.
const csvRows = 20_000_000

// exploringWork times the tools that only a server with search_catalog has.
func exploringWork() []work {
	searches := func(c *client) bool { return c.has("search_catalog") }
	return []work{
		{name: "`search_catalog` among 2,000 tables", data: many, unit: "ms", rounds: 41, needs: searches, measure: func(c *client, round int) (float64, error) {
			table := round * 83 % 2000
			return c.call("search_catalog", object{"query": fmt.Sprintf("extra_%d prise name", table)}, findsFirst(fmt.Sprint("table_", table)))
		}},
		{name: "`describe` of 6 million rows", data: tpch, unit: "ms", rounds: 11, needs: searches, measure: func(c *client, _ int) (float64, error) {
			return c.call("describe", object{"table": "lineitem"}, hasProfile("lineitem"))
		}},
		{name: "A repeated query on a 1 GB CSV file", source: largeCSV, plain: openLargeCSV, unit: "ms", rounds: 5, needs: searches, measure: queryLargeCSV},
		{name: "The same query on DuckDB's `read_csv`, with no server", source: largeCSV, plain: openLargeCSV, unit: "ms", rounds: 5, needs: searches, measure: readLargeCSV},
	}
}

// largeCSV writes the file unless an earlier run has.
func largeCSV(dir string) (string, error) {
	path := filepath.Join(dir, "sales.csv")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	partial := path + ".partial"
	if _, err := duckfile.Run(":memory:", "COPY ("+salesRows(csvRows)+") TO "+sqltext.String(partial)+" (FORMAT csv)"); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

func openLargeCSV(dir string) (*duckfile.DB, error) {
	path, err := largeCSV(dir)
	if err != nil {
		return nil, err
	}
	db, err := duckfile.Open(":memory:")
	if err != nil {
		return nil, err
	}
	if _, err := db.Query("CREATE VIEW sales AS FROM read_csv(" + sqltext.String(path) + ")"); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// csvQuery returns SQL and the count that it gives each region.
func csvQuery(from string, round int) (sql, want string) {
	return fmt.Sprintf("SELECT region, count(*), sum(amount) FROM %s WHERE id >= %d GROUP BY region", from, 8*round), fmt.Sprint(csvRows/8 - round)
}

func queryLargeCSV(c *client, round int) (float64, error) {
	sql, _ := csvQuery("sales", round)
	took, err := c.query(sql, 0)
	// The round that warms up waits for the file to be read, which can outlast a query's time limit.
	for tries := 0; round == 0 && err != nil && tries < 10; tries++ {
		took, err = c.query(sql, 0)
	}
	return took, err
}

func readLargeCSV(c *client, round int) (float64, error) {
	db, err := duckfile.Open(":memory:")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	sql, want := csvQuery("read_csv("+sqltext.String(c.db)+")", round)
	started := time.Now()
	rows, err := db.Query(sql)
	if err == nil && (len(rows) == 0 || rows[0][1] != want) {
		err = fmt.Errorf("read_csv gave %v, want counts of %s", rows, want)
	}
	return milliseconds(time.Since(started)), err
}
