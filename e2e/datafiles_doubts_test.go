package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func (r reply) noticeText() string { return fromJSON[struct{ Notice string }](r.t, r.text).Notice }

// advised runs the conversions that a query's notice offers for the column v.
func (c client) advised(t *testing.T, table string) (results []string) {
	t.Helper()
	notice := c.query(t, "SELECT v FROM "+table).wantSuccess().noticeText()
	for _, offer := range regexp.MustCompile(`with ((?:TRY_CAST|try_strptime)\(.*?\)(?: / 100|::[A-Z]+)?)(?:\.$|\. |, which|, or)`).FindAllStringSubmatch(notice, -1) {
		rows := c.query(t, "SELECT list("+offer[1]+")::VARCHAR FROM "+table).wantSuccess()
		results = append(results, fmt.Sprint(rows.scalar()))
	}
	return results
}

func TestAdviceInTheNoticeConvertsTheWholeColumn(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ values, want string }{
		"word":       {`100|TBD|900|"25,000"`, "[100, NULL, 900, 25000]"},
		"german":     {`"1.234,50 €"|offen|"7,25 €"`, "[1234.50, NULL, 7.25]"},
		"brackets":   {`"($1,200.00)"|pending|$3.50`, "[-1200.00, NULL, 3.50]"},
		"percents":   {`12.5%|"1,250%"|40%`, "[0.125, 12.5, 0.4]"},
		"marks":      {`"1,659"|"2,500"`, "[1659, 2500] [1.659, 2.500]"},
		"order":      {"03/04/2026|5/6/2026", "[2026-04-03, 2026-06-05] [2026-03-04, 2026-05-06]"},
		"clock":      {"03/04/2026 1:30 PM|05/06/2026 9:05 AM", "['2026-04-03 13:30:00', '2026-06-05 09:05:00'] ['2026-03-04 13:30:00', '2026-05-06 09:05:00']"},
		"short_year": {"31-Jan-26|5-Feb-26", "[2026-01-31, 2026-02-05]"},
		"iso":        {"2026-01-31|soon|2026-02-01", "[2026-01-31, NULL, 2026-02-01]"},
		// No one cast reads a sign on either side, so none is offered.
		"signs": {"12.5-|x|-3.5|4.5", ""},
	}
	files := map[string]string{}
	for name, c := range cases {
		files[name+"_file.csv"] = "id,v\nx," + strings.ReplaceAll(c.values, "|", "\nx,") + "\n"
	}
	s := start(t, folderOf(t, files))
	for name, c := range cases {
		table := name + "_file"
		if got := strings.Join(s.advised(t, table), " "); got != c.want {
			t.Errorf("%s: the advice gives %s, not %s: %s", name, got, c.want, s.query(t, "FROM "+table).text)
		}
		for _, sql := range []string{"FROM %s", "SELECT t.* FROM %s t", `SELECT max("V") FROM %s`, "SELECT max(COLUMNS(*)) FROM %s"} {
			wantContains(t, s.query(t, fmt.Sprintf(sql, table)).wantSuccess().noticeText(), table+".v: Kept as text")
		}
		wantAbsent(t, s.query(t, "SELECT min(id), count(*) * 2 FROM "+table).wantSuccess().text, "notice")
	}
}

