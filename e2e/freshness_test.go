package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// edition holds the files of one version of a source, by name. Each has a table
// whose every row holds the version, and all editions' files have the same sizes.
type edition map[string]string

const editionRows = 300

// editionKinds holds, for each kind of source, a file, what to serve in its folder, and what to query.
var editionKinds = map[string]struct {
	files          []string
	source, tables string
}{
	"database": {[]string{"wh.duckdb"}, "wh.duckdb", "t"},
	"csv file": {[]string{"t.csv"}, "t.csv", "t"},
	"folder":   {[]string{"t.csv", "p.parquet"}, "", "(FROM t UNION ALL FROM p)"},
	"parts":    {[]string{"ds/part-0.parquet", "ds/part-1.parquet"}, "", "ds"},
}

func newEdition(t *testing.T, files []string, version int) edition {
	t.Helper()
	e, dir := edition{}, t.TempDir()
	rows := fmt.Sprintf("SELECT %d AS v FROM range(%d)", version, editionRows)
	for _, name := range files {
		path := filepath.Join(dir, filepath.Base(name))
		switch filepath.Ext(name) {
		case ".csv":
			writeFile(t, path, "v\n"+strings.Repeat(fmt.Sprintln(version), editionRows))
		case ".parquet":
			runDirectly(t, filepath.Join(dir, "maker.duckdb"), "COPY ("+rows+") TO "+literal(path))
		default:
			runDirectly(t, path, "CREATE TABLE t AS "+rows)
		}
		e[name] = readFile(t, path)
	}
	return e
}

// longAgo is the mtime of every edition's files.
var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// overwrite writes the files in place, as cp -p does.
func (e edition) overwrite(t *testing.T, dir string) {
	t.Helper()
	for name, content := range e {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
		must(t, err)
		_, err = file.WriteString(content)
		must(t, err)
		must(t, file.Close())
		must(t, os.Chtimes(path, longAgo, longAgo))
	}
}

func (e edition) inNewFolder(t *testing.T) string {
	t.Helper()
	dir := tempDir(t)
	e.overwrite(t, dir)
	return dir
}

func repoint(t *testing.T, link, target string) {
	t.Helper()
	must(t, os.Symlink(target, link+".new"))
	must(t, os.Rename(link+".new", link))
}

func linkTarget(t *testing.T, link string) string {
	t.Helper()
	target, err := os.Readlink(link)
	must(t, err)
	return target
}

// publishing lists the ways to put an edition behind the link current.
var publishing = []struct {
	name string
	// byFile says that the files change one at a time.
	byFile  bool
	publish func(t *testing.T, e edition, current string)
}{
	{"rewrite", true, func(t *testing.T, e edition, current string) { t.Helper(); e.overwrite(t, current) }},
	{"rename", true, func(t *testing.T, e edition, current string) {
		t.Helper()
		next := e.inNewFolder(t)
		for name := range e {
			must(t, os.Rename(filepath.Join(next, name), filepath.Join(current, name)))
		}
	}},
	{"repoint", false, func(t *testing.T, e edition, current string) { t.Helper(); repoint(t, current, e.inNewFolder(t)) }},
	{"replace the folder", false, func(t *testing.T, e edition, current string) {
		t.Helper()
		next, dir := e.inNewFolder(t), linkTarget(t, current)
		must(t, os.Rename(dir, next+".old"))
		must(t, os.Rename(next, dir))
	}},
	{"make the folder again", true, func(t *testing.T, e edition, current string) {
		t.Helper()
		dir := linkTarget(t, current)
		must(t, os.RemoveAll(dir))
		e.overwrite(t, dir)
	}},
}

func newCurrent(t *testing.T, e edition) string {
	t.Helper()
	current := filepath.Join(tempDir(t), "current")
	repoint(t, current, e.inNewFolder(t))
	return current
}

func TestEveryWayOfChangingASourceShows(t *testing.T) {
	t.Parallel()
	for name, kind := range editionKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			editions := []edition{newEdition(t, kind.files, 10), newEdition(t, kind.files, 11)}
			for _, mode := range sandboxModes {
				current := newCurrent(t, editions[0])
				s := start(t, "--sandbox", mode, filepath.Join(current, kind.source))
				s.query(t, "CREATE TEMP TABLE mine AS SELECT DISTINCT v FROM "+kind.tables).wantSuccess()
				for i, way := range append(publishing, publishing...) {
					way.publish(t, editions[(i+1)%2], current)
					t.Log(mode, way.name)
					s.query(t, "SELECT DISTINCT v FROM "+kind.tables).wantRows(fmt.Sprintf("[[%d]]", 10+(i+1)%2))
				}
				s.query(t, "FROM mine").wantRows(`[[10]]`)
			}
		})
	}
}

