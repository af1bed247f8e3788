package e2e

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// shopSQL fills the database that most tests serve.
const shopSQL = `
CREATE TABLE orders (id BIGINT NOT NULL, kind VARCHAR, amount DECIMAL(9, 2));
INSERT INTO orders VALUES (1, 'a', 10.50), (2, 'b', 20.00), (3, 'a', 5.25);
CREATE SEQUENCE order_ids START 4;`

const countOrders = "SELECT count(*) FROM orders"

// tempDir has no links in its path, since the server reports resolved ones.
func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// newShop returns the path of a fresh shop.duckdb with three orders.
func newShop(t *testing.T) string {
	t.Helper()
	return newDatabase(t, "shop.duckdb", shopSQL)
}

// newDatabase builds a database file in a folder of its own.
func newDatabase(t *testing.T, name, sql string) string {
	t.Helper()
	path := filepath.Join(tempDir(t), name)
	runDirectly(t, path, sql)
	return path
}

// runDirectly is another program that opens a database for writing, runs SQL
// and closes it. It fails at once if the file is locked.
func runDirectly(t *testing.T, path, sql string) [][]string {
	t.Helper()
	rows, err := duckfile.Run(path, sql)
	must(t, err)
	return rows
}

// wantLocked checks that another program cannot open a database for writing.
func wantLocked(t *testing.T, path string) {
	t.Helper()
	_, err := duckfile.Run(path, "SELECT 1")
	if err == nil {
		t.Fatalf("a writer could open %s", path)
	}
	if text := err.Error(); !strings.Contains(text, "lock") && !strings.Contains(text, "already open") {
		t.Fatalf("want a lock conflict, got: %v", err)
	}
}

// literal quotes text for SQL.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// writeFile also makes the file's folders, and returns its path.
func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// snapshot lists everything under a folder with a hash of each file, one a line.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	var lines strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == dir:
		case entry.Type().IsRegular():
			fmt.Fprintf(&lines, "%s %x\n", path, sha256.Sum256([]byte(readFile(t, path))))
		default:
			fmt.Fprintln(&lines, path)
		}
		return err
	}))
	return lines.String()
}

// The test binary runs itself again, in a role, to be a process that can be killed.
const (
	roleVariable = "E2E_ROLE"
	// roleWriter runs SQL on a database and keeps it open until its input ends.
	roleWriter = "writer"
	// roleParent runs a command on its own standard streams.
	roleParent = "parent"
)

func roleCommand(t *testing.T, role string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = []string{roleVariable + "=" + role}
	return cmd
}

func playRole(role string, args []string) error {
	switch role {
	case roleWriter:
		db, err := duckfile.Open(args[0])
		if err != nil {
			return err
		}
		defer db.Close()
		if _, err := db.Query(args[1]); err != nil {
			return err
		}
		fmt.Println("ready")
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	case roleParent:
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return cmd.Run()
	}
	return errors.New("unknown role " + role)
}

// writer is another process that holds a database's write lock.
type writer struct {
	cmd   *exec.Cmd
	stdin io.Closer
}

// startWriter returns once the writer has committed its SQL.
func startWriter(t *testing.T, path, sql string) *writer {
	t.Helper()
	cmd := roleCommand(t, roleWriter, path, sql)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	w := &writer{cmd, stdin}
	t.Cleanup(w.kill)
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatalf("the writer could not run its SQL: %v", err)
	}
	return w
}

// close lets the writer checkpoint and exit.
func (w *writer) close(t *testing.T) {
	t.Helper()
	must(t, w.stdin.Close())
	must(t, w.cmd.Wait())
}

// kill leaves the writer's commits in the write-ahead log.
func (w *writer) kill() {
	_ = w.cmd.Process.Kill() // it may have exited already
	_ = w.cmd.Wait()
}
