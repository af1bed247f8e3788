package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const loadCallers = 64

// loadResult is what many callers at once got from one server.
type loadResult struct {
	// times holds the milliseconds of each right answer, and faults the rest.
	times  []float64
	faults []error
	// megabytes is the memory at each sixth of the run.
	megabytes []string
	seconds   float64
}

// loadQuery makes SQL whose answer, want, starts with a tag that no other call has.
type loadQuery struct {
	name string
	sql  func(tag string, id int) (sql, want string)
}

// loadQueries give DuckDB more and more of the work, which every server pays for alike.
var loadQueries = []loadQuery{
	{"A constant", func(tag string, _ int) (string, string) {
		return fmt.Sprintf("SELECT '%s' AS answer", tag), `"` + tag + `"`
	}},
	{"Arithmetic, no table", func(tag string, id int) (string, string) {
		return fmt.Sprintf("SELECT '%s' || %d * 7 AS answer", tag, id), fmt.Sprint(tag, id*7, `"`)
	}},
	{"One row of 50,000", func(tag string, id int) (string, string) {
		return fmt.Sprintf("SELECT concat('%s', customer) AS answer, day, amount FROM sales WHERE id = %d", tag, id), tag + customerOf(id) + `"`
	}},
}

// runLoad has many callers query each server over HTTP, one server at a time.
func runLoad(servers []server, dir string, length time.Duration) error {
	fmt.Printf("\n%d callers over HTTP for %v.\n\n", loadCallers, length)
	fmt.Println("| Query | Server | Calls a second | p50 | p99 | Wrong, crossed or lost | Memory (PSS, MB) at each sixth |\n|---|---|---|---|---|---|---|")
	for _, query := range loadQueries {
		for _, s := range servers {
			if err := printLoad(s, dir, query, length); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

// printLoad leaves out a server that does not listen.
func printLoad(s server, dir string, query loadQuery, length time.Duration) error {
	s.via = viaHTTP
	c, err := prepare(work{data: small}, s, dir)
	if c == nil {
		return err
	}
	defer c.close()
	r := load(c, query, length)
	if len(r.times) == 0 {
		return r.faults[0]
	}
	slices.Sort(r.times)
	faults := "0"
	if len(r.faults) > 0 {
		faults = fmt.Sprintf("%d (%.80v)", len(r.faults), r.faults[0])
	}
	fmt.Printf("| %s | %s | %.0f | %s | %s | %s | %s |\n", query.name, s.name, float64(len(r.times))/r.seconds,
		figure(r.times[len(r.times)/2], " ms"), figure(r.times[len(r.times)*99/100], " ms"), faults, strings.Join(r.megabytes, ", "))
	return nil
}

func load(first *client, query loadQuery, length time.Duration) (r loadResult) {
	session, _ := first.link.(*httpSession)
	var mu sync.Mutex
	var callers sync.WaitGroup
	started := time.Now()
	for number := range loadCallers {
		callers.Go(func() {
			own := &httpSession{address: session.address}
			defer own.disconnect()
			c := &client{tools: first.tools, link: own}
			greeted := c.greet()
			for call := 0; time.Since(started) < length; call++ {
				took, err := 0.0, greeted
				if err == nil {
					sql, want := query.sql(fmt.Sprintf("(%d.%d)", number, call), (number*7717+call*131)%smallRows)
					took, err = c.query(sql, 0, want)
				}
				mu.Lock()
				if err == nil {
					r.times = append(r.times, took)
				} else {
					r.faults = append(r.faults, err)
				}
				mu.Unlock()
				if greeted != nil {
					return
				}
			}
		})
	}
	for range 6 {
		time.Sleep(length / 6)
		r.megabytes = append(r.megabytes, fmt.Sprintf("%.0f", proportionalMegabytes(first.cmd.Process.Pid)))
	}
	callers.Wait()
	r.seconds = time.Since(started).Seconds()
	return r
}
