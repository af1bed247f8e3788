// Command bench times MCP servers side by side, from outside.
//
// It builds its databases, gives each server a copy, and runs every piece of
// work on all servers in turns. Ratios are against the first server. It then
// counts the calls and tokens of five scripted jobs (-only jobs).
//
//	go run ./bench -server 'duckgate=./duckgate {db}' -server 'other=other-server --db-path {db}'
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// server is a command under test.
type server struct {
	name string
	// command is split at spaces; {db} stands for the database.
	command []string
	via     string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var servers []server
	flag.Func("server", "a server to time, as `NAME=COMMAND` with {db} for the database; may repeat", func(text string) error {
		name, command, _ := strings.Cut(text, "=")
		if !strings.Contains(command, "{db}") {
			return errors.New("want NAME=COMMAND, with {db} in the command")
		}
		if slices.ContainsFunc(servers, func(s server) bool { return s.name == name }) {
			return errors.New("each server needs its own name, which also names its copy of the data")
		}
		servers = append(servers, server{name: name, command: strings.Fields(command)})
		return nil
	})
	dir := flag.String("data", filepath.Join(os.TempDir(), "duckgate-bench"), "`folder` that keeps the generated data between runs")
	only := flag.String("only", "", "run only the work whose name matches this `regexp`")
	scale := flag.Float64("rounds", 1, "multiply the number of rounds by this `factor`")
	transcript := flag.Bool("transcript", false, "print the scripted jobs' calls and replies on stderr")
	via := flag.String("via", viaStdio, "the `way` to reach the servers: stdio, http, or call (duckgate call)")
	wide := flag.Bool("wide", false, "time each duckgate's tools on usual and tenfold inputs instead")
	files := flag.Int("files", 0, "time questions about data files of so many `times` 250 MB instead")
	trino := flag.String("trino", "", "also time each duckgate on the Trino cluster at this `address`, from .ci/trino (-only trino)")
	flag.Parse()
	if !slices.Contains([]string{viaStdio, viaHTTP, viaCall}, *via) {
		return fmt.Errorf("-via %s is not stdio, http or call", *via)
	}
	for i := range servers {
		servers[i].via = *via
	}
	wanted, err := regexp.Compile("(?i)" + *only)
	if err != nil {
		return err
	}
	if len(servers) == 0 {
		return errors.New("give at least one -server")
	}
	fmt.Printf("Medians on %s/%s, %d cores.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if *wide {
		return forEachDuckgate(servers, *dir, func(s server) error { return runWide(s, *dir, wanted) })
	}
	if *files > 0 {
		return runFiles(servers, *dir, wanted, *files, max(int(5**scale), 1))
	}
	printHeader(servers)
	for _, w := range slices.Concat(allWork(), writingWork(), exploringWork(), s3Work()) {
		if !wanted.MatchString(w.name) {
			continue
		}
		medians, err := measure(w, servers, *dir, max(int(float64(w.rounds)**scale), 1))
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printRow(w, medians)
	}
	if *trino != "" && wanted.MatchString("trino") {
		if err := forEachDuckgate(servers, *dir, func(s server) error { return runTrino(s, *dir, *trino, max(int(21**scale), 1)) }); err != nil {
			return err
		}
	}
	if wanted.MatchString("load") {
		if err := runLoad(servers, *dir, time.Duration(float64(time.Minute)**scale)); err != nil {
			return err
		}
	}
	switch {
	case !wanted.MatchString("jobs"):
		return nil
	case *transcript:
		return runJobs(servers, *dir, os.Stderr)
	}
	return runJobs(servers, *dir, io.Discard)
}

func isDuckgate(c *client) bool { return c.has("fetch_more") }

// forEachDuckgate does work that no other server can.
func forEachDuckgate(servers []server, dir string, do func(server) error) error {
	for _, s := range servers {
		c, err := prepare(work{data: small, needs: isDuckgate}, s, dir)
		if c != nil {
			c.close()
			err = do(s)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// measure returns each server's median, or zero where it cannot do the work.
func measure(w work, servers []server, dir string, rounds int) ([]float64, error) {
	clients := make([]*client, len(servers))
	for i, s := range servers {
		c, err := prepare(w, s, dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		if clients[i] = c; c != nil {
			defer c.close()
		}
	}
	samples := make([][]float64, len(servers))
	// Round zero warms up. The order rotates so that no server always goes first.
	for round := range rounds + 1 {
		for turn := range clients {
			i := (turn + round) % len(clients)
			if clients[i] == nil {
				continue
			}
			sample, err := w.measure(clients[i], round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", servers[i].name, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	for i, c := range clients {
		if c == nil {
			continue
		}
		if err := w.verify(c, dir); err != nil {
			return nil, fmt.Errorf("%s: %w", servers[i].name, err)
		}
	}
	medians := make([]float64, len(servers))
	for i, all := range samples {
		if slices.Sort(all); len(all) > 0 {
			medians[i] = all[len(all)/2]
		}
	}
	return medians, nil
}

// prepare starts a server for a piece of work. It returns nil if the server lacks what that needs.
func prepare(w work, s server, dir string) (*client, error) {
	source := w.source
	if source == nil {
		source = func(dir string) (string, error) { return w.data.copyFor(dir, s.name) }
	}
	db, err := source(dir)
	if err != nil {
		return nil, err
	}
	var command []string
	for _, word := range s.command {
		command = append(command, strings.ReplaceAll(word, "{db}", db))
	}
	c := &client{command: command, db: db, via: s.via}
	if w.flags != nil {
		c.command = append(c.command, w.flags(db)...)
	}
	if err = c.start(); err == nil {
		err = c.listTools()
	}
	if err == nil && (w.needs == nil || w.needs(c)) {
		return c, nil
	}
	c.close()
	if w.needs != nil || s.via == viaHTTP {
		if err != nil { // it may not know the flags
			fmt.Fprintf(os.Stderr, "bench: %s is left out, as %q did not start: %v\n", s.name, c.command, err)
		}
		return nil, nil
	}
	return nil, err
}

func printHeader(servers []server) {
	columns := []string{"Work"}
	for _, s := range servers {
		columns = append(columns, s.name)
	}
	for _, s := range servers[1:] {
		columns = append(columns, "Speed-up over "+s.name)
	}
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func printRow(w work, medians []float64) {
	cells := []string{w.name}
	for _, median := range medians {
		cells = append(cells, figure(median, " "+w.unit))
	}
	for _, median := range medians[1:] {
		ratio := 0.0
		if medians[0] > 0 {
			ratio = median / medians[0]
		}
		cells = append(cells, figure(ratio, "×"))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func figure(value float64, suffix string) string {
	switch {
	case value == 0:
		return "–"
	case value < 10:
		return fmt.Sprintf("%.2f%s", value, suffix)
	case value < 100:
		return fmt.Sprintf("%.1f%s", value, suffix)
	default:
		return fmt.Sprintf("%.0f%s", value, suffix)
	}
}
