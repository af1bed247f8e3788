package e2e

import (
	"regexp"
	"testing"
)

func TestTextFormats(t *testing.T) {
	t.Parallel()
	s := start(t)
	const sql = `SELECT NULL AS n, '' AS e, 'NULL' AS w, e'a|"b",\nc' AS "x|y", [1, 2] AS l, 9007199254740993 AS n`
	for format, want := range map[string]string{
		"jsonl":    `{"n":null,"e":"","w":"NULL","x|y":"a|\"b\",\nc","l":[1,2],"n_1":"9007199254740993"}` + "\n",
		"csv":      "n,e,w,x|y,l,n\n" + `,"",NULL,"a|""b"",` + "\n" + `c","[1,2]",9007199254740993` + "\n",
		"markdown": `|n|e|w|x\|y|l|n|` + "\n|---|---|---|---|---|---|\n" + `|*NULL*||NULL|a\|"b",&#10;c|[1,2]|9007199254740993|` + "\n",
	} {
		text, _ := s.callText(t, "execute_query", object{"sql": sql, "format": format})
		wantText(t, text, want)
		s.call(t, "execute_query", object{"sql": "FROM missing", "format": format}).wantError("CatalogException")
	}
	s.call(t, "execute_query", object{"sql": sql, "format": "xml"}).wantError("ValueError", "markdown")
}

func TestEachFormatStatesACutAndPagesOn(t *testing.T) {
	t.Parallel()
	s := start(t)
	cursor := regexp.MustCompile(`cursor"?: ?"?(\w+\.\d+)`)
	for format, lastPage := range map[string]string{
		"jsonl": "{\"n\":2}\n{\"totalRows\":3}\n", "csv": "n\n2\n# totalRows: 3\n", "markdown": "|n|\n|---|\n|2|\n\ntotalRows: 3\n",
	} {
		text, _ := s.callText(t, "execute_query", object{"sql": "SELECT range AS n FROM range(3)", "format": format, "limit": 2})
		wantContains(t, text, "truncated", "totalRows")
		found := cursor.FindStringSubmatch(text)
		if found == nil {
			t.Fatalf("no cursor in: %s", text)
		}
		text, _ = s.callText(t, "fetch_more", object{"cursor": found[1]})
		wantText(t, text, lastPage)
	}
}
