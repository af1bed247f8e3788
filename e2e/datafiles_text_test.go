package e2e

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/testkit/property"
)

const (
	parcelsHeader = "no,sender,postcode,sent,fee\n"
	parcelsBody   = "1,Åsa Lindström,01067,2025-11-28,2150.75\n2,\"Brandt, Söhne\",80331,2025-12-03,8.40\n3,L’Œuf €,04109,2026-02-17,-31000.00\n"
	parcelsCSV    = parcelsHeader + parcelsBody
	parcelsRows   = `[[1,"Åsa Lindström","01067","2025-11-28","2150.75"],[2,"Brandt, Söhne","80331","2025-12-03","8.40"],[3,"L’Œuf €","04109","2026-02-17","-31000.00"]]`
	parcelsTypes  = `["BIGINT","VARCHAR","VARCHAR","DATE","DECIMAL(18,2)"]`
	parcelsLines  = `{"no":1,"sender":"Åsa Lindström","postcode":"01067","sent":"2025-11-28","fee":2150.75}
{"no":2,"sender":"Brandt, S\u00f6hne","postcode":"80331","sent":"2025-12-03","fee":8.4}
{"fee":-31000,"no":3,"sender":"L’Œuf €","postcode":"04109","sent":"2026-02-17"}`
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out strings.Builder
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	must(t, err)
	must(t, writer.Close())
	return out.String()
}

func encoded(t *testing.T, to encoding.Encoding, text string) string {
	t.Helper()
	bytes, err := to.NewEncoder().String(text)
	must(t, err)
	return bytes
}

func (r reply) wantParcels() reply {
	r.t.Helper()
	return r.wantRows(parcelsRows).wantField("columnTypes", parcelsTypes).wantField("columns", `["no","sender","postcode","sent","fee"]`)
}

func TestSpellingsOfOneTable(t *testing.T) {
	t.Parallel()
	respell := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(parcelsCSV) }
	separated := func(separator string, pairs ...string) string {
		return respell(append(pairs, `"Brandt, Söhne"`, "Brandt, Söhne", ",", separator, "\n", "\r\n")...)
	}
	array := "[\n" + strings.ReplaceAll(parcelsLines, "\n", ",\n") + "]"
	files := map[string]string{
		"clean.csv":          parcelsCSV,
		"blank_lines.csv":    "\n" + respell("\n2", "\n\n  \n2") + ",,,,\n\n",
		"bom.csv":            "\ufeff" + parcelsCSV,
		"mixed_ends.csv":     respell("\n2", "\r\n2"),
		"returns.csv":        respell("\n", "\r"),
		"titles.csv":         "Parcels sent,,,,\n,,,,\n" + parcelsCSV,
		"metadata.csv":       "Parcels\nExported,2026-03-01\nBy,the shop\n\n" + parcelsCSV,
		"sep_line.csv":       "sep=;\r\n" + separated(";"),
		"padded.csv":         respell(", S", ", S", ",", ", "),
		"last_separator.csv": respell("\n", ",\n"),
		"header_again.csv":   respell("\n3", "\n"+parcelsHeader+"3"),
		"pipes.csv":          separated("|"),
		"german.csv":         "\ufeff" + separated(";", "2150.75", "2.150,75", "8.40", "8,40", "31000.00", "31.000,00", "2025-11-28", "28.11.2025", "2025-12-03", "03.12.2025", "2026-02-17", "17.02.2026"),
		"french.csv":         separated(";", "2150.75", "2 150,75", "8.40", "8,40", "31000.00", "31\u00a0000,00"),
		"american.csv":       respell("2150.75", `"2,150.75"`, "-31000.00", `"-31,000.00"`, "2025-11-28", "11/28/2025", "2025-12-03", "12/3/2025", "2026-02-17", "2/17/2026"),
		"accounting.csv":     respell("2150.75", `"$2,150.75"`, "8.40", "$8.40", "-31000.00", `"($31,000.00)"`),
		"month_names.csv":    respell("2025-11-28", "28 Nov 2025", "2025-12-03", `"December 3, 2025"`, "2026-02-17", "17-FEB-2026"),
		"utf16.tsv":          encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), separated("\t")),
		"zipped.csv.gz":      gzipped(t, parcelsCSV),
		"json_bom.json":      "\ufeff" + array,
		"wrapped.json":       `{"parcels":` + array + "}",
		"lines.jsonl":        parcelsLines + "\n\n",
		"misnamed.json":      parcelsLines,
		"json_zip.ndjson.gz": gzipped(t, parcelsLines),
	}
	s := start(t, folderOf(t, files))
	for name := range files {
		t.Run(name, func(t *testing.T) {
			table, _, _ := strings.Cut(name, ".")
			s.query(t, "FROM "+table).wantParcels().wantField("notice", "")
		})
	}
	wantContains(t, s.call(t, "describe", object{"tables": []string{"german", "titles"}}).text, "semicolons", "2.150,75", "28.11.2025", "Parcels sent")
}

