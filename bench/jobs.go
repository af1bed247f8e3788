package main

import (
	"errors"
	"fmt"
	"strings"
)

// job is a question, and the way to its answer with each kind of server. Each
// job is a new chat. The ways take no wrong turn that the question does not force.
type job struct {
	name string
	// question is all that the model is told. {dir} stands for the folder of loose files.
	question string
	// answer is SQL that is run directly, to check each way's last reply.
	answer string
	// loose says that the job is about the files, not the database.
	loose bool
	// withSearch is for a server with search_catalog and describe, and withLists
	// for one with list_tables and list_columns.
	withSearch, withLists func(c *chat, dir string)
}

const (
	joinSQL = `SELECT r.name, c.name, sum(i.quantity) AS units FROM sales.order_items i JOIN sales.orders o ON o.id = i.order_id ` +
		`JOIN sales.stores s ON s.id = o.store_id JOIN sales.regions r ON r.id = s.region_id JOIN catalog.products p ON p.id = i.product_id ` +
		`JOIN catalog.categories c ON c.id = p.category_id GROUP BY ALL ORDER BY units DESC, 1, 2 LIMIT 3`
	filterSQL  = `SELECT subject, opened_at FROM support.tickets WHERE status = 'PENDING_CUST' ORDER BY opened_at LIMIT 3`
	shippedSQL = `SELECT year(%s) AS y, count(*) AS n FROM logistics.shipments GROUP BY y ORDER BY y`
	eventsSQL  = `SELECT count(*), min(occurred_at), max(occurred_at), mode(event_type) FROM marketing.web_events`
	filesSQL   = `SELECT shop, sum(takings)::BIGINT - any_value(goal) AS gap FROM %s JOIN %s USING (shop) GROUP BY shop ORDER BY gap LIMIT 3`
)

func filesQuery(dir string) string {
	return fmt.Sprintf(filesSQL, "'"+dir+"/Q1 Sales.csv'", "'"+dir+"/targets.parquet'")
}

func allJobs() []job {
	return []job{{
		name:     "Find and join six tables",
		question: "Which three pairs of store region and product category had the most items ordered?",
		answer:   joinSQL,
		withSearch: func(c *chat, _ string) {
			c.guess("search_catalog", object{"query": "order item store region product category"})
			c.query(joinSQL)
		},
		withLists: func(c *chat, _ string) {
			c.learnColumns("order|item|store|region|product|categor",
				"sales.order_items", "sales.orders", "sales.stores", "sales.regions", "catalog.products", "catalog.categories")
			c.query(joinSQL)
		},
	}, {
		name:     "Find a filter value",
		question: "Which are the three oldest tickets whose status is that they wait for the customer?",
		answer:   filterSQL,
		withSearch: func(c *chat, _ string) {
			c.guess("search_catalog", object{"query": "ticket status"})
			c.query(filterSQL)
		},
		withLists: func(c *chat, _ string) {
			c.learnColumns("ticket", "support.tickets")
			c.query("SELECT DISTINCT status FROM support.tickets")
			c.query(filterSQL)
		},
	}, {
		name:       "Recover from a wrong column",
		question:   "How many logistics.shipments were shipped in each year?",
		answer:     fmt.Sprintf(shippedSQL, "dispatched_at"),
		withSearch: recoverFromWrongColumn,
		withLists:  recoverFromWrongColumn,
	}, {
		name:       "Look at a large table",
		question:   "What is in marketing.web_events: how many rows, over what period, and mostly what kind of event?",
		answer:     eventsSQL,
		withSearch: func(c *chat, _ string) { c.call("describe", object{"table": "marketing.web_events"}) },
		withLists: func(c *chat, _ string) {
			c.listColumns("marketing.web_events") // SUMMARIZE would cost more, and has no common values
			c.query(eventsSQL)
		},
	}, {
		name:     "Query loose files",
		question: "From the files in {dir}: which three shops' Q1 sales fell furthest short of their targets?",
		answer:   filesQuery("{dir}"),
		loose:    true,
		withSearch: func(c *chat, _ string) {
			c.guess("search_catalog", object{"query": "q1 sales targets"})
			c.query(fmt.Sprintf(filesSQL, c.tableFound("q1"), c.tableFound("targets")))
		},
		withLists: func(c *chat, dir string) {
			c.query("FROM glob('" + dir + "/*')")
			sales, targets := "'"+dir+"/Q1 Sales.csv'", "'"+dir+"/targets.parquet'"
			if c.handwritten {
				c.query("SELECT (SELECT t FROM " + sales + " t LIMIT 1) AS a, (SELECT t FROM " + targets + " t LIMIT 1) AS b")
			} else {
				c.query("FROM " + sales + " LIMIT 1")
				c.query("FROM " + targets + " LIMIT 1")
			}
			c.query(filesQuery(dir))
		},
	}}
}

// recoverFromWrongColumn looks the columns up only if the error does not show the right one.
func recoverFromWrongColumn(c *chat, _ string) {
	if err := c.try("execute_query", object{"sql": fmt.Sprintf(shippedSQL, "shipped_on")}); !errors.Is(err, errToolFailed) {
		c.err = errors.Join(errors.New("the wrong column was not refused"), err)
	}
	if !c.seen["dispatched_at"] {
		c.listColumns("logistics.shipments")
	}
	c.query(fmt.Sprintf(shippedSQL, "dispatched_at"))
}

// looseFiles are clean, so that every server reads them rightly.
var looseFiles = map[string]string{
	"Q1 Sales.csv":     salesOfQuarter("2026-01-01"),
	"Q2 Sales.csv":     salesOfQuarter("2026-04-01"),
	"targets.parquet":  "SELECT 'Shop ' || i AS shop, 20000 + 150 * i AS goal FROM range(20) AS numbers (i)",
	"staff.json":       "SELECT 'Shop ' || i % 20 AS shop, 'Clerk ' || i AS clerk FROM range(90) AS numbers (i)",
	"footfall.parquet": "SELECT 'Shop ' || i % 20 AS shop, DATE '2026-01-01' + (i // 20)::INTEGER AS sold_on, i % 700 AS visitors FROM range(3600) AS numbers (i)",
}

// unguessable holds the names and values that the database's catalog does not list.
var unguessable = strings.Fields("PENDING_CUST Sales csv parquet shop takings goal")

func salesOfQuarter(start string) string {
	return "SELECT 'Shop ' || i % 20 AS shop, DATE '" + start + "' + (i // 20)::INTEGER AS sold_on, i * 7919 % 457 AS takings FROM range(1800) AS numbers (i)"
}
