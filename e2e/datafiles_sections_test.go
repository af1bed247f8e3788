package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestEachTableOfAFileIsServed(t *testing.T) {
	t.Parallel()
	long := "# Visits\nday,visits\n" + strings.Repeat("1,2\n", 150)
	files := map[string]string{
		"report.csv":  long + "\n# Top pages\npage,views,exits\n/a,7,3\n\n# Goals\ngoal,hits\n",
		"trips.csv":   "who,since,,\nIda,2026-01-05,,\n\nwho,town,by,fee\nIda,Moss,bus,4\n",
		"tills.csv":   "North\nitem,n\npen,1\nTotal,1\n\nSouth\nitem,n\nink,2\n",
		"joined.csv":  "a,b\n1,2\nc,d,e\n3,4,5\n6,7,8\n",
		"contact.csv": "who,town,land\nIda,Moss,NO\n\nfirm,street,town,land\nKai,Bru,Oslo,NO\n",
		"book.xlsx": bookOf(t, func(book *excelize.File) {
			putRows(t, book, "Sheet1", 2, 1, []any{"item", "n"}, []any{"pen", 1}, nil, []any{"Staff"}, []any{"who", "age"}, []any{"Ida", 30})
		}),
	}
	dir := folderOf(t, files)
	s := start(t, dir)
	s.query(t, "FROM report_top_pages").wantRows(`[["/a",7,3]]`).wantField("notice", "")
	wantContains(t, s.query(t, "SELECT sum(visits)::INT FROM report").wantRows(`[[300]]`).Notice, "report_top_pages (lines 154 to 156)", "report_goals")
	s.query(t, "FROM report_goals").wantRows(`[]`).wantField("columns", `["goal","hits"]`)
	s.query(t, "FROM trips, trips_table_1").wantRows(`[["Ida","Moss","bus",4,"Ida","2026-01-05"]]`)
	s.query(t, "FROM tills UNION ALL FROM tills_south").wantRows(`[["pen",1],["ink",2]]`)
	s.query(t, "FROM joined_table_1").wantRows(`[[1,2]]`)
	s.query(t, "FROM book_staff, book").wantRows(`[["Ida",30,"pen",1]]`)
	s.query(t, "FROM contact_nothing").wantError("CatalogException", "contact_nothing")
	const others = "book book_staff contact contact_table_1 joined joined_table_1 "
	start(t, dir).wantTables(t, others+"report report_goals report_top_pages tills tills_south trips trips_table_1")

	writeFile(t, filepath.Join(dir, "report.csv"), long+"\n# Top pages\npage,views,exits\n/b,10,1\n")
	writeFile(t, filepath.Join(dir, "tills_south.csv"), "n\n9\n")
	s.query(t, "FROM report_top_pages, tills_south, tills_south_section").wantRows(`[["/b",10,1,9,"ink",2]]`)
	s.wantTables(t, others+"report report_top_pages tills tills_south tills_south_section trips trips_table_1")
}

func TestASectionIsNotTakenForALaterSourcesTable(t *testing.T) {
	t.Parallel()
	first := folderOf(t, map[string]string{"fees.csv": "a,b\n1,2\n\nLate\nc,d\n3,4\n"})
	later := writeFile(t, filepath.Join(tempDir(t), "fees_late.csv"), "n\n9\n")
	s := start(t, first, later)
	s.query(t, "FROM fees_late.main.fees_late").wantRows(`[[9]]`)
	s.query(t, "FROM fees").wantRows(`[[1,2]]`)
	s.query(t, "FROM fees_late").wantRows(`[[3,4]]`)
}

func TestGapsDoNotSplitATable(t *testing.T) {
	t.Parallel()
	const two, both = "who,fee\nIda,1\nOla,2\n\n", `[["Ida",1],["Ola",2]`
	checkLayouts(t, map[string]layoutCase{
		"groups":       {two + "Liv,3\nKai,4\n", "who|fee", both + `,["Liv",3],["Kai",4]]`, ""},
		"header_again": {two + "who,fee\nLiv,3\n", "who|fee", both + `,["Liv",3]]`, ""},
		"a_word":       {two + "Liv,unknown\nKai,4\n", "who|fee", `[["Ida","1"],["Ola","2"],["Liv","unknown"],["Kai","4"]]`, "mixed in"},
		"texts":        {"a,b,c\nd,e,f\n\ng,h,i\nj,k,l\n", "a|b|c", `[["d","e","f"],["g","h","i"],["j","k","l"]]`, ""},
		"wide_keys":    {"Part A:,x,y\nPart B:,x,z\n\nwho,town\nIda,Moss\nOla,Oslo\n", "who|town", `[["Ida","Moss"],["Ola","Oslo"]]`, "above the table"},
		"keys_above":   {"Owner:,Ida\nSince:,2026-01-05\n\nwho,fee,n\nOla,2,3\n", "who|fee|n", `[["Ola",2,3]]`, ""},
	})
	var many strings.Builder
	for i := range 201 {
		fmt.Fprintf(&many, "a%[1]d,b%[1]d\n1,2\n\n", i)
	}
	start(t, folderOf(t, map[string]string{"many.csv": many.String()})).query(t, "FROM many").wantError("IOException", "more than 200 tables")
}