func TestColumnTypesComeFromEveryValue(t *testing.T) {
	t.Parallel()
	cases := []struct{ values, sqlType, texts, note string }{
		{"12345678901234567890|12345678901234567891", "VARCHAR", "", "every digit"},
		{"9223372036854775807|1", "BIGINT", "", ""},
		{"12345678901234567890.25|1.50", "DECIMAL(38,2)", "", ""},
		{"+4915112345678|+33612345678", "VARCHAR", "", ""},
		{"1E5|2E3", "VARCHAR", "", ""},
		{"1.5e-7|0.25", "DOUBLE", "1.5e-07|0.25", ""},
		{"12.500|3.250", "VARCHAR", "", "decimals or thousands"},
		{"12,500|7", "VARCHAR", "", "decimals or thousands"},
		{"12.500|0.125", "DECIMAL(18,3)", "", ""},
		{"12.500|1.000.000", "BIGINT", "12500|1000000", "as 12500"},
		{"1.5|2,5", "VARCHAR", "", "2,5"},
		{"5-|−3|1'000", "BIGINT", "-5|-3|1000", ""},
		{"１２３|4", "BIGINT", "123|4", ""},
		{"INF|INF", "VARCHAR", "", ""},
		{"$5|€6", "VARCHAR", "", "€6"},
		{"5%|7%", "VARCHAR", "", "percent"},
		{"1|N/A|3", "BIGINT", "1|NULL|3", "N/A"},
		{"NA|DE", "VARCHAR", "", "nullif(v, 'NA')"},
		{"1|2|about 3", "VARCHAR", "", "line 4"},
		{"03/04/2026|05/06/2026", "VARCHAR", "", "strptime(v, '%d/%m/%Y')"},
		{"03/04/2026|25/06/2026", "DATE", "2026-04-03|2026-06-25", ""},
		{"13/04/2026|04/13/2026", "VARCHAR", "", "04/13/2026"},
		{"31/01/26|28/02/26", "VARCHAR", "", "two-digit year"},
		{"2026-02-28|2026-02-30", "VARCHAR", "", "2026-02-30"},
		{"1/31/2026 12:05 AM|2026-02-01", "TIMESTAMP", "2026-01-31 00:05:00|2026-02-01 00:00:00", ""},
		{"2026-01-31T10:00:00+05:30|2026-01-31T10:00:00Z", "TIMESTAMP WITH TIME ZONE", "2026-01-31 04:30:00+00|2026-01-31 10:00:00+00", ""},
		{"2026-01-31T10:00:00Z|2026-01-31 10:00:00", "VARCHAR", "", "time zone"},
		{"9:05:00|1:30 PM", "TIME", "09:05:00|13:30:00", ""},
		{"10.100.200.123|192.168.100.200", "VARCHAR", "", ""},
		{"10.100.200.123|5.000", "BIGINT", "10100200123|5000", ""},
		{`Ada|\N`, "VARCHAR", "Ada|NULL", ""},
		{"TRUE|false", "BOOLEAN", "true|false", ""},
	}
	files := map[string]string{}
	for i, c := range cases {
		files[fmt.Sprintf("t%d.csv", i)] = "k;v\n1;" + strings.ReplaceAll(c.values, "|", "\n1;")
	}
	s := start(t, folderOf(t, files))
	for i, c := range cases {
		t.Run(c.values, func(t *testing.T) {
			if c.texts == "" {
				c.texts = c.values
			}
			s.query(t, fmt.Sprintf("SELECT any_value(typeof(v)), string_agg(coalesce(v::VARCHAR, 'NULL'), '|') FROM t%d", i)).wantRows(toJSON(t, [][]string{{c.sqlType, c.texts}}))
			wantContains(t, s.call(t, "describe", object{"table": fmt.Sprint("t", i)}).text, c.note)
		})
	}
}

