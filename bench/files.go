package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// dataFile is the table of orders in one format and spelling.
type dataFile struct {
	name string
	// file is its name on disk, and rows how many make about 250 MB.
	file string
	rows int
	// spelled selects from the orders, and options are those of COPY. An ending, if any, is then added.
	spelled, options, ending string
	// inPlace is what a server without duckgate's tables reads, with %s for the path. Without it, that is the path alone.
	inPlace string
	// questions is nil for the usual ones.
	questions []string
}

// orders has no random numbers, only hashes of the row's number, so every run makes the same rows.
func orders(rows int) string {
	return fmt.Sprintf(`SELECT 'A' || (1000000 + i) AS reference, i AS id, DATE '2019-01-01' + (hash(i, 'day') %% 2000)::INTEGER AS day,
			['Oslo', 'Lyon', 'São Paulo', 'Kraków', 'Leeds', 'New York', 'Graz'][1 + (hash(i, 'city') %% 7)::INTEGER] AS city,
			'Buyer ' || hash(i, 'buyer') %% 90000 AS buyer, (hash(i, 'units') %% 40)::BIGINT AS units,
			(((hash(i, 'amount') %% 2500000)::BIGINT - 100000) * 0.01)::DECIMAL(18, 2) AS amount,
			TIMESTAMP '2024-01-01' + to_seconds((hash(i, 'paid') %% 31000000)::BIGINT) AS paid
		FROM range(%d) AS numbers (i)`, rows)
}

const partitions = 2500

var dataFiles = []dataFile{
	{name: "CSV: commas, ISO dates", file: "plain.csv", rows: 3_200_000, spelled: "*", options: "FORMAT csv"},
	{
		name: "CSV: all quoted, CRLF, `03/25/2024`", file: "quoted.csv", rows: 2_600_000,
		spelled: "* REPLACE (strftime(day, '%m/%d/%Y') AS day)", options: `FORMAT csv, FORCE_QUOTE *, NEW_LINE '\r\n'`,
		inPlace: `read_csv(%s, dateformat = '%%m/%%d/%%Y')`,
	},
	{
		name: "CSV: tabs, `2024/03/25`, times with `T`", file: "tabs.tsv", rows: 3_200_000,
		spelled: "* REPLACE (strftime(day, '%Y/%m/%d') AS day, strftime(paid, '%Y-%m-%dT%H:%M:%S') AS paid)", options: `FORMAT csv, DELIMITER '\t'`,
		inPlace: `read_csv(%s, dateformat = '%%Y/%%m/%%d')`,
	},
	{
		name: "CSV: semicolons, `25/03/2024`, `1 234,50 €`", file: "french.csv", rows: 3_000_000,
		spelled: "* REPLACE (strftime(day, '%d/%m/%Y') AS day, translate(format('{:,.2f}', amount::DOUBLE), ',.', ' ,') || ' €' AS amount)",
		options: "FORMAT csv, DELIMITER ';'",
		inPlace: `(SELECT * REPLACE (translate(amount, ', €', '.')::DECIMAL(18, 2) AS amount) FROM read_csv(%s, dateformat = '%%d/%%m/%%Y'))`,
	},
	{
		name: "CSV: pipes, `Mar 25, 2024`, `(1,234.50)`", file: "ledger.csv", rows: 3_000_000,
		spelled: "* REPLACE (strftime(day, '%b %-d, %Y') AS day, format(if(amount < 0, '({:,.2f})', '{:,.2f}'), abs(amount)::DOUBLE) AS amount)",
		options: "FORMAT csv, DELIMITER '|'",
		inPlace: `(SELECT * REPLACE (translate(amount, '(,)', '-')::DECIMAL(18, 2) AS amount) FROM read_csv(%s, dateformat = '%%b %%-d, %%Y'))`,
	},
	{
		name: "CSV: commas, `25.03.2024`, `25.03.2024 17:05:09`, `\"1234,50\"`", file: "german.csv", rows: 3_100_000,
		spelled: "* REPLACE (strftime(day, '%d.%m.%Y') AS day, strftime(paid, '%d.%m.%Y %H:%M:%S') AS paid, replace(amount::VARCHAR, '.', ',') AS amount)",
		options: "FORMAT csv",
		inPlace: `(SELECT * REPLACE (replace(amount, ',', '.')::DECIMAL(18, 2) AS amount)
			FROM read_csv(%s, dateformat = '%%d.%%m.%%Y', timestampformat = '%%d.%%m.%%Y %%H:%%M:%%S'))`,
	},
	{
		name: "CSV: commas, a closing total and a footnote", file: "report.csv", rows: 3_200_000, spelled: "*", options: "FORMAT csv",
		ending:  "Total,,,,,62400000,36800000000.00,\n\nSource: the order book.,,,,,,,\n",
		inPlace: `(FROM read_csv(%s) WHERE id IS NOT NULL)`,
	},
	{
		name: "Nested JSON Lines", file: "events.jsonl", rows: 1_250_000, options: "FORMAT json",
		spelled:   "reference, id, day, city, amount, paid, {name: buyer, address: {city: city, zip: 'Z' || id % 9000}} AS buyer, [{units: units}] AS items",
		questions: nestedQuestions,
	},
	{
		name: "Nested JSON Lines: long records, lists of objects, nulls", file: "baskets.jsonl", rows: 650_000, options: "FORMAT json",
		spelled: `reference, id, day, city, amount, paid, {name: buyer, address: {city: city, zip: 'Z' || id % 9000}, member: id % 5 = 0} AS buyer,
			[{units: units + n, price: amount / 4, note: if(n = 1, 'wrap as a "gift"', NULL)} FOR n IN range(1 + id % 6)] AS items`,
		questions: nestedQuestions,
	},
	{
		name: "2,500 Parquet partitions, filtered to one", file: "parts", rows: 9_000_000,
		spelled: fmt.Sprintf("*, id * %d // {rows} AS shop", partitions), options: "FORMAT parquet, PARTITION_BY (shop)",
		inPlace: "read_parquet(%s || '/*/*.parquet')",
	},
}