func TestEveryReplyIsOneWholeAndRecentVersion(t *testing.T) {
	t.Parallel()
	const first, last = 10, 30
	for name, kind := range editionKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(12, uint64(len(name))))
			current := newCurrent(t, newEdition(t, kind.files, first))
			s := start(t, "--threads", "1", filepath.Join(current, kind.source))
			// The second reading of the tables comes some milliseconds after the first.
			sql := fmt.Sprintf(`SET VARIABLE early = (SELECT list(v) FROM %[1]s); SELECT sum(hash(range)) FROM range(1000000);
				SELECT min(v), max(v), count(*) FROM (FROM %[1]s UNION ALL SELECT unnest(getvariable('early')))`, kind.tables)
			whole := func(v int) string { return fmt.Sprintf("[[%d,%[1]d,%d]]", v, 2*editionRows*len(kind.files)) }
			for version := first + 1; version <= last; version++ {
				next, way := newEdition(t, kind.files, version), publishing[random.IntN(len(publishing))]
				// No reader can tell a folder of which only some files have changed from a finished one.
				during := random.IntN(4) > 0 && (!way.byFile || len(kind.files) == 1) && way.name != "make the folder again"
				delay := time.Duration(random.IntN(30_000)) * time.Microsecond
				t.Log(version, way.name, during, delay)
				if !during {
					way.publish(t, next, current)
				} else {
					ids := []int64{s.sendQuery(t, sql), s.sendQuery(t, sql)}
					time.Sleep(delay)
					way.publish(t, next, current)
					for _, id := range ids {
						r := s.awaitReply(t, id)
						if rows := r.field("rows"); rows != whole(version) && rows != whole(version-1) {
							// A folder that is being replaced is missing for a moment.
							gone := way.name == "replace the folder" && strings.Contains(r.text, "does not exist")
							r.want(gone || strings.Contains(r.text, "changed while it was being read"), "one whole version, or an error that names the change")
						}
					}
				}
				// Leaving out some calls lets a change meet the first reading of the one before.
				if random.IntN(3) > 0 || version == last {
					s.query(t, sql).wantRows(whole(version))
				}
			}
		})
	}
}

// slowly is a statement during which a test changes a file.
const slowly = "SELECT sum(hash(range)) FROM range(150000000)"

func TestFileOverwrittenDuringACallFailsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, source, table string }{
		"database": {"wh.duckdb", "wh.duckdb", "t"}, "Parquet": {"t.parquet", "", "t"}, "allowed file": {"t.csv", "", "'$T/t.csv'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, next := tempDir(t), newEdition(t, []string{c.file}, 11)
			newEdition(t, []string{c.file}, 10).overwrite(t, dir)
			s := start(t, "--threads", "1", "--allow-dir", dir, filepath.Join(dir, c.source))
			read := "SELECT max(v) FROM " + strings.ReplaceAll(c.table, "$T", dir)
			s.query(t, "CREATE TEMP SEQUENCE runs;"+read).wantRows(`[[10]]`)
			id := s.occupy(t, s.worker(t), "SELECT nextval('runs');"+read+";"+slowly+";"+read)
			next.overwrite(t, dir)
			s.awaitReply(t, id).wantError("IOException", c.file, "changed while it was being read")
			s.query(t, read).wantRows(`[[11]]`)
			s.query(t, "SELECT nextval('runs')").wantRows(`[[2]]`)
		})
	}
}

