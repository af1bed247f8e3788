package main

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	_ "github.com/trinodb/trino-go-client/trino"
)

// trinoTwin holds what the queries read, under the names and types of Trino's tpch catalog.
var trinoTwin = dataset{"trino", func() string {
	var sql strings.Builder
	for schema, scale := range map[string]float64{"tiny": 0.01, "sf1": 1} {
		fmt.Fprintf(&sql, `CREATE SCHEMA %[1]s; CALL dbgen(sf = %[2]v, schema = '%[1]s');
			CREATE OR REPLACE TABLE %[1]s.lineitem AS SELECT l_returnflag AS returnflag, l_quantity::DOUBLE AS quantity FROM %[1]s.lineitem;
			CREATE OR REPLACE TABLE %[1]s.customer AS SELECT c_custkey AS custkey, c_mktsegment AS mktsegment FROM %[1]s.customer;
			CREATE OR REPLACE TABLE %[1]s.orders AS SELECT o_orderkey AS orderkey, o_custkey AS custkey, o_orderstatus AS orderstatus,
				o_totalprice::DOUBLE AS totalprice, o_orderdate AS orderdate FROM %[1]s.orders;`, schema, scale)
	}
	return sql.String()
}}

// trinoQueries each have a %d for the round.
var trinoQueries = []struct {
	name, sql string
	limit     int
}{
	{"Small group-by, 60,000 rows", "SELECT returnflag, count(*), sum(quantity) FROM tiny.lineitem l%d GROUP BY 1", 0},
	{"500 rows of 5 columns", "SELECT orderkey, custkey, orderstatus, totalprice, orderdate FROM tiny.orders o%d ORDER BY 1 LIMIT 500", 500},
	{"Join and group-by, 1.5 million rows", "SELECT mktsegment, sum(totalprice) FROM sf1.orders o%d JOIN sf1.customer USING (custkey) GROUP BY 1", 0},
}

// runTrino times queries through a server and through Trino's own Go client, in turns.
func runTrino(s server, dir, address string, rounds int) error {
	bare, err := sql.Open("trino", "http://bench@"+address+"?catalog=tpch")
	if err != nil {
		return err
	}
	defer func() { _ = bare.Close() }()
	served, err := prepare(work{source: func(string) (string, error) { return "trino://bench@" + address + "/tpch", nil }}, s, "")
	if err != nil {
		return err
	}
	defer served.close()
	twin, err := trinoTwin.open(dir)
	if err != nil {
		return err
	}
	defer twin.Close()
	fmt.Printf("\n| Trino, calls 0.3 s apart | %s | Bare client | Ratio |\n|%s\n", s.name, strings.Repeat("---|", 4))
	for _, q := range trinoQueries {
		want, err := answerTo(twin, fmt.Sprintf(q.sql, 0))
		if err != nil {
			return err
		}
		ways := [2]func(string) (float64, error){
			func(text string) (float64, error) { return served.query(text, q.limit) },
			func(text string) (float64, error) { return timeBare(bare, text, want.count()) },
		}
		var samples [2][]float64
		// Round zero warms up. Each goes first in every other round.
		for turn := range 2 * (rounds + 1) {
			round := turn / 2
			way := (turn + round) % 2
			time.Sleep(300 * time.Millisecond)
			took, err := ways[way](fmt.Sprintf(q.sql, turn))
			if err != nil {
				return fmt.Errorf("%s: %w", q.name, err)
			}
			if round > 0 {
				samples[way] = append(samples[way], took)
			}
		}
		if err := served.verify(twin); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		through, direct := slices.Sorted(slices.Values(samples[0]))[rounds/2], slices.Sorted(slices.Values(samples[1]))[rounds/2]
		fmt.Printf("| %s | %s | %s | %s |\n", q.name, figure(through, " ms"), figure(direct, " ms"), figure(through/direct, "×"))
	}
	return nil
}

// timeBare reads all of a query's rows, in no transaction.
func timeBare(db *sql.DB, text string, want int) (float64, error) {
	started := time.Now()
	rows, err := db.Query(text)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }()
	count := 0
	for rows.Next() { // the driver decodes each
		count++
	}
	if err = rows.Err(); err == nil && count != want {
		err = fmt.Errorf("the client got %d rows, want %d", count, want)
	}
	return milliseconds(time.Since(started)), err
}
