package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// player is one column of the jobs' report: a server and a way of using it.
type player struct {
	server
	searches, handwritten bool
}

func (p player) title() string {
	if p.handwritten {
		return p.name + ", catalog by SQL"
	}
	return p.name
}

// jobRunner holds what all jobs share.
type jobRunner struct {
	dir, database, files string
	names                map[string]bool
	log                  io.Writer
}

// runJobs prints what each job costs with each server. One without a search
// plays twice: with its catalog tools, and with the tersest SQL on DuckDB's catalog.
func runJobs(servers []server, dir string, log io.Writer) error {
	r := jobRunner{dir: dir, files: filepath.Join(dir, "files"), log: log}
	if err := r.prepare(); err != nil {
		return err
	}
	var players []player
	for _, s := range servers {
		c, err := prepare(work{data: warehouse}, s, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		c.close()
		switch {
		case c.has("search_catalog"):
			players = append(players, player{server: s, searches: true})
		case c.has("list_columns"):
			players = append(players, player{server: s}, player{server: s, handwritten: true})
		}
	}
	fmt.Print("\nTool calls / o200k tokens of arguments and replies.\n\n")
	printCells("Job", players, func(i int) string { return players[i].title() })
	fmt.Println("|" + strings.Repeat("---|", len(players)+1))
	totals := make([]cost, len(players))
	for _, j := range allJobs() {
		costs := make([]cost, len(players))
		for i, p := range players {
			var err error
			if costs[i], err = r.play(j, p); err != nil {
				return fmt.Errorf("%s: %s: %w", j.name, p.title(), err)
			}
			totals[i] = cost{totals[i].calls + costs[i].calls, totals[i].tokens + costs[i].tokens}
		}
		printCells(j.name, players, func(i int) string { return costs[i].String() })
	}
	printCells("Total", players, func(i int) string { return totals[i].String() })
	printCells("The first server's share", players, func(i int) string {
		return fmt.Sprintf("%.2f / %.2f", float64(totals[0].calls)/float64(totals[i].calls), float64(totals[0].tokens)/float64(totals[i].tokens))
	})
	return nil
}

func (c cost) String() string { return fmt.Sprintf("%d / %d", c.calls, c.tokens) }

func printCells(first string, players []player, cell func(i int) string) {
	cells := []string{first}
	for i := range players {
		cells = append(cells, cell(i))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func (r *jobRunner) prepare() (err error) {
	if r.database, err = warehouse.build(r.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(r.files, 0o755); err != nil {
		return err
	}
	for name, rows := range looseFiles {
		if _, err := duckfile.Run(":memory:", "COPY ("+rows+") TO "+sqltext.String(filepath.Join(r.files, name))); err != nil {
			return err
		}
	}
	rows, err := duckfile.Run(r.database, "SELECT unnest([schema_name, table_name, column_name]) FROM duckdb_columns() WHERE NOT internal")
	r.names = map[string]bool{}
	for _, row := range append(rows, unguessable) {
		for _, name := range row {
			r.names[name] = true
		}
	}
	return err
}

func (r *jobRunner) play(j job, p player) (cost, error) {
	inFolder := strings.NewReplacer("{dir}", r.files)
	plain, err := warehouse.open(r.dir)
	if err != nil {
		return cost{}, err
	}
	defer plain.Close()
	w, way := work{data: warehouse}, j.withLists
	if p.searches {
		way = j.withSearch
	}
	if p.searches && j.loose { // the others can read any file
		w.source = func(string) (string, error) { return r.files, nil }
	}
	client, err := prepare(w, p.server, r.dir)
	if err != nil {
		return cost{}, err
	}
	defer client.close()
	_, _ = fmt.Fprintf(r.log, "\n# %s: %s\n", j.name, p.title()) // only a transcript
	c := chat{client: client, log: r.log, names: r.names, handwritten: p.handwritten, seen: map[string]bool{}}
	c.read(inFolder.Replace(j.question))
	way(&c, r.files)
	return c.cost, cmp.Or(c.err, c.wantAnswer(plain, inFolder.Replace(j.answer)))
}
