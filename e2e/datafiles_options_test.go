package e2e

import (
	"path/filepath"
	"testing"
)

func TestTheConfigSettlesWhatAFileLeavesOpen(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"bank/May.CSV": "Konto 7:a:b\n1:2:3\nMiasto:Kwota:Dzie\xf1\n\xa3\xf3d\x9f:1,250:03/04/2026\n",
		"other.csv":    "day\n03/04/2026\n",
		"us.csv":       "day,amount\n03.04.2026,\"1,250\"\n",
		"short.csv":    "day,n\n26/01/31,1\n70/02/01,2\n",
		"bare.csv":     "Ada,London\nBo,Oslo\n",
		"typed.csv":    "period,n,code\n3.1,1,007\n3.10,2,010\n",
		"rounded.csv":  "n\n1\n1.5\n",
		"kanji.csv":    "\x93\x73\x8e\x73\n\x93\x8c\x8b\x9e\n",
		"latin.csv":    "city\nK\xf6ln\n",
		"blank.csv":    "a\n\nb\n",
	})
	config := writeFile(t, filepath.Join(tempDir(t), "c.yaml"), `files:
  - {match: "bank/*.csv", encoding: windows-1250, separator: ":", header_row: 3, date_order: mdy, decimal_mark: ","}
  - {match: "bank/may.csv", date_order: dmy}
  - {match: us.csv, date_order: mdy, decimal_mark: "."}
  - {match: short.csv, date_order: ymd}
  - {match: bare.csv, header_row: 0}
  - {match: typed.csv, types: {Period: VARCHAR, n: SMALLINT, code: INTEGER}}
  - {match: rounded.csv, types: {n: BIGINT}}
  - {match: kanji.csv, encoding: shift_jis}
  - {match: latin.csv, encoding: utf-8}
  - {match: blank.csv, header_row: 2}
`)
	s := start(t, "--config", config, dir)
	for sql, rows := range map[string]string{
		`SELECT Miasto, Kwota, "Dzień" FROM bank_may`: `[["Łódź","1.250","2026-04-03"]]`,
		"FROM us":              `[["2026-03-04",1250]]`,
		"FROM bare":            `[["Ada","London"],["Bo","Oslo"]]`,
		"SELECT 都市 FROM kanji": `[["東京"]]`,
		"SELECT period, typeof(n), code FROM typed": `[["3.1","SMALLINT",7],["3.10","SMALLINT",10]]`,
	} {
		wantAbsent(t, s.query(t, sql).wantRows(rows).text, "notice")
	}
	wantContains(t, s.query(t, "SELECT day FROM short").wantRows(`[["2026-01-31"],["1970-02-01"]]`).noticeText(), "1969 to 2068")
	s.query(t, "FROM other").wantRows(`[["03/04/2026"]]`)
	s.query(t, "FROM rounded").wantError("IOException", "cannot be BIGINT", "1.5")
	s.query(t, "FROM latin").wantError("IOException", "not UTF-8")
	s.query(t, "FROM blank").wantError("IOException", "line 2, which is empty")
}

func TestATypeInTheConfigDoesNotGuessAtASpelling(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"years.csv":   "d\n03/04/26\n05/06/26\n",
		"marks.csv":   "n\n12.000\n3.000\n",
		"settled.csv": "d;n\n03/04/26;12.000\n",
		"periods.csv": "p\n3.1\n3.10\n",
	})
	config := writeFile(t, filepath.Join(tempDir(t), "c.yaml"), `files:
  - {match: "*", types: {d: DATE, n: BIGINT, p: "VARCHAR(10)"}}
  - {match: settled.csv, date_order: dmy, decimal_mark: ","}
`)
	s := start(t, "--config", config, dir)
	s.query(t, "FROM years").wantError("IOException", "date_order", "two-digit year")
	s.query(t, "FROM marks").wantError("IOException", "decimal_mark", "12.000")
	s.query(t, "FROM settled").wantRows(`[["2026-04-03",12000]]`)
	s.query(t, "FROM periods").wantRows(`[["3.1"],["3.10"]]`)
}
