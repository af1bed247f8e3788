package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestFilesOfAStackSettleEachOthersDates(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"sales_2025_11.csv": "day,amount\n28/11/2025,100\n",
		"sales_2025_12.csv": "day,amount\n05/12/2025,50\n",
	})
	s := start(t, dir)
	quarter := s.query(t, "SELECT sum(amount)::INTEGER FROM (FROM sales_2025_11 UNION ALL FROM sales_2025_12) WHERE day BETWEEN '2025-10-01' AND '2025-12-31'")
	wantContains(t, quarter.wantRows(`[[150]]`).noticeText(), `"05/12/2025" was read as 2025-12-05`, "sales_2025_11.csv")
	all := s.query(t, "FROM sales_all").wantRows(`[["2025-11-28",100,"sales_2025_11.csv"],["2025-12-05",50,"sales_2025_12.csv"]]`)
	wantContains(t, all.noticeText(), "It holds 2 files", "2025-12-05")
	wantAbsent(t, s.query(t, "FROM sales_2025_11").wantSuccess().text, "notice")

	// Once the files disagree, nothing is settled, and no one conversion is offered.
	writeFile(t, filepath.Join(dir, "sales_2025_10.csv"), "day,amount\n10/28/2025,1\n")
	wantContains(t, s.query(t, "SELECT day FROM sales_2025_12").wantRows(`[["05/12/2025"]]`).noticeText(), "day or the month first")
	disputed := s.query(t, "SELECT day FROM sales_all").wantRows(`[["10/28/2025"],["28/11/2025"],["05/12/2025"]]`).noticeText()
	wantContains(t, disputed, "It holds 3 files", "In sales_2025_12.csv: Kept as text")
	wantAbsent(t, disputed, "Convert")
	s.call(t, "reread", object{"table": "sales_2025_12", "date_order": "dmy"}).wantSuccess()
	s.query(t, "SELECT day FROM sales_all").wantRows(`[["2025-10-28"],["2025-11-28"],["2025-12-05"]]`)
}

func TestAStackFollowsItsFiles(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"day_2.csv": "d\n05/12/2025\n"})
	s := start(t, dir)
	s.query(t, "FROM day_2").wantRows(`[["05/12/2025"]]`)
	first := writeFile(t, filepath.Join(dir, "day_1.csv"), "d\n28/11/2025\n")
	s.query(t, "FROM day_2").wantRows(`[["2025-12-05"]]`)
	writeFile(t, first, "d\n11/28/2025\n")
	s.query(t, "FROM day_2").wantRows(`[["2025-05-12"]]`)
	s.query(t, "SELECT d FROM day_all").wantRows(`[["2025-11-28"],["2025-05-12"]]`)
	must(t, os.Remove(first))
	s.query(t, "FROM day_2").wantRows(`[["05/12/2025"]]`)
	s.query(t, "FROM day_all").wantError("CatalogException", "day_all")
}

