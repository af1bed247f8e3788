package e2e

import (
	"path/filepath"
	"testing"
)

const textRules = `files:
  - {match: "*", decimal_mark: "."}
  - {match: "bank/*", date_order: dmy}
  - {match: "bank/*.TXT", separator: ":"}
  - {match: "*.psv*"}
  - {match: b.tab.gz}
`

func textFiles(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{
		"bank/may.txt": "n:s\n1:x\n", "b.tab.gz": gzipped(t, "n\ts\n2\ty\n"), "c.psv": "n|s\n3|z\n", "d.psv.gz": gzipped(t, "n|s\n4|w\n"),
		"README.txt": "Hello\n", "notes.txt": canary, "bank/other.tab": "n\n5\n", "bank/deep/er.txt": "n\n6\n",
	}
}

func wantTextTables(t *testing.T, s *server) {
	t.Helper()
	s.query(t, "FROM bank_may, b, c, d").wantRows(`[[1,"x",2,"y",3,"z",4,"w"]]`)
	s.wantTables(t, "b bank_may c d")
	wantContains(t, s.call(t, "list_tables", nil).field("notice"), "(bank/deep/er.txt, bank/other.tab and 1 more)", "under files in the config")
}

func TestARuleThatSpellsItsEndingServesATextFile(t *testing.T) {
	t.Parallel()
	dir, config := folderOf(t, textFiles(t)), writeFile(t, filepath.Join(tempDir(t), "c.yaml"), textRules)
	for _, mode := range sandboxModes {
		s := start(t, "--sandbox", mode, "--config", config, dir)
		wantTextTables(t, s)
		s.query(t, "FROM read_text("+literal(filepath.Join(dir, "notes.txt"))+")").wantError("PermissionError")
	}

	r := fakeRemote(t)
	for name, content := range textFiles(t) {
		r.put(t, "p/"+name, content)
	}
	wantTextTables(t, r.start(t, "--config", config, r.URL("p/")))
}

func TestATextFileThatARuleWouldServeIsGuardedAsADataFile(t *testing.T) {
	t.Parallel()
	dir, config := folderOf(t, map[string]string{"sales.csv": "n\n1\n"}), writeFile(t, filepath.Join(tempDir(t), "c.yaml"), `files: [{match: "*.txt"}]`)
	result := run(t, "--config", config, "--audit-log", filepath.Join(dir, "log.txt"), dir)
	result.wantCode(t, 2)
	wantContains(t, result.stderr, "served as a data file")

	s := start(t, "--config", config, "--export-dir", dir, dir)
	s.query(t, "COPY (SELECT 2 AS n) TO 'sales.txt' (FORMAT csv)").wantError("PermissionError", "would change the served table sales")
}
