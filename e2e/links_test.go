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

func TestASwitchFollowsItsLinkWithinTheAllowedFolders(t *testing.T) {
	t.Parallel()
	root, outside := tempDir(t), edition{"t.csv": "v\n3\n"}.inNewFolder(t)
	edition{"a/t.csv": "v\n1\n", "b/t.csv": "v\n2\n"}.overwrite(t, root)
	current := filepath.Join(root, "current")
	repoint(t, current, filepath.Join(root, "a"))
	s := start(t, "--allow-switch-databases", "--allow-dir", root, "--export-dir", root)
	s.switchTo(t, current).wantSuccess()
	s.query(t, "FROM t").wantRows(`[[1]]`)
	repoint(t, current, filepath.Join(root, "b"))
	s.query(t, "FROM t").wantRows(`[[2]]`)
	s.call(t, "export", object{"query": "SELECT 1", "output": "b/t.csv", "overwrite": true}).wantError("PermissionError")
	repoint(t, current, outside)
	s.query(t, "FROM t").wantError("PermissionError", "outside the allowed folders")
	s.query(t, "FROM "+literal(filepath.Join(outside, "t.csv"))).wantError("PermissionError")
	repoint(t, current, filepath.Join(root, "a"))
	s.query(t, "FROM t").wantRows(`[[1]]`)
}

func TestRelativePathsFollowAStartFolderThatIsReplaced(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	file := newProject(t, root, "a")
	dir, database := filepath.Dir(file), readFile(t, file)
	s := setup{dir: dir, args: []string{"--allow-dir", root, file}}.start(t)
	s.query(t, "FROM v").wantRows(`[["a"]]`)
	for _, who := range []string{"b", "c"} {
		must(t, os.Rename(dir, dir+".before-"+who))
		edition{"a.duckdb": database, "s.csv": "who,n\n" + who + ",1\n"}.overwrite(t, dir)
		if who == "c" {
			s.worker(t).kill(t)
		}
		s.query(t, "SELECT who FROM 's.csv'").wantRows(`[["` + who + `"]]`)
		s.query(t, "FROM v").wantRows(`[["` + who + `"]]`)
	}
}