func TestWhichFilesMakeAStack(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a/sales_2025_13.csv": "other\n1\n", "a/sales_2025_14.csv": "", "f/t1.csv": "a\n1\n", "f/t2.csv": "b\n1\n"}
	for _, name := range []string{
		"a/sales_2025_11", "a/sales_2025_12", "a/sales_2025_12 (1)", "a/sales_2025", "a/sales_2025_12_fixed", "a/sales_2025_12 - Copy", "a/orders",
		"b/2025-01", "b/2025-02", "c/Report Jan 2025", "c/Report February 2025", "c/report_all",
		"d/sales (1)", "d/sales (2)", "d/plan_v1", "d/plan_v2", "d/list", "d/list 2", "d/list 3",
		"e/sales1", "e/sales2", "e/orders1", "e/orders2", "g/log_202501", "g/log_20250101", "g/log_20250102", "q1", "q2",
	} {
		files[name+".csv"] = "n\n1\n"
	}
	dir := folderOf(t, files)
	s := start(t, dir)
	for table, want := range map[string]string{
		"a_sales_all": "a/sales_2025_11.csv a/sales_2025_12.csv", "b_all": "b/2025-01.csv b/2025-02.csv",
		"c_report_all_stack": "c/Report Jan 2025.csv c/Report February 2025.csv", "e_sales_all": "e/sales1.csv e/sales2.csv",
		"g_log_all": "g/log_20250101.csv g/log_20250102.csv", `"` + filepath.Base(dir) + `_all"`: "q1.csv q2.csv",
	} {
		s.query(t, "SELECT string_agg(source_file, ' ') FROM "+table).wantRows(`[["` + want + `"]]`)
	}
	s.query(t, "FROM c_report_all").wantRows(`[[1]]`)
	notice := s.query(t, "FROM a_sales_all").noticeText()
	wantContains(t, notice, "It holds 2 files", "a/sales_2025_13.csv (other columns)", "a/sales_2025_14.csv (", "12 (1).csv", "a/sales_2025.csv", "_fixed.csv", "Copy.csv")
	wantAbsent(t, notice, "orders")
	s.query(t, "FROM f_all").wantError("IOException", "no two of the files have the same columns")
	listed := s.call(t, "list_tables", object{}).text
	for _, name := range []string{"d_sales_all", "d_plan_all", "d_list_all", "d_all", "f_all"} {
		wantAbsent(t, listed, `"`+name+`"`)
	}
}

func TestAStacksColumnHoldsEveryValueOfEveryFile(t *testing.T) {
	t.Parallel()
	late := strings.Repeat("1,a\n", 6000)
	s := start(t, folderOf(t, map[string]string{
		"wide_1.csv": "n,D,zip,gap\n1,2025-01-31,12345,\n", "wide_2.csv": "zip;d;gap;N\n00501;31.01.2025 10:00;7;1.234,567\n",
		"late_1.csv": "n,t\n" + late, "late_2.csv": "n,t\n" + late + "0.5,b\n",
		"word_1.csv": "n\n\"1,000.50\"\n", "word_2.csv": "n\n2\n3\npending\n",
		"money_1.csv": "n\n$1\n", "money_2.csv": "n\n€2\n",
		"kind_1.csv": "v\n1\n", "kind_2.csv": "v\ntrue\n",
		"sum_1.csv": "source_file,n\na,1\nb,2\nTotal,3\n", "sum_2.csv": "source_file,n\na,10\nb,20\nc,30\nd,60\n",
		"bad_1.csv": "a,b\n1,2\n", "bad_2.csv": "a,b\n1,2\n3,4\n5,6,7\n8,9\n",
		"ev_1.jsonl": `{"o":{"a":1}}`, "ev_2.jsonl": `{"o":{"b":"x"}}`,
		"key_1.jsonl": `{"k":1}`, "key_2.jsonl": strings.Repeat(`{"k":1}`+"\n", 40000) + `{"k":1,"late":2}` + "\n",
	}))
	for sql, rows := range map[string]string{
		"SELECT n, d, zip, gap FROM wide_all":                    `[["1.000","2025-01-31 00:00:00","12345",null],["1234.567","2025-01-31 10:00:00","00501",7]]`,
		"SELECT sum(n), count(*) FROM late_all":                  `[["12000.5",12001]]`,
		"SELECT n FROM word_all":                                 `[["1,000.50"],["2"],["3"],["pending"]]`,
		"SELECT o.a, o.b FROM ev_all":                            `[[1,null],[null,"x"]]`,
		"SELECT count(*), sum(late)::INTEGER FROM key_all":       `[[40002,2]]`,
		"SELECT source_file, source_file_2 FROM sum_all LIMIT 1": `[["a","sum_1.csv"]]`,
	} {
		s.query(t, sql).wantRows(rows)
	}
	wantContains(t, s.query(t, "SELECT n FROM word_all").noticeText(), "In word_2.csv", "pending", "Convert with TRY_CAST(translate(n")
	wantContains(t, s.query(t, "SELECT n FROM money_all").wantRows(`[["$1"],["€2"]]`).noticeText(), "Kept as text")
	wantContains(t, s.query(t, "SELECT v FROM kind_all").wantRows(`[["1"],["true"]]`).noticeText(), "Kept as text")
	wantContains(t, s.query(t, "SELECT count(*) FROM sum_all").wantRows(`[[6]]`).noticeText(), "In sum_1.csv", "Total", "In sum_2.csv: The last row looks like a total")
	s.query(t, "FROM bad_all").wantError("IOException", "bad_2.csv", "line 4")
}

