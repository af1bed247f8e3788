//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// smallDisk is a folder that a test can fill, and a server that uses it.
type smallDisk struct {
	*server
	t *testing.T
	// dir is the folder as the server names it, and seen as the test reaches it.
	dir, seen string
	// mounted says that it is a tmpfs. Otherwise a limit on the size of files stands in.
	mounted bool
}

// mountScript mounts a tmpfs on its first argument, and becomes the command in the rest.
const mountScript = `mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"`

func inNamespace(dir string, command ...string) *exec.Cmd {
	return exec.Command("unshare", append([]string{"--user", "--map-root-user", "--mount", "sh", "-c", mountScript, dir}, command...)...)
}

// startOnSmallDisk gives the server a tmpfs at dir that no other process has, where the system allows that.
func startOnSmallDisk(t *testing.T, dir string, how setup) *smallDisk {
	t.Helper()
	d := &smallDisk{t: t, dir: dir, seen: dir, mounted: inNamespace(dir, "true").Run() == nil}
	if d.mounted {
		how.wrap = func(command ...string) *exec.Cmd { return inNamespace(dir, command...) }
		how.env = append(how.env, "PATH="+os.Getenv("PATH"))
	}
	d.server = how.start(t)
	if d.wantAlive(t); d.mounted {
		d.seen = d.process().file("root") + dir
	}
	return d
}

// fill leaves room for about so many bytes.
func (d *smallDisk) fill(room int64) {
	d.t.Helper()
	if !d.mounted {
		d.limitFiles(uint64(room))
		return
	}
	var disk syscall.Statfs_t
	must(d.t, syscall.Statfs(d.seen, &disk))
	must(d.t, os.WriteFile(filepath.Join(d.seen, "ballast"), make([]byte, int64(disk.Bavail)*disk.Bsize-room), 0o600))
}

func (d *smallDisk) makeRoom() {
	d.t.Helper()
	if d.mounted {
		must(d.t, os.Remove(filepath.Join(d.seen, "ballast")))
	} else {
		d.limitFiles(unix.RLIM_INFINITY)
	}
}

