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

// runLoad has many callers query each server over HTTP, one server at a time.
func runLoad(servers []server, dir string, length time.Duration) error {
	fmt.Printf("\n%d callers over HTTP for %v.\n\n", loadCallers, length)
	fmt.Println("| Server | Calls a second | p50 | p99 | Wrong, crossed or lost | Memory (PSS, MB) at each sixth |\n|---|---|---|---|---|---|")
	for _, s := range servers {
		s.via = viaHTTP
		c, err := prepare(work{data: small}, s, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if c == nil {
			continue
		}
		r := load(c, length)
		c.close()
		if len(r.times) == 0 {
			return fmt.Errorf("%s answered nothing: %w", s.name, r.faults[0])
		}
		slices.Sort(r.times)
		faults := "0"
		if len(r.faults) > 0 {
			faults = fmt.Sprintf("%d (%.80v)", len(r.faults), r.faults[0])
		}
		fmt.Printf("| %s | %.0f | %s | %s | %s | %s |\n", s.name, float64(len(r.times))/r.seconds,
			figure(r.times[len(r.times)/2], " ms"), figure(r.times[len(r.times)*99/100], " ms"), faults, strings.Join(r.megabytes, ", "))
	}
	return nil
}

func load(first *client, length time.Duration) (r loadResult) {
	session, _ := first.link.(*httpSession)
	var mu sync.Mutex
	var callers sync.WaitGroup
	started := time.Now()
	for number := range loadCallers {
		callers.Go(func() {
			c := &client{tools: first.tools, link: newSession(session.url)}
			greeted := c.greet()
			for call := 0; time.Since(started) < length; call++ {
				took, err := 0.0, greeted
				if err == nil {
					took, err = taggedLookUp(c, number, call)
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

// taggedLookUp expects an answer that no other call of any caller has.
func taggedLookUp(c *client, caller, call int) (float64, error) {
	id, tag := (caller*7717+call*131)%smallRows, fmt.Sprintf("<%d.%d>", caller, call)
	return c.query(fmt.Sprintf("SELECT concat('%s', customer, '.') AS answer, day, amount FROM sales WHERE id = %d", tag, id), 0, tag+customerOf(id)+".")
}
