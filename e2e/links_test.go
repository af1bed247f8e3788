package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestViewsAndExportsFollowARepointedLink(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	current := filepath.Join(root, "current")
	for _, name := range []string{"a", "b"} {
		must(t, os.Rename(newProject(t, root, name), filepath.Join(root, name, "wh.duckdb")))
	}
	for _, mode := range sandboxModes {
		repoint(t, current, filepath.Join(root, "a"))
		s := start(t, "--sandbox", mode, "--export-dir", root, filepath.Join(current, "wh.duckdb"), current)
		s.query(t, "FROM v").wantRows(`[["a"]]`)
		repoint(t, current, filepath.Join(root, "b"))
		for _, output := range []string{"b/s.csv", "b/s.json"} {
			s.call(t, "export", object{"query": "SELECT 1", "output": output, "overwrite": true}).wantError("PermissionError")
			s.query(t, "COPY (SELECT 1) TO "+literal(output)).wantError("PermissionError")
		}
		s.query(t, "FROM v").wantRows(`[["b"]]`)
	}
}
