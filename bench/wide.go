package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// probe is one call on one of the inputs of the wide run.
type probe struct {
	tool string
	args object
	want string
}

// input is data at its usual size, and at ten times that.
type input struct {
	// name has a verb for the size.
	name   string
	size   int
	source func(dir string, size int) (string, error)
	probes []probe
}

// The mistakes must fail, with the fix in their reply. Every other probe must succeed.
const (
	mistakenTable  = "FROM tabel_77"
	mistakenColumn = "SELECT colum_7 FROM wide"
)

func sqlProbe(sql, want string) probe { return probe{"execute_query", object{"sql": sql}, want} }

func wideInputs() []input {
	overview, listTables := probe{"search_catalog", object{}, "success"}, probe{"list_tables", object{}, "tableCount"}
	describe := func(table, want string) probe { return probe{"describe", object{"table": table}, want} }
	export := func(query, ending string) probe {
		return probe{"export", object{"query": query, "output": "out." + ending, "overwrite": true}, "bytes"}
	}
	rows := []probe{
		sqlProbe("FROM sales", "cursor"), sqlProbe("SELECT region, sum(amount) FROM sales GROUP BY ALL", "region 7"),
		sqlProbe("FROM sales ORDER BY amount DESC, id LIMIT 10", "999.99"), describe("sales", "region 7"),
		{"chart", object{"sql": "SELECT day, sum(amount) FROM sales GROUP BY ALL"}, "line"}, export("FROM sales WHERE id % 10 = 0", "jsonl"),
	}
	for _, format := range []string{"jsonl", "csv", "markdown"} {
		rows = append(rows, probe{"execute_query", object{"format": format, "limit": 1000, "sql": "FROM sales"}, customerOf(50)})
	}
	return []input{
		{"%d tables", 2000, database("tables", tablesSQL), []probe{
			sqlProbe("FROM table_77", "name 77.7"), sqlProbe(mistakenTable, "table_77"), listTables, {"list_databases", object{}, "tables"},
			{"list_columns", object{"table": "table_77"}, "extra_77"}, overview, {"search_catalog", object{"query": "extra_77"}, "table_77"}, describe("table_77", "extra_77"),
		}},
		{"%d columns", 200, database("columns", columnsSQL), []probe{
			sqlProbe("FROM wide", "column_0"), sqlProbe(mistakenColumn, "column_7"), {"list_columns", object{"table": "wide"}, "column_0"},
			describe("wide", "column_0"), export("FROM wide", "csv"), export("FROM wide", "xlsx"),
		}},
		{"%d rows", 6_000_000, database("rows", func(n int) string { return "CREATE TABLE sales AS " + salesRows(n) }), rows},
		{"Nesting %d deep", 10, database("nested", nestedSQL), []probe{sqlProbe("FROM nested", "inner"), describe("nested", "STRUCT")}},
		{"Strings of %d bytes", 1_000_000, database("strings", stringsSQL), []probe{sqlProbe("FROM texts", "[cut]"), describe("texts", "body")}},
		{"%d files", 500, folderOfFiles, []probe{sqlProbe("FROM file_77", "77"), listTables, overview}},
		{"A workbook of %d rows", 20_000, workbook, []probe{sqlProbe("SELECT max(amount) FROM book", "999.5"), export("FROM book", "xlsx")}},
	}
}

func database(name string, sql func(size int) string) func(string, int) (string, error) {
	return func(dir string, size int) (string, error) {
		return dataset{fmt.Sprint(name, "_", size), func() string { return sql(size) }}.build(dir)
	}
}

func columnsSQL(count int) string {
	columns := make([]string, count)
	for i := range columns {
		columns[i] = fmt.Sprintf("%s AS column_%d", []string{"i * 7", "'text ' || i % 50", "i / 3"}[i%3], i)
	}
	return "CREATE TABLE wide AS SELECT " + strings.Join(columns, ", ") + " FROM range(1000) AS numbers (i)"
}

// nestedSQL wraps a value a step at a time, as one expression so deep is slow to parse.
func nestedSQL(depth int) string {
	return "CREATE TABLE nested AS SELECT range AS value FROM range(1000);" +
		strings.Repeat("CREATE OR REPLACE TABLE nested AS SELECT {'inner': [value]} AS value FROM nested;", depth/2)
}

