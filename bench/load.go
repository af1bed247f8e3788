package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

const loadCallers = 64

// loadCall is one call of the load.
type loadCall struct {
	sql, reply string
	took       time.Duration
}

// loadResult is what many callers at once got from one server.
type loadResult struct {
	answered []loadCall
	faults   []error
	// megabytes is the memory at each sixth of the run.
	megabytes []string
	seconds   float64
}

// loadQuery has verbs for a tag that no other call has, so that a crossed reply is wrong, and for a row's id.
type loadQuery struct{ name, sql string }

// loadQueries give DuckDB more and more of the work, which every server pays for alike.
var loadQueries = []loadQuery{
	{"A constant", "SELECT '%[1]s' AS answer"},
	{"Arithmetic, no table", "SELECT '%s' || %d * 7 AS answer"},
	{"One row of 50,000", "SELECT concat('%s', customer) AS answer, day, amount FROM sales WHERE id = %d"},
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
	db, err := small.open(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	times, err := r.verify(db, query)
	if err != nil {
		return err
	}
	if len(times) == 0 {
		return r.faults[0]
	}
	slices.Sort(times)
	faults := "0"
	if len(r.faults) > 0 {
		faults = fmt.Sprintf("%d (%.80v)", len(r.faults), r.faults[0])
	}
	fmt.Printf("| %s | %s | %.0f | %s | %s | %s | %s |\n", query.name, s.name, float64(len(times))/r.seconds,
		figure(times[len(times)/2], " ms"), figure(times[len(times)*99/100], " ms"), faults, strings.Join(r.megabytes, ", "))
	return nil
}

// verify returns the milliseconds of each right answer, and adds the rest to the faults.
func (r *loadResult) verify(db *duckfile.DB, query loadQuery) (times []float64, err error) {
	// Only the rows differ from call to call.
	want, err := answerTo(db, fmt.Sprintf(query.sql, "", 0))
	if err != nil {
		return nil, err
	}
	for _, call := range r.answered {
		if want.rows, err = db.Query(call.sql); err != nil {
			return nil, err
		}
		if wrong := want.match(call.reply, 0); wrong != nil {
			r.faults = append(r.faults, wrong)
		} else {
			times = append(times, milliseconds(call.took))
		}
	}
	return times, nil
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
			for turn := 0; time.Since(started) < length; turn++ {
				call := loadCall{sql: fmt.Sprintf(query.sql, fmt.Sprintf("(%d.%d)", number, turn), (number*7717+turn*131)%smallRows)}
				err := greeted
				if err == nil {
					call.reply, call.took, err = c.callText(c.queryTool(), object{"sql": call.sql})
				}
				mu.Lock()
				if err == nil {
					r.answered = append(r.answered, call)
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