func (d *smallDisk) limitFiles(bytes uint64) {
	d.t.Helper()
	for _, p := range []process{d.process(), d.process().child(d.t)} {
		must(d.t, unix.Prlimit(int(p), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
}

func (d *smallDisk) wantCause(text string) {
	d.t.Helper()
	cause := syscall.EFBIG
	if d.mounted {
		cause = syscall.ENOSPC
	}
	d.t.Log(text)
	wantContains(d.t, strings.ToLower(text), cause.Error())
}

// noiseSQL gives rows that do not compress.
func noiseSQL(rows int) string { return fmt.Sprintf("SELECT hash(range) AS n FROM range(%d)", rows) }

func TestFullDiskRefusesAWriteAndKeepsEarlierRows(t *testing.T) {
	t.Parallel()
	// DuckDB puts few rows in its log, and many straight in the file.
	for _, rows := range []int{50_000, 400_000} {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			t.Parallel()
			dir := tempDir(t)
			d := startOnSmallDisk(t, dir, setup{args: []string{"--read-write", filepath.Join(dir, "d.duckdb")}})
			d.query(t, "CREATE TABLE t AS "+noiseSQL(1000)).wantSuccess()
			d.query(t, "CHECKPOINT").wantSuccess() // or it would take room while the disk is filled
			const count = "SELECT count(*), count(DISTINCT n) FROM t"
			d.fill(64 << 10)
			for range 2 {
				d.wantCause(d.query(t, "INSERT INTO t "+noiseSQL(rows)).wantError("TransactionException", "Failed to commit").Error)
				d.query(t, count).wantRows(`[[1000,1000]]`)
			}
			d.makeRoom()
			d.query(t, "INSERT INTO t "+noiseSQL(rows)).wantSuccess()
			d.worker(t).kill(t)
			d.query(t, count).wantRows(fmt.Sprintf("[[%d,%d]]", rows+1000, rows))
		})
	}
}

func TestFullDiskKeepsAWriteThatOnlyTheLogHadRoomFor(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	d := startOnSmallDisk(t, dir, setup{args: []string{"--read-write", filepath.Join(dir, "d.duckdb")}})
	d.fill(64 << 10)
	d.query(t, "CREATE TABLE t AS "+noiseSQL(1000)).wantSuccess()
	d.wantCause(d.query(t, "CHECKPOINT").wantError("IOException", "Checkpoint failed").Error)
	d.query(t, "SELECT count(*) FROM t").wantRows(`[[1000]]`)
	d.makeRoom()
	d.query(t, "CHECKPOINT").wantSuccess()
	d.query(t, "SELECT count(*) FROM t").wantRows(`[[1000]]`)
}

// A commit that takes the log past 16 MB starts a checkpoint, which fails after the rows are safe.
func TestFullDiskRepliesTellWhichWritesLast(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	d := startOnSmallDisk(t, dir, setup{args: []string{"--read-write", "--keep-connection", filepath.Join(dir, "d.duckdb")}})
	d.query(t, "CREATE TABLE t (n UBIGINT)").wantSuccess()
	d.fill(19 << 20)
	rows := 0
	for failures := 0; failures < 3; {
		if r := d.query(t, fmt.Sprintf("INSERT INTO t SELECT hash(range + %d) FROM range(100000)", rows)); r.Success {
			rows += 100_000
		} else {
			d.wantCause(r.Error)
			failures++
		}
		d.query(t, "SELECT count(*) FROM t").wantRows(fmt.Sprintf("[[%d]]", rows))
	}
	d.makeRoom()
	d.query(t, "INSERT INTO t VALUES (1)").wantSuccess()
	d.query(t, "SELECT count(*) - 1 FROM t").wantRows(fmt.Sprintf("[[%d]]", rows))
}

func TestFullDiskStopsASpill(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	d := startOnSmallDisk(t, dir, setup{args: []string{"--memory-limit", "32MB", "--threads", "1"}, env: []string{"TMPDIR=" + dir}})
	d.query(t, "CREATE TEMP TABLE mine AS SELECT 7").wantSuccess()
	spill := "CREATE TEMP TABLE big AS " + noiseSQL(5_000_000)
	d.fill(1 << 20)
	d.wantCause(d.query(t, spill).wantError("IOException").Error)
	d.query(t, "FROM mine").wantRows(`[[7]]`)
	d.makeRoom()
	d.query(t, spill).wantSuccess()
	d.query(t, "SELECT count(*), bit_xor(n) = (SELECT bit_xor(n) FROM ("+noiseSQL(5_000_000)+")) FROM big").wantRows(`[[5000000,true]]`)
}

func TestFullDiskLeavesNoPartOfAnExport(t *testing.T) {
	t.Parallel()
	for _, full := range []string{"DUCKGATE_EXPORT_DIR", "TMPDIR"} {
		t.Run(full, func(t *testing.T) {
			t.Parallel()
			dir, exports := tempDir(t), tempDir(t)
			d := startOnSmallDisk(t, dir, setup{env: []string{"DUCKGATE_EXPORT_DIR=" + exports, full + "=" + dir}})
			if full != "TMPDIR" {
				exports = d.seen
			}
			for _, format := range []string{"csv", "parquet", "xlsx", "json"} {
				export := func(name string) reply {
					return d.call(t, "export", object{"query": noiseSQL(20_000), "output": name + "." + format, "overwrite": true})
				}
				writeFile(t, filepath.Join(exports, "old."+format), "as it was")
				d.fill(32 << 10)
				before := snapshot(t, exports) + snapshot(t, d.seen)
				d.wantCause(export("old").wantError("IOException").Error)
				d.wantCause(export("new").wantError("IOException").Error)
				if after := snapshot(t, exports) + snapshot(t, d.seen); after != before {
					t.Errorf("a failed export changed\n%s to\n%s", before, after)
				}
				d.makeRoom()
				export("old").wantSuccess().wantField("rows", "20000")
			}
		})
	}
}

func TestFullDiskOnlyPutsOffAnImport(t *testing.T) {
	t.Parallel()
	// A JSON array needs a working copy, and DuckDB writes out a table of more than one row group at once.
	for name, rows := range map[string]int{"feed.json": 130_000, "feed.csv": 130_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var content strings.Builder
			if name == "feed.csv" {
				content.WriteString("n,hash\n")
				for i := range rows {
					fmt.Fprintf(&content, "%d,%d\n", i, uint32(i)*2654435761)
				}
			} else {
				content.WriteString(`[{"n":0}`)
				for i := 1; i < rows; i++ {
					fmt.Fprintf(&content, `,{"n":%d}`, i)
				}
				content.WriteString("]")
			}
			dir := tempDir(t)
			file := writeFile(t, filepath.Join(tempDir(t), name), content.String())
			d := startOnSmallDisk(t, dir, setup{args: []string{file}, env: []string{"TMPDIR=" + dir}})
			d.fill(32 << 10)
			for range 2 {
				d.wantCause(d.query(t, "SELECT count(*) FROM feed").wantError("IOException", name).Error)
			}
			d.wantCause(d.call(t, "list_tables", nil).wantSuccess().text)
			d.makeRoom()
			wantContains(t, d.call(t, "list_columns", object{"table": "feed"}).wantSuccess().text, "BIGINT")
			d.query(t, "SELECT count(*), max(n) + 1 FROM feed").wantRows(fmt.Sprintf("[[%d,%[1]d]]", rows))
		})
	}
}

func TestFullDiskRunsNothingUnrecorded(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	d := startOnSmallDisk(t, dir, setup{args: []string{"--audit-log", filepath.Join(dir, "audit.jsonl"), "--read-write", newShop(t)}})
	d.fill(8 << 10)
	d.query(t, "DELETE FROM orders --"+strings.Repeat("-", 30_000)).wantError("IOException", "audit log", "did not run")
	d.wantCause(d.log(t))
	d.makeRoom()
	d.query(t, countOrders).wantRows(`[[3]]`)
	wantAudit(t, filepath.Join(d.seen, "audit.jsonl"), "stdio execute_query ok 1", "stdio execute_query refused 0 IOException", "stdio execute_query ok 1")
}