func TestParquetFilesStack(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"trips/green_2025-01.parquet": parquetOf(t, "SELECT 1::INTEGER AS n, 'a' AS filename"),
		"trips/green_2025-02.parquet": parquetOf(t, "SELECT 'b' AS filename, 2.5::DOUBLE AS N"),
		"trips/green_2025-03.parquet": parquetOf(t, "SELECT 1 AS other"),
		"kinds_1.parquet":             parquetOf(t, "SELECT 10 AS a, true AS b"), "kinds_2.parquet": parquetOf(t, "SELECT '9' AS a, 2 AS b"),
	}))
	all := s.query(t, "FROM trips_green_all").wantRows(`[[1,"a","trips/green_2025-01.parquet"],[2.5,"b","trips/green_2025-02.parquet"]]`)
	wantContains(t, all.noticeText(), "It holds 2 files", "green_2025-03.parquet (other columns)")
	wantContains(t, s.query(t, "SELECT max(a), max(b) FROM kinds_all").noticeText(), "as INTEGER, and those values became VARCHAR", "as BOOLEAN")
}

func TestAListingShowsAStackInPlaceOfALongRun(t *testing.T) {
	t.Parallel()
	files := map[string]string{"sales_13.csv": "other\n1\n"}
	for month := 1; month <= 12; month++ {
		files[fmt.Sprintf("sales_%02d.csv", month)] = fmt.Sprintf("amount\n%d\n", month)
		files[fmt.Sprintf("t%d.csv", month)] = fmt.Sprintf("c%d\n1\n", month)
	}
	s := start(t, folderOf(t, files))
	listed := s.call(t, "list_tables", object{}).wantField("tableCount", "14")
	wantContains(t, listed.text, `"sales_all"`, `"sales_13"`, `"t7"`, "12 files are listed only through", "sales_01")
	wantContains(t, s.call(t, "search_catalog", object{}).text, `"sales_all":12,`)
	wantContains(t, s.call(t, "search_catalog", object{"query": "amount"}).wantField("matchCount", "1").text, "sales_all")
	wantContains(t, s.call(t, "search_catalog", object{"query": "sales_07"}).text, `"sales_07"`)
	s.query(t, "FROM sales_07").wantRows(`[[7]]`)
}

func TestAnExportJoinsNoStackAndTakesNoSectionsName(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"sales_1.csv": "n\n1\n", "sales_2.csv": "n\n2\n", "out_1.csv": "a\n1\n", "out_2.csv": "b\n1\n",
		"report.csv": "Visits\nday,visits\nMon,1\nTue,2\n\nPages\npage,views\n/,3\n/a,4\n",
	})
	s := start(t, dir, "--export-dir", dir)
	export := func(output string) reply {
		return s.call(t, "export", object{"query": "SELECT 9 AS n", "output": output})
	}
	export("sales_3.csv").wantError("PermissionError", "sales_all")
	export("report_pages.csv").wantError("PermissionError", "report_pages")
	export("out_3.csv").wantSuccess()
	export("report_other.csv").wantSuccess()
}