func TestLateValuesDecideToo(t *testing.T) {
	t.Parallel()
	// The longer filler makes files large enough for DuckDB to read directly.
	for _, filler := range []string{"x", strings.Repeat("x", 150)} {
		early := "name,n,price,day\n" + strings.Repeat(filler+",7,1.25,2026-01-31\n", 30_000)
		cases := map[string][2]string{
			"plain":    {"z,8,2.5,2026-02-01", `["z",8,"2.50","2026-02-01"]`},
			"fraction": {"z,10.6,2.5,", `["z","10.6","2.50",null]`},
			"zeros":    {"z,00501,2.5,", `["z","00501","2.50",null]`},
			"long":     {"z,12345678901234567890,2.5,", `["z","12345678901234567890","2.50",null]`},
			"finer":    {"z,8,0.125,", `["z",8,"0.125",null]`},
			"timed":    {"z,8,,2026-02-01 10:30:00", `["z",8,null,"2026-02-01 10:30:00"]`},
			"utf8":     {"é,8,,", `["é",8,null,null]`},
			"windows":  {"\xe9,8,,", `["é",8,null,null]`},
			"total":    {"z,8,,\nTotal,210008,37500,", `["z",8,null,null]`},
			"unnamed":  {",210000,,", `[null,210000,null,null]`},
			"dumped":   {`\N,8,,`, `[null,8,null,null]`},
			"blank":    {"z,8,,\r\n,,,", `["z",8,null,null]`},
		}
		files := map[string]string{"headless.csv": strings.TrimPrefix(early, "name,n,price,day")}
		for name, c := range cases {
			files[name+".csv"] = early + c[0] + "\n"
		}
		s := start(t, folderOf(t, files))
		for name, c := range cases {
			r := s.query(t, "FROM "+name+" OFFSET 30000").wantRows("[" + c[1] + "]")
			r.want((r.Notice != "") == (name == "total" || name == "unnamed" || name == "windows"), "a notice for totals and a guessed encoding alone")
		}
		s.query(t, "SELECT count(*) FROM headless").wantRows(`[[30000]]`)
	}
}