func TestFileRewrittenWhileItIsImported(t *testing.T) {
	t.Parallel()
	const rows = 3_000_000
	text := func(v string) string { return "\n\nv;w\n" + strings.Repeat(v+";1.234,5\n", rows) }
	path := writeFile(t, filepath.Join(tempDir(t), "t.csv"), text("1"))
	s := start(t, path)
	s.query(t, "SELECT 1").wantSuccess()
	worker := s.worker(t)
	before := worker.cpuTicks()
	id := s.sendQuery(t, "SELECT min(v), max(v), count(*) FROM t")
	eventually(t, "the import is running", func() bool { return worker.cpuTicks() >= before+5 })
	edition{"t.csv": text("2")}.overwrite(t, filepath.Dir(path))
	r := s.awaitReply(t, id)
	r.want(r.field("rows") == "[[1,1,3000000]]" || r.field("rows") == "[[2,2,3000000]]", "one version")
	s.query(t, "SELECT min(v) FROM t").wantRows(`[[2]]`)
}

func TestUnreadFileRewrittenBeforeItsFirstUse(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	edition{"a.csv": "v\n1\n", "b.csv": "v\n1\n", "c.csv": "v\n1\n"}.overwrite(t, dir)
	s := start(t, dir)
	for range 2 {
		s.query(t, "SELECT 1").wantSuccess()
		time.Sleep(30 * time.Millisecond) // after which the folder's list is trusted
	}
	for name, sql := range map[string]string{"a.csv": "FROM a", "b.csv": "FROM query_table(chr(98))", "c.csv": "FROM " + literal(dir+"/c.csv")} {
		edition{name: "v\n2\n"}.overwrite(t, dir)
		s.query(t, sql).wantRows(`[[2]]`)
	}
}

func TestLinkToAFileKeepsItsTableName(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	link := filepath.Join(dir, "latest.csv")
	repoint(t, link, writeFile(t, filepath.Join(dir, "v1.csv"), "v\n1\n"))
	s := start(t, link)
	s.query(t, "FROM latest").wantRows(`[[1]]`)
	repoint(t, link, writeFile(t, filepath.Join(dir, "v2.csv"), "v\n2\n"))
	s.query(t, "FROM latest").wantRows(`[[2]]`)
}

func TestAllowedFolderThatIsReplaced(t *testing.T) {
	t.Parallel()
	current := newCurrent(t, edition{"sub/t.csv": "v\n0\n"})
	dir := linkTarget(t, current)
	s := start(t, "--allow-dir", dir)
	for i, way := range publishing[3:] {
		s.query(t, "FROM "+literal(dir+"/sub/t.csv")).wantRows(fmt.Sprintf("[[%d]]", i))
		way.publish(t, edition{"sub/t.csv": fmt.Sprintf("v\n%d\n", i+1)}, current)
		s.query(t, "FROM "+literal(dir+"/**/*.csv")).wantRows(fmt.Sprintf("[[%d]]", i+1))
	}
}

func TestWritesFollowTheSource(t *testing.T) {
	t.Parallel()
	e := newEdition(t, []string{"wh.duckdb"}, 10)
	current := newCurrent(t, e)
	path := filepath.Join(current, "wh.duckdb")
	s := start(t, "--read-write", path)
	for _, way := range publishing[1:] {
		t.Log(way.name)
		s.query(t, "INSERT INTO t VALUES (1)").wantSuccess()
		way.publish(t, e, current)
		s.query(t, "INSERT INTO t VALUES (2)").wantSuccess()
		s.query(t, "SELECT v FROM t WHERE v < 10").wantRows(`[[2]]`)
	}
	s.stop(t)
	if _, err := os.Stat(path + ".wal"); err == nil {
		t.Error("the log was left behind")
	}
	wantText(t, fmt.Sprint(runDirectly(t, path, "SELECT v FROM t WHERE v < 10")), "[[2]]")
}

func TestLogOfAReplacedDatabaseIsNotReplayed(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"read-only": nil, "read-write": {"--read-write"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := newShop(t)
			s := start(t, append(flags, path)...)
			s.query(t, countOrders).wantRows(`[[3]]`)
			startWriter(t, path, addOrder).kill()
			s.query(t, countOrders).wantRows(`[[4]]`)
			next := newShop(t)
			time.Sleep(30 * time.Millisecond) // a step of the file system's clock
			must(t, os.Rename(next, path))
			before := snapshot(t, filepath.Dir(path))
			for _, server := range []*server{s, s, start(t, append(flags, path)...)} {
				server.query(t, countOrders).wantError("IOException", "was replaced", path+".wal")
			}
			wantText(t, snapshot(t, filepath.Dir(path)), before)
			must(t, os.Remove(path+".wal"))
			s.query(t, countOrders).wantRows(`[[3]]`)
		})
	}
}

