package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// work is one row of the report.
type work struct {
	name   string
	data   dataset
	unit   string
	rounds int
	// source stands in for data: it returns a path that servers share.
	source func(dir string) (string, error)
	// flags are added to the command, and needs says whether the server then has
	// what the work takes. Without them, every server runs with its defaults.
	flags func(db string) []string
	needs func(*client) bool
	// measure takes one sample. It varies its SQL with the round.
	measure func(c *client, round int) (float64, error)
	// plain, unless nil, opens what the replies are checked against, in place of data.
	plain func(dir string) (*duckfile.DB, error)
	// effect, unless nil, checks what the stopped server has left behind.
	effect func(c *client, plain *duckfile.DB) error
}

// verify stops a server, and checks all that it has replied.
func (w work) verify(c *client, dir string) error {
	c.close()
	open := w.plain
	if open == nil {
		open = w.data.open
	}
	db, err := open(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := c.verify(db); err != nil || w.effect == nil {
		return err
	}
	return w.effect(c, db)
}

func allWork() []work {
	return []work{
		{name: "Start to first answer", data: small, unit: "ms", rounds: 15, measure: startToAnswer},
		{name: "Small group-by, 50,000 rows, calls 0.3 s apart", data: small, unit: "ms", rounds: 31, measure: func(c *client, round int) (float64, error) {
			time.Sleep(300 * time.Millisecond)
			return smallGroupBy(c, round)
		}},
		{name: "500 rows of 5 columns", data: small, unit: "ms", rounds: 101, measure: func(c *client, round int) (float64, error) {
			first := round * 97 % (smallRows - 500)
			return c.query(fmt.Sprintf("SELECT * FROM sales WHERE id >= %d LIMIT 500", first), 500)
		}},
		{name: "`SELECT *` of 50,000 rows, default limits", data: small, unit: "ms", rounds: 41, measure: func(c *client, round int) (float64, error) {
			return c.query(fmt.Sprintf("SELECT * FROM sales AS round_%d", round), 0)
		}},
		{name: "TPC-H, scale factor 1, all 22", data: tpch, unit: "ms", rounds: 5, measure: allOfTPCH},
		{name: "Five everyday queries on 6 million rows", data: tpch, unit: "ms", rounds: 11, measure: everyday},
		{name: "A query among 2,000 tables", data: many, unit: "ms", rounds: 21, measure: func(c *client, round int) (float64, error) {
			table := round * 83 % 2000
			return c.query(fmt.Sprintf("SELECT name, price FROM table_%d WHERE id = 7", table), 0)
		}},
		{name: "One table's columns, among 2,000", data: many, unit: "ms", rounds: 11, measure: func(c *client, round int) (float64, error) {
			table := fmt.Sprint("table_", round*83%2000)
			return c.call(c.firstOf("list_columns", "describe"), object{"table": table}, hasColumns(table))
		}},
		{name: "Memory of all processes (PSS), after a query", data: small, unit: "MB", rounds: 1, measure: func(c *client, round int) (float64, error) {
			if _, err := smallGroupBy(c, round); err != nil {
				return 0, err
			}
			return proportionalMegabytes(c.cmd.Process.Pid), nil
		}},
	}
}

func smallGroupBy(c *client, round int) (float64, error) {
	sql := fmt.Sprintf("SELECT region, count(*) AS n, sum(amount) AS total FROM sales WHERE id >= %d GROUP BY region ORDER BY region", 8*round)
	return c.query(sql, 0)
}

func startToAnswer(c *client, round int) (float64, error) {
	c.close()
	started := time.Now()
	if err := c.start(); err != nil {
		return 0, err
	}
	_, err := smallGroupBy(c, round)
	return milliseconds(time.Since(started)), err
}

var tpchQueries = sync.OnceValues(func() ([][]string, error) {
	return duckfile.Run(":memory:", "SELECT query FROM tpch_queries() ORDER BY query_nr")
})

func allOfTPCH(c *client, round int) (total float64, err error) {
	queries, err := tpchQueries()
	for _, row := range queries {
		took, err := c.query(fmt.Sprintf("/* round %d */ %s", round, row[0]), 100)
		if err != nil {
			return 0, err
		}
		total += took
	}
	return total, err
}

func everyday(c *client, round int) (total float64, err error) {
	for _, sql := range []string{
		"SELECT l_shipmode, count(*), avg(l_extendedprice) FROM lineitem WHERE l_quantity > %d GROUP BY ALL ORDER BY 1",
		"SELECT date_trunc('month', l_shipdate)::DATE AS month, sum(l_extendedprice) FROM lineitem WHERE l_quantity > %d GROUP BY ALL ORDER BY 1",
		"SELECT o_orderpriority, sum(l_extendedprice) FROM lineitem JOIN orders ON o_orderkey = l_orderkey WHERE l_quantity > %d GROUP BY ALL",
		"SELECT l_partkey, sum(l_quantity) AS units FROM lineitem WHERE l_quantity > %d GROUP BY ALL ORDER BY units DESC LIMIT 10",
		"SELECT * FROM lineitem WHERE l_orderkey = 1 + 32000 * %d",
	} {
		took, err := c.query(fmt.Sprintf(sql, round%12), 0)
		if err != nil {
			return 0, err
		}
		total += took
	}
	return total, nil
}