func TestNoRowIsDroppedOrAddedSilently(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ content, rows, notice string }{
		"closing total": {parcelsCSV + "Total,,,,-28840.85\n", parcelsRows, "line 5"},
		"footnote":      {parcelsCSV + "\nSource: the post book\n", parcelsRows, "the post book"},
		"units":         {parcelsHeader + ",,,,EUR\n" + parcelsBody, parcelsRows, "EUR"},
		"subtotal":      {"k,n\na,1\nSubtotal,1\nb,2\n", `[["a",1],["Subtotal",1],["b",2]]`, "filter them out"},
		"unnamed total": {"k,n\na,10\nb,20\nc,5\n,35\n", `[["a",10],["b",20],["c",5],[null,35]]`, "sum of all above"},
		"a film":        {"title,year\nAlien,1979\nTotal Recall,1990\n", `[["Alien",1979],["Total Recall",1990]]`, ""},
		"short row":     {"a,b,c\n1,2,3\n4,5\n6,7,8\n", `[[1,2,3],[4,5,null],[6,7,8]]`, "too few values"},
		"no header":     {"x,1\ny,2\n", `[["x",1],["y",2]]`, "no header"},
		"years":         {"land,2024,2025\nx,1,2\n", `[["x",1,2]]`, ""},
		"index column":  {",name\n0,x\n1,y\n", `[[0,"x"],[1,"y"]]`, ""},
		"only a header": {"a,b\n", `[]`, ""},
		"inches":        {"a,b\n5\" pipe,1\n\"x\",2\n", `[["5\" pipe",1],["x",2]]`, ""},
		"two tables":    {"a,b\nx,1\ny,2\n\nc,d\nz,3\n", `[["x",1],["y",2]]`, "t_table_2"},
		"only commas":   {"name\nSmith, Jo\nDoe, Al\n", `[["Smith, Jo"],["Doe, Al"]]`, ""},
		"only decimals": {"fee\n1,5\n2,75\n", `[["1.50"],["2.75"]]`, ""},
		"backslashes":   {`a,b,c` + "\n" + `1,"say \"hi\", then",x` + "\n", `[[1,"say \"hi\", then","x"]]`, ""},
		"a path":        {"a,b\n\"C:\\d\\\",1\n", `[["C:\\d\\",1]]`, ""},
		"plain tabs":    {"a\tb\n1\t\"Big\" Jo\n2\t\"Heroes\"\n3\t\"open\n", `[[1,"\"Big\" Jo"],[2,"\"Heroes\""],[3,"\"open"]]`, ""},
		"stray quotes":  {"a\tb\n1\t\"x\n2\ty\"\n", `[[1,"x\n2\ty"]]`, "several rows"},
		"row names":     {"mpg\tcyl\nx\t21\t6\ny\t22\t4\n", `[["x",21,6],["y",22,4]]`, "row names"},
		"comments":      {"# by Jo, Al, Bo\n# draft\na,b\n1,2\n", `[[1,2]]`, "comments"},
		"comment, text": {"# by Jo, Al\na,b\nx,y\n", `[["x","y"]]`, "comments"},
		"hash header":   {"# of legs,name\n4,cat\n2,hen\n", `[[4,"cat"],[2,"hen"]]`, ""},
		"below a limit": {"site,lead,zinc\nA,<0.5,ND\nB,1,2\nC,4,5\n", `[["A","<0.5","ND"],["B","1","2"],["C","4","5"]]`, `not "<0.5" in line 2`},
		"short rule":    {"id,name\n--,----\n1,Al\n", `[[1,"Al"]]`, ""},
		"lone NULL":     {"v\n1\n\"\"\n3\n", `[[1],[null],[3]]`, ""},
		"unnamed frame": {",0,1\n0,5,6\n1,7,8\n", `[[0,5,6],[1,7,8]]`, ""},
		"points beside": {"lat,lon\n45.125,0.5\n9,1\n", `[["45.125","0.5"],["9.000","1.0"]]`, ""},
		"both marks":    {"a;b;c\n45.125;0.5;1,5\n9;1;2\n", `[["45.125","0.5","1.5"],["9","1.0","2.0"]]`, "decimals or thousands"},
		"one column":    {"name\nAda\nSmith, Jo\nBo\n", `[["Ada"],["Smith, Jo"],["Bo"]]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, folderOf(t, map[string]string{"t.csv": c.content})).query(t, "FROM t").wantRows(c.rows)
			r.want(strings.Contains(r.Notice, c.notice) && (r.Notice == "") == (c.notice == ""), "a notice with %q", c.notice)
		})
	}
}

func TestJSONKeepsItsShapes(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"nested.jsonl": `{"id":"17","tags":["a","b"],"at":{"x":1},"s":"","big":{"n":123456789012345678901}}` + "\n" + `{"id":"18","tags":[],"s":null,"ID":true}`,
		"paged.json":   `{"next":"p2","items":[{"n":1},{"n":2}]}`,
		"scalars.json": `[1.5,null,2]`,
		"pairs.jsonl":  "[1,2]\n[3,4]\n",
		"pairs2.json":  "[1,2]\n[3,4]\n",
		"python.json":  `[{"x":NaN,"s":"\"NaN"},{"x":-Infinity},{"x":1.5}]`,
		"frame.json":   `{"name":{"0":"a","2":null},"n":{"0":1,"2":3}}`,
		"uneven.json":  `{"a":{"0":1,"1":2},"b":{"0":3}}`,
	}))
	s.query(t, "FROM pairs").wantRows(`[[[1,2]],[[3,4]]]`)
	s.query(t, "FROM pairs2").wantError("IOException", ".jsonl")
	s.query(t, "SELECT x::VARCHAR, s FROM python").wantRows(`[[null,"\"NaN"],["-inf",null],["1.5",null]]`)
	s.query(t, "SELECT index, name, n FROM frame").wantRows(`[[0,"a",1],[2,null,3]]`)
	s.query(t, `SELECT a."1", b."0" FROM uneven`).wantRows(`[[2,3]]`)
	s.query(t, `SELECT id, len(tags), "at".x - 2, s, big->>'n', ID_2 FROM nested`).wantRows(`[["17",2,-1,"","123456789012345678901",null],["18",0,null,null,null,true]]`)
	wantContains(t, s.query(t, "FROM paged").wantRows(`[[1],[2]]`).Notice, "next")
	s.query(t, "SELECT value FROM scalars").wantRows(`[["1.5"],[null],["2.0"]]`)
}

func TestAnySpellingGivesTheSameRows(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, nil)
	s, files := start(t, dir), 0
	property.Check(t, func(r *rapid.T) {
		marks := rapid.SampledFrom([][2]string{{"", "."}, {",", "."}, {".", ","}, {" ", ","}, {"\u00a0", ","}, {"'", "."}}).Draw(r, "marks")
		layout := rapid.SampledFrom([]string{time.DateOnly, "02.01.2006", "1/2/2006", "02/01/2006", "2 Jan 2006", "January 2, 2006"}).Draw(r, "layout")
		var content strings.Builder
		content.WriteString(rapid.SampledFrom([]string{"", "\ufeff", "A title\n\n"}).Draw(r, "opening"))
		writer := csv.NewWriter(&content)
		writer.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(r, "separator")
		records, want := [][]string{{"text", "amount", "day"}}, [][]string{}
		for i := range rapid.IntRange(1, 8).Draw(r, "rows") {
			text := "x" + rapid.StringOfN(rapid.RuneFrom([]rune("aé漢 ,;|\t\"'\n\\0")), 0, 8, -1).Draw(r, "text")
			thousands, cents := rapid.IntRange(1, 999).Draw(r, "thousands"), rapid.IntRange(0, 99_999).Draw(r, "cents")
			amount := func(group, mark string) string {
				return fmt.Sprintf("%d%s%03d%s%02d", thousands, group, cents/100, mark, cents%100)
			}
			day := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC) // the first settles the order
			if i > 0 {
				day = day.AddDate(0, 0, rapid.IntRange(-9000, 9000).Draw(r, "days"))
			}
			records = append(records, []string{text, amount(marks[0], marks[1]), day.Format(layout)})
			want = append(want, []string{text, amount("", "."), day.Format(time.DateOnly)})
		}
		must(t, writer.WriteAll(records))
		files++
		writeFile(t, filepath.Join(dir, fmt.Sprintf("t%d.csv", files)), content.String())
		if got := s.query(t, fmt.Sprint("FROM t", files)); toJSON(t, got.Rows) != toJSON(t, want) {
			r.Fatalf("%q gave %s, want %q", content.String(), got.text, want)
		}
	})
}