// usualQuestions differ in their columns and their work, as a model's do.
var usualQuestions = []string{
	"SELECT city, count(*), sum(amount) FROM {t} GROUP BY ALL",
	"SELECT min(day), max(day) FROM {t}",
	"SELECT year(day) AS y, avg(amount) FROM {t} GROUP BY ALL ORDER BY y",
	"SELECT reference, city, amount FROM {t} WHERE id % 1000000 = 777",
	"SELECT count(*) FROM {t} WHERE amount < 0",
	"SELECT id, amount FROM {t} WHERE amount > 23900 ORDER BY amount DESC LIMIT 5",
	"SELECT hour(paid) AS h, count(*) FROM {t} WHERE city = 'Lyon' GROUP BY ALL ORDER BY h",
	"SELECT count(DISTINCT buyer) FROM {t}",
	"SELECT sum(units) FROM {t} WHERE id % 3 = 0",
	"SELECT buyer, sum(units) AS n FROM {t} GROUP BY ALL ORDER BY n DESC LIMIT 5",
}

var nestedQuestions = slices.Concat(usualQuestions[:7], []string{
	"SELECT buyer.address.city AS place, count(DISTINCT buyer.name) FROM {t} GROUP BY ALL",
	"SELECT sum(items[1].units) FROM {t} WHERE id % 3 = 0",
	"SELECT buyer.address.zip AS zip, count(*) AS n FROM {t} GROUP BY ALL ORDER BY n DESC LIMIT 5",
})

func (f dataFile) isPartitioned() bool { return filepath.Ext(f.file) == "" }

// asked returns the questions about a table. Each of those about partitions names another one.
func (f dataFile) asked(table string) (all []string) {
	questions := f.questions
	if questions == nil {
		questions = usualQuestions
	}
	for i, sql := range questions {
		from := table
		if f.isPartitioned() {
			from = fmt.Sprintf("(FROM %s WHERE shop = %d)", table, 77+i*241)
		}
		all = append(all, strings.ReplaceAll(sql, "{t}", from))
	}
	return all
}

func (f dataFile) table() string { return strings.TrimSuffix(f.file, filepath.Ext(f.file)) }

func (f dataFile) readInPlace(path string) string {
	return fmt.Sprintf(cmp.Or(f.inPlace, "%s"), sqltext.String(path))
}

func (f dataFile) query(times int) string {
	rows := f.rows * times
	return "SELECT " + strings.ReplaceAll(f.spelled, "{rows}", fmt.Sprint(rows)) + " FROM (" + orders(rows) + ")"
}

// truth is the rows in their types, which no file has held.
func (f dataFile) truth(times int) string {
	if strings.Contains(f.options, "FORMAT csv") {
		return orders(f.rows * times)
	}
	return f.query(times)
}

// build writes the file, in a folder of its own, unless an earlier run has.
func (f dataFile) build(dir string, times int) (folder string, err error) {
	folder = filepath.Join(dir, fmt.Sprintf("%s-%dx", f.table(), times))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	partial := folder + ".partial"
	_ = os.RemoveAll(partial) // usually absent
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(partial, f.file)
	if _, err := duckfile.Run(":memory:", fmt.Sprintf("COPY (%s) TO %s (%s)", f.query(times), sqltext.String(path), f.options)); err != nil {
		return "", err
	}
	if !f.isPartitioned() {
		if err := endFile(path, f.ending); err != nil {
			return "", err
		}
	}
	return folder, os.Rename(partial, folder)
}

func endFile(path, ending string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.WriteString(ending); err != nil {
		return err
	}
	return file.Sync() // or writing it back would disturb the timings
}