func stringsSQL(bytes int) string {
	return fmt.Sprintf("CREATE TABLE texts AS SELECT i AS id, repeat(md5(i::VARCHAR), %d) AS body FROM range(20) AS numbers (i)", bytes/32)
}

func folderOfFiles(dir string, count int) (string, error) {
	folder := filepath.Join(dir, fmt.Sprint("files_", count))
	err := os.MkdirAll(folder, 0o755)
	for i := 0; i < count && err == nil; i++ {
		err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("file_%d.csv", i)), fmt.Appendf(nil, "id,name\n%d,first\n0,second\n", i), 0o644)
	}
	return folder, err
}

func workbook(dir string, rows int) (string, error) {
	path := filepath.Join(dir, fmt.Sprint("book_", rows), "book.xlsx")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	book := excelize.NewFile()
	defer func() { _ = book.Close() }()
	sheet, err := book.NewStreamWriter("Sheet1")
	if err == nil {
		err = sheet.SetRow("A1", []any{"id", "customer", "day", "amount"})
	}
	for i := 0; i < rows && err == nil; i++ {
		err = sheet.SetRow(fmt.Sprint("A", i+2), []any{i, customerOf(i), time.Date(2024, 1, 1+i%730, 0, 0, 0, 0, time.UTC), float64(i%2000) / 2})
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		err = sheet.Flush()
	}
	if err != nil {
		return "", err
	}
	return path, book.SaveAs(path)
}

// runWide shows how duckgate's time and memory grow with its input.
func runWide(s server, dir string, wanted *regexp.Regexp) error {
	fmt.Printf("%s:\n\n", s.name)
	defer fmt.Println()
	fmt.Println("| Input | Call | From start | Again | Memory | Ten times: from start | Again | Memory |\n|---|---|---|---|---|---|---|---|")
	for _, in := range wideInputs() {
		for _, p := range in.probes {
			label := []string{fmt.Sprintf(in.name, in.size), p.String()}
			if !wanted.MatchString(strings.Join(label, " ")) {
				continue
			}
			for _, size := range []int{in.size, 10 * in.size} {
				figures, err := p.measure(s, dir, func(dir string) (string, error) { return in.source(dir, size) })
				if err != nil {
					return fmt.Errorf("%s: %w", fmt.Sprintf(in.name, size), err)
				}
				label = append(label, figures...)
			}
			fmt.Printf("| %s |\n", strings.Join(label, " | "))
		}
	}
	return nil
}

func (p probe) String() string {
	words := []string{p.tool}
	for _, name := range []string{"format", "output", "sql", "query"} {
		if value, ok := p.args[name].(string); ok {
			words = append(words, value)
		}
	}
	return fmt.Sprintf("`%.48s`", strings.Join(words, " "))
}

func (p probe) measure(s server, dir string, source func(string) (string, error)) ([]string, error) {
	var started time.Time
	c, err := prepare(work{source: source, flags: func(string) []string {
		started = time.Now()
		return []string{"--export-dir", filepath.Join(dir, "run", "exports"), "--query-timeout", "600"}
	}}, s, dir)
	if err != nil || c == nil {
		return nil, errors.Join(errors.New(s.name+" did not start"), err)
	}
	defer c.close()
	var times []float64
	for range 4 {
		text, took, err := c.callText(p.tool, p.args)
		if mistake := p.args["sql"] == mistakenTable || p.args["sql"] == mistakenColumn; mistake != (err != nil) {
			return nil, errors.Join(fmt.Errorf("%v: unexpected reply: %.300s", p, text), err)
		}
		if !strings.Contains(text, p.want) {
			return nil, errors.Join(fmt.Errorf("%v: the reply lacks %q: %.300s", p, p.want, text), err)
		}
		if times == nil && s.via != viaCall {
			took = time.Since(started)
		}
		times = append(times, milliseconds(took))
	}
	slices.Sort(times[1:])
	memory := 0.0
	if s.via != viaCall {
		memory = proportionalMegabytes(c.cmd.Process.Pid)
	}
	return []string{figure(times[0], " ms"), figure(times[2], " ms"), figure(memory, " MB")}, nil
}