func TestNumbersAsStatisticiansAndAccountantsWriteThem(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"dots.csv":       "country,v\nAruba,9.5\nChad,..\nPeru,100.25\n",
		"ledger.csv":     "account,v\nA,\"$1,200.00\"\nB,($350.00)\nC,$ -   \nD,$20.00\n",
		"thousands.csv":  "state,v\nAL,\"19,582\"\nAK,\"3,100\"\nAZ,980\n",
		"unsettled.csv":  "state,v\nAL,\"1,659\"\nAK,\"2,500\"\n",
		"semicolons.csv": "state;v\nAL;19,582\nAZ;980\n",
		"periods.csv":    "v,n\n2024.1,1\n2024.2,1\n2024.10,1\n2024.11,1\n",
		"clauses.csv":    "v,n\n3.1,1\n3.2,1\n3.10,1\n",
		"prices.csv":     "v,n\n3.1,1\n3.25,1\n4.50,1\n",
		"twice.json":     `[{"v":1,"v":2},{"v":null,"v":3}]`,
	}))
	for sql, rows := range map[string]string{
		"SELECT max(v) = 100.25, count(v) FROM dots":       "[[true,2]]",
		"SELECT sum(v)::VARCHAR, count(v) FROM ledger":     `[["870.00",4]]`,
		"SELECT count(DISTINCT v), count(*) FROM periods":  "[[4,4]]",
		"SELECT sum(v)::VARCHAR, count(*) * 2 FROM prices": `[["10.85",6]]`,
	} {
		wantAbsent(t, s.query(t, sql).wantRows(rows).text, "notice")
	}
	wantContains(t, s.query(t, "SELECT max(v) FROM thousands").wantRows("[[19582]]").noticeText(), `comma was taken to mark thousands, so "19,582" is 19582`)
	wantContains(t, s.query(t, "SELECT max(v) FROM semicolons").wantRows(`[["980"]]`).noticeText(), "decimals or thousands")
	wantContains(t, s.query(t, "SELECT v FROM unsettled").wantRows(`[["1,659"],["2,500"]]`).noticeText(), "decimals or thousands")
	wantContains(t, s.query(t, "SELECT count(DISTINCT v) FROM clauses").wantRows("[[2]]").noticeText(), "both 3.1 and 3.10")
	wantContains(t, s.query(t, "SELECT v FROM twice").wantRows("[[2],[3]]").noticeText(), `key twice, its last value was taken, as for "v" in record 1`)
}

// The files are large enough for several threads.
func TestASurpriseOnTheLastLineChangesTheTypeAndNoValue(t *testing.T) {
	t.Parallel()
	const rows = 150_000
	var csv, lines strings.Builder
	csv.WriteString("id,amount,day,code,remark\n")
	for i := range rows {
		fmt.Fprintf(&csv, "%d,%d,2/%d/2026,%d,\"a remark that is long enough, and quoted\"\n", i, i%7, 1+i%12, i)
		fmt.Fprintf(&lines, `{"id":%d,"who":{"age":%d,"tags":["a rather long tag"]}}`+"\n", i, i%7)
	}
	s := start(t, folderOf(t, map[string]string{
		"sales.csv":    csv.String() + "150000,0.125,2/28/2026,007,\n",
		"events.jsonl": lines.String() + `{"id":150000,"late":true,"who":{"age":0.125,"town":"Köln"}}`,
	}))
	s.query(t, "SELECT sum(amount)::VARCHAR, min(day), max(day), min(code), bool_and(id = rowid), count(remark) FROM sales").
		wantRows(`[["449994.125","2026-02-01","2026-02-28","0",true,150000]]`)
	s.query(t, "SELECT code FROM sales WHERE id = 150000").wantRows(`[["007"]]`)
	s.query(t, "SELECT sum(who.age), max(who.town), count(late), count(who.tags[1]), bool_and(id = rowid) FROM events").
		wantRows(`[[449994.125,"Köln",1,150000,true]]`)
}

func TestSQLCannotReadAnImportsFeed(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{"a.csv": "n\n1\n"}))
	for _, key := range []string{"1", "NULL", "(SELECT 1)"} {
		r := s.query(t, "FROM duckgate_feed("+key+")")
		r.want(r.field("success") == "false", "a refusal")
	}
	s.query(t, "FROM a").wantRows("[[1]]")
}

func TestEachOfThousandsOfColumnsGetsItsAdvice(t *testing.T) {
	t.Parallel()
	var header strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&header, "c%d,", i)
	}
	// No format reads the first column, which must not spoil the advice for the others.
	row := "5 Jan 26 1:30 AM UTC," + strings.Repeat("03/04/2026,", 4000) + "05/06/2026\n"
	s := start(t, "--query-timeout", "20s", folderOf(t, map[string]string{"wide.csv": "odd," + header.String() + "v\n" + row}))
	if got := strings.Join(s.advised(t, "wide"), " "); got != "[2026-06-05] [2026-05-06]" {
		t.Errorf("the advice gives %s", got)
	}
}

func TestThousandsBesideAVeryLongNumberStayText(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{"t.csv": "id,v\nx,\"100,000\"\ny,12345678901234567890\n"}))
	s.query(t, "SELECT v FROM t").wantRows(`[["100,000"],["12345678901234567890"]]`)
}