func TestDatabaseCopiedWithItsLogOpens(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	startWriter(t, path, addOrder).kill()
	dir := tempDir(t)
	writeFile(t, filepath.Join(dir, "shop.duckdb.wal"), readFile(t, path+".wal"))
	edition{"shop.duckdb": readFile(t, path)}.overwrite(t, dir)
	start(t, filepath.Join(dir, "shop.duckdb")).query(t, countOrders).wantRows(`[[4]]`)
}

func TestWriteToADatabaseThatIsReplacedFails(t *testing.T) {
	t.Parallel()
	path, next := newShop(t), newShop(t)
	s := start(t, "--read-write", "--threads", "1", path)
	s.query(t, countOrders).wantRows(`[[3]]`)
	id := s.occupy(t, s.worker(t), addOrder+";"+slowly)
	must(t, os.Rename(next, path))
	s.awaitReply(t, id).wantError("IOException", "was replaced", "Nothing was written")
	s.query(t, countOrders).wantRows(`[[3]]`)
}

func TestDatabaseReplacedWhileOpenForWritingIsNotDamaged(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]func(t *testing.T, next, path string){
		"cp": func(t *testing.T, next, path string) {
			t.Helper()
			runDirectly(t, next, "DELETE FROM orders WHERE id > 1")
			writeFile(t, path, readFile(t, next))
		},
		"a folder with a log": func(t *testing.T, next, path string) {
			t.Helper()
			startWriter(t, next, "DELETE FROM orders WHERE id > 1").kill()
			must(t, os.Rename(filepath.Dir(path), filepath.Dir(path)+".old"))
			must(t, os.Rename(filepath.Dir(next), filepath.Dir(path)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := newShop(t)
			s := start(t, "--read-write", "--keep-connection", path)
			s.query(t, addOrder).wantSuccess()
			replace(t, newShop(t), path)
			s.query(t, countOrders).wantError("FatalException", "was replaced")
			s.query(t, "SELECT id FROM orders").wantRows(`[[1]]`)
		})
	}
}

func TestOverlappingReadsLetAWriterIn(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	// Sleeping keeps the file locked without keeping the machine busy.
	const read = "SELECT count(*) FROM orders WHERE id = 1 AND sleep_ms(300) IS NULL"
	s.query(t, read).wantRows(`[[1]]`)
	ids := []int64{s.sendQuery(t, read)}
	time.Sleep(150 * time.Millisecond)
	var written atomic.Bool
	go func() {
		for !written.Load() && t.Context().Err() == nil {
			_, err := duckfile.Run(path, addOrder)
			written.Store(err == nil)
			time.Sleep(20 * time.Millisecond)
		}
	}()
	for giveUp := time.Now().Add(30 * time.Second); !written.Load(); ids = ids[1:] {
		if time.Now().After(giveUp) {
			t.Fatal("the writer never got in")
		}
		ids = append(ids, s.sendQuery(t, read))
		s.awaitReply(t, ids[0]).wantRows(`[[1]]`)
	}
	s.query(t, countOrders).wantRows(`[[4]]`)
}

func TestHealthFollowsTheSources(t *testing.T) {
	t.Parallel()
	path, data := newShop(t), filepath.Dir(writeFile(t, filepath.Join(tempDir(t), "data/t.csv"), "v\n1\n"))
	good := readFile(t, path)
	s := startHTTP(t, path, data)
	becomes := func(status int) {
		t.Helper()
		eventually(t, fmt.Sprint("status ", status), func() bool {
			a, err := s.request(t.Context(), http.MethodGet, "/health", "")
			return err == nil && a.status == status
		})
	}
	becomes(http.StatusOK)
	for _, content := range []string{"not a database", good[:5000], good[:100] + strings.Repeat("x", len(good)-100)} {
		writeFile(t, path, content)
		becomes(http.StatusServiceUnavailable)
		writeFile(t, path, good)
		becomes(http.StatusOK)
	}
	for _, source := range []string{path, data} {
		must(t, os.Rename(source, source+".away"))
		becomes(http.StatusServiceUnavailable)
		must(t, os.Rename(source+".away", source))
		becomes(http.StatusOK)
	}
	startWriter(t, path, addOrder+"; CHECKPOINT")
	s.wantStatus(t, http.StatusOK, http.MethodGet, "/health", "")
}