func TestAStackHasTheValuesOfOneFileWithAllItsRows(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(13, 1))
	spellings := [][]string{
		{"1", "20", "-3", "", "NA"}, {"1.5", "22.25", "7", "0.125"}, {"2026-01-31", "2026-02-01 10:00:00", ""},
		{"28/11/2025", "05/12/2025", "01/02/2026"}, {"007", "12", "x"}, {"true", "FALSE", ""}, {"1e3", "2.5", "123456789012"},
	}
	const stacks = 25
	files := map[string]string{}
	for stack := range stacks {
		a, b := spellings[random.IntN(len(spellings))], spellings[random.IntN(len(spellings))]
		whole := "id,a,b\n"
		for part := range 2 + random.IntN(3) {
			rows := ""
			for row := range 1 + random.IntN(3) {
				rows += fmt.Sprintf("r%d%d,%s,%s\n", part, row, a[random.IntN(len(a))], b[random.IntN(len(b))])
			}
			files[fmt.Sprintf("s%d/p_%d.csv", stack, part)], whole = "id,a,b\n"+rows, whole+rows
		}
		files[fmt.Sprintf("s%d/whole.csv", stack)] = whole
	}
	s := start(t, folderOf(t, files))
	for stack := range stacks {
		whole := s.query(t, fmt.Sprintf("FROM s%d_whole", stack)).wantSuccess()
		s.query(t, fmt.Sprintf("SELECT id, a, b FROM s%d_p_all", stack)).wantRows(whole.field("rows")).wantField("columnTypes", whole.field("columnTypes"))
	}
}

func TestAStackSaysAllThatItsFilesWould(t *testing.T) {
	t.Parallel()
	late := strings.Repeat(`{"rowid":1}`+"\n", 30000) + `{"rowid":1,"late":1}` + "\n"
	six := "rowid,n\n0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n"
	files := map[string]string{
		"big_1.csv": "k,n\na,1\n", "big_2.csv": "k,n\n" + strings.Repeat("a,1\n", 100000) + "Subtotal,100000\na,1\n",
		"sum_5.csv": "k,n\na,10\nb,20\nc,39\nAcme Group,69\n", "keys_1.jsonl": late, "keys_2.jsonl": late, "ids_1.csv": six, "ids_2.csv": six,
		"ev_1.json": `[{"a":1}]`, "ev_2.json": `[{"a":2}]`, "ev_3.json": "[]", "ev_4.json": "[]",
		"m_1.csv": "k,n\na,1\n", "m_2.csv": "k,n\na,2\n", "m_3.csv": "No data for this period\n", "m_4.csv": "No data for this period\n",
		"tx_2025-01-01_2025-01-31.csv": "n\n1\n", "tx_2025-01-15_2025-02-28.csv": "n\n1\n",
		"m_5a.csv": "k,n\na,3\n", "final_m_6.csv": "k,n\na,4\n", "own_1.csv": "k,n,p\na,2.5,1.5\n", "own_2.csv": "k;n;p\na;1.500;3,75\n",
	}
	for month := 1; month <= 4; month++ {
		files[fmt.Sprintf("sum_%d.csv", month)] = fmt.Sprintf("k,n\na,%d\nb,1\nTotal,%d\n", month, month+1)
	}
	for name, sheets := range map[string][]string{"Jan": {"North", "South"}, "Feb": {"North"}, "Mar": {"North", "South"}} {
		files["Report "+name+".xlsx"] = bookOf(t, func(book *excelize.File) {
			for _, sheet := range sheets {
				_, err := book.NewSheet(sheet)
				must(t, err)
				putRows(t, book, sheet, 1, 1, []any{"k", "n"}, []any{"a", 1})
			}
		})
	}
	s := start(t, folderOf(t, files))
	for table, want := range map[string][]string{
		"big_all": {"[[100003]]", "Subtotal"}, "sum_all": {"[[12]]", "In sum_1.csv", "Likewise in sum_2.csv", "In sum_5.csv: The last row looks like a total"},
		"tx_all": {"[[2]]", "overlap"}, "keys_all": {"[[60002]]"}, "ids_all": {"[[12]]"}, "ev_all": {"[[2]]", "ev_3.json (it is empty)"},
		"m_all": {"[[2]]", "m_3.csv (other columns)", "m_5a.csv", "final_m_6.csv"}, "report_north_all": {"[[2]]", "Left out: Report Feb.xlsx"},
	} {
		wantContains(t, s.query(t, "SELECT count(*) FROM "+table).wantRows(want[0]).noticeText(), want[1:]...)
	}
	s.query(t, "SELECT n FROM own_2").wantRows(`[["1.500"]]`)
}
