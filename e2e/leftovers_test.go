//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAStartRemovesOnlyWhatKilledServersLeft(t *testing.T) {
	t.Parallel()
	file := writeFile(t, filepath.Join(tempDir(t), "feed.csv"), "n\n7\n")
	how := setup{args: []string{file}, env: []string{"TMPDIR=" + tempDir(t)}}
	serve := func() (*server, string) {
		s := how.start(t)
		s.query(t, "FROM feed").wantRows(`[[7]]`)
		return s, fmt.Sprint(s.query(t, "SELECT current_setting('temp_directory')").scalar())
	}
	live, inUse := serve()
	killed, left := serve()
	worker := killed.worker(t)
	must(t, syscall.Kill(int(worker), syscall.SIGSTOP)) // so that it cannot tidy up
	eventually(t, "the worker has stopped", func() bool { return strings.Trim(worker.threadStates(), "T") == "" })
	killed.process().kill(t)
	_ = syscall.Kill(int(worker), syscall.SIGKILL) // the system may have hung it up already
	worker.awaitGone(t)
	if snapshot(t, left) == "" {
		t.Fatal("nothing was left")
	}

	// A sweep goes by name, so it has passed all the others when it removes last.
	prefix := strings.TrimRight(left, "0123456789")
	justMade, link, last := prefix+"new", prefix+"link", prefix+"z"
	kept := []string{inUse, justMade, filepath.Join(link, "feed.csv"), writeFile(t, filepath.Join(filepath.Dir(left), "duckgate-notes", "a"), "")}
	must(t, os.Symlink(filepath.Dir(file), link))
	must(t, os.Mkdir(justMade, 0o700))
	must(t, os.Mkdir(last, 0o700))
	must(t, os.Chtimes(last, time.Time{}, time.Now().Add(-time.Hour)))
	// Only root can give a folder away, and only root could remove it.
	if theirs := writeFile(t, filepath.Join(prefix+"theirs", "a"), ""); os.Chown(filepath.Dir(theirs), os.Geteuid()+1, -1) == nil {
		kept = append(kept, theirs)
	}

	serve()
	for _, path := range []string{left, last} {
		eventually(t, path+" is gone", func() bool {
			_, err := os.Stat(path)
			return os.IsNotExist(err)
		})
	}
	for _, path := range kept {
		_, err := os.Stat(path)
		must(t, err)
	}
	live.query(t, "FROM feed").wantRows(`[[7]]`)
}

func TestACallMayArriveBeforeTheWorkersEndIsNoticed(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", newShop(t))
	for i := range 5 {
		s.query(t, countOrders).wantRows(fmt.Sprintf("[[%d]]", 3+i))
		worker, server := s.worker(t), s.process()
		must(t, syscall.Kill(int(server), syscall.SIGSTOP))
		eventually(t, "the server has stopped", func() bool { return strings.Trim(server.threadStates(), "T") == "" })
		worker.kill(t)
		id := s.sendQuery(t, addOrder)
		must(t, syscall.Kill(int(server), syscall.SIGCONT))
		wantAbsent(t, s.awaitReply(t, id).wantSuccess().text, "notice")
	}
}
