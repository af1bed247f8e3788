package main

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	_ "github.com/trinodb/trino-go-client/trino"
)

// trinoQueries each have a %d for the round, and text that the reply must hold.
var trinoQueries = []struct {
	name, sql, want string
	limit           int
}{
	{"Small group-by, 60,000 rows", "SELECT returnflag, count(*), sum(quantity) FROM tiny.lineitem l%d GROUP BY 1", `"R"`, 0},
	{"500 rows of 5 columns", "SELECT orderkey, custkey, orderstatus, totalprice, orderdate FROM tiny.orders o%d ORDER BY 1 LIMIT 500", `"rowCount":500`, 500},
	{"Join and group-by, 1.5 million rows", "SELECT mktsegment, sum(totalprice) FROM sf1.orders o%d JOIN sf1.customer USING (custkey) GROUP BY 1", "BUILDING", 0},
}

// runTrino times queries through a server and through Trino's own Go client, in turns.
func runTrino(s server, address string, rounds int) error {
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
	fmt.Printf("\n| Trino, calls 0.3 s apart | %s | Bare client | Ratio |\n|%s\n", s.name, strings.Repeat("---|", 4))
	for _, q := range trinoQueries {
		ways := [2]func(string) (float64, error){
			func(text string) (float64, error) { return served.query(text, q.limit, q.want) },
			func(text string) (float64, error) { return timeBare(bare, text) },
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
		through, direct := slices.Sorted(slices.Values(samples[0]))[rounds/2], slices.Sorted(slices.Values(samples[1]))[rounds/2]
		fmt.Printf("| %s | %s | %s | %s |\n", q.name, figure(through, " ms"), figure(direct, " ms"), figure(through/direct, "×"))
	}
	return nil
}

// timeBare reads all of a query's rows, in no transaction.
func timeBare(db *sql.DB, text string) (float64, error) {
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
	if err = rows.Err(); err == nil && count == 0 {
		err = errors.New("the client got no rows")
	}
	return milliseconds(time.Since(started)), err
}
