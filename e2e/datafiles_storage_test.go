package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// numbered repeats a line, whose %[1]d is its number.
func numbered(count int, line string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, line, i)
	}
	return text.String()
}

const isCompressed = "SELECT bool_or(persistent) FROM pragma_storage_info('sales')"

func TestALargeFileIsCompressedBetweenCalls(t *testing.T) {
	t.Parallel()
	const facts = "SELECT count(*), sum(id), count_if(id = rowid), max(who) FROM sales"
	content := "id,who\n" + numbered(200_000, "%[1]d,the customer numbered %[1]d\n")
	dir := folderOf(t, map[string]string{"sales.csv": content, "other.csv": "n\n1\n"})
	s := start(t, dir)
	s.query(t, "FROM sales, other LIMIT 1; "+isCompressed).wantRows(`[[false]]`)
	s.query(t, facts).wantRows(`[[200000,19999900000,200000,"the customer numbered 99999"]]`)

	writeFile(t, filepath.Join(dir, "sales.csv"), content+"200000,zoe\n")
	s.query(t, "SHOW TABLES; "+facts).wantSuccess()
	pause := 250 * time.Millisecond
	eventually(t, "the table is compressed", func() bool {
		pause *= 2
		time.Sleep(pause)
		return s.query(t, isCompressed).scalar() == true
	})
	s.query(t, facts).wantRows(`[[200001,20000100000,200001,"zoe"]]`)
	s.query(t, "SHOW TABLES").wantRows(`[["other"],["sales"]]`)

	s = start(t, "--read-write", dir)
	s.query(t, isCompressed).wantRows(`[[false]]`)
	s.query(t, "CHECKPOINT").wantSuccess()
	s.query(t, facts).wantRows(`[[200001,20000100000,200001,"zoe"]]`)
}

func TestRowsFarLargerThanTheirFileAreCompressedAtOnce(t *testing.T) {
	t.Parallel()
	first := "{" + numbered(40, `"k%[1]d":1,`) + `"id":-1}` + "\n"
	s := start(t, "--memory-limit", "256MB", folderOf(t, map[string]string{"sales.jsonl": first + numbered(330_000, `{"id":%[1]d}`+"\n")}))
	s.query(t, isCompressed).wantRows(`[[true]]`)
	s.query(t, "SELECT count(*), count(k7), max(id) FROM sales").wantRows(`[[330001,1,329999]]`)
}

func TestALargeFileWithAClosingTotalLeavesItOut(t *testing.T) {
	t.Parallel()
	content := "item,units\n" + numbered(40_000, "item %[1]d,2\n") + "Total,80000\n\nSource: the shop's own books.\n"
	r := start(t, folderOf(t, map[string]string{"sales.csv": content})).query(t, "SELECT count(*), sum(units) FROM sales")
	wantContains(t, r.wantRows(`[[40000,80000]]`).text, "line 40002", "line 40004")
}
