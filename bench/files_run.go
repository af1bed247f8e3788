package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// fileRun is what one fresh server took for a file's questions.
type fileRun struct{ first, all, megabytes float64 }

// runFiles times the first answer about each data file, and ten different ones. Ratios are against the first server.
func runFiles(servers []server, dir string, wanted *regexp.Regexp, times, rounds int) error {
	columns := []string{"Input", "MB"}
	for _, s := range servers {
		columns = append(columns, s.name+": first answer", "Ten questions", "Peak memory")
	}
	for _, s := range servers[1:] {
		columns = append(columns, "First answer, over "+s.name+"'s time", "Ten questions, speed-up")
	}
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	for _, f := range dataFiles {
		if !wanted.MatchString(f.name) {
			continue
		}
		cells, err := f.measure(servers, dir, times, rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		fmt.Printf("| %s | %s |\n", f.name, strings.Join(cells, " | "))
	}
	return nil
}

func (f dataFile) measure(servers []server, dir string, times, rounds int) (cells []string, err error) {
	folder, err := f.build(dir, times)
	if err != nil {
		return nil, err
	}
	answers, err := f.answers(times)
	if err != nil {
		return nil, err
	}
	importers := make([]bool, len(servers))
	for i, s := range servers {
		c, err := prepare(work{source: inMemory}, s, dir)
		if c == nil {
			return nil, fmt.Errorf("%s did not start: %w", s.name, err)
		}
		importers[i] = isDuckgate(c)
		c.close()
	}
	runs := make([][]fileRun, len(servers))
	// Round zero brings the file into the system's cache.
	for round := range rounds + 1 {
		for turn := range servers {
			i := (turn + round) % len(servers)
			run, err := f.ask(servers[i], importers[i], folder, answers)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", servers[i].name, err)
			}
			if round > 0 {
				runs[i] = append(runs[i], run)
			}
		}
	}
	cells = []string{figure(megabytesIn(folder), "")}
	var ratios []string
	ours := medianRun(runs[0])
	for i := range servers {
		run := medianRun(runs[i])
		cells = append(cells, figure(run.first, " ms"), figure(run.all, " ms"), figure(run.megabytes, " MB"))
		if i > 0 {
			ratios = append(ratios, figure(ours.first/run.first, ""), figure(run.all/ours.all, "×"))
		}
	}
	return append(cells, ratios...), nil
}

func inMemory(string) (string, error) { return ":memory:", nil }

// answers come from the rows that the file was made of, so no reader of files has a part in them.
func (f dataFile) answers(times int) (all []answer, err error) {
	db, err := duckfile.Open(":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := db.Query("CREATE TABLE truth AS " + f.truth(times)); err != nil {
		return nil, err
	}
	for _, sql := range f.asked("truth") {
		a, err := answerTo(db, sql)
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

// ask starts a server, which duckgate does on the file's folder and any other in memory, and puts the questions to it.
func (f dataFile) ask(s server, imports bool, folder string, answers []answer) (run fileRun, err error) {
	source, table := inMemory, f.readInPlace(filepath.Join(folder, f.file))
	if imports {
		source, table = func(string) (string, error) { return folder, nil }, f.table()
	}
	c, err := prepare(work{source: source}, s, "")
	if c == nil {
		return run, fmt.Errorf("it did not start: %w", err)
	}
	defer c.close()
	if _, _, err := c.callText(c.queryTool(), object{"sql": "SELECT 1"}); err != nil { // some servers connect only now
		return run, err
	}
	var replies []string
	for i, sql := range f.asked(table) {
		reply, took, err := c.callText(c.queryTool(), object{"sql": sql})
		if err != nil {
			return run, err
		}
		replies, run.all = append(replies, reply), run.all+milliseconds(took)
		if i == 0 {
			run.first = run.all
		}
	}
	run.megabytes = peakMegabytes(c.cmd.Process.Pid)
	for i, reply := range replies {
		want := answers[i]
		if !imports {
			want = want.inFloatingPoint()
		}
		if err := want.match(reply, 0); err != nil {
			return run, fmt.Errorf("%s: %w, in: %.300s", f.asked(table)[i], err, reply)
		}
	}
	return run, nil
}

// inFloatingPoint is for DuckDB's own readers, which take amounts for DOUBLE.
func (a answer) inFloatingPoint() answer {
	a.types = slices.Clone(a.types)
	for i, kind := range a.types {
		if strings.HasPrefix(kind, "DECIMAL") {
			a.types[i] = "DOUBLE"
		}
	}
	return a
}

func medianRun(runs []fileRun) fileRun {
	median := func(of func(fileRun) float64) float64 {
		var all []float64
		for _, run := range runs {
			all = append(all, of(run))
		}
		slices.Sort(all)
		return all[len(all)/2]
	}
	return fileRun{
		first:     median(func(r fileRun) float64 { return r.first }),
		all:       median(func(r fileRun) float64 { return r.all }),
		megabytes: median(func(r fileRun) float64 { return r.megabytes }),
	}
}

func megabytesIn(folder string) (total float64) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // the size is only shown
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			total += float64(info.Size()) / 1e6
		}
		return nil
	})
	return total
}
