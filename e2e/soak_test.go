package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

const soakSamples = 20

// pending is a call that has been sent.
type pending struct {
	await  func() message
	cancel func()
}

// soak is one long conversation, and what it knows to be true.
type soak struct {
	client
	t      *testing.T
	server *server
	begin  func(params object) pending
	random *rand.Rand
	// temp is the server's temporary folder, and data a served folder.
	temp, data string
	// committed counts the rows that the writer has put in the ledger.
	committed atomic.Int64

	calls, kills, cancellations, timeouts, late int
}

// TestSoak makes DUCKGATE_SOAK_CALLS calls on each transport; -v shows the samples.
func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("watching a process needs /proc")
	}
	t.Parallel()
	calls, err := strconv.Atoi(cmp.Or(os.Getenv("DUCKGATE_SOAK_CALLS"), "600"))
	must(t, err)
	for name, connect := range map[string]func(*soak, setup){"stdio": (*soak).overStdio, "http": (*soak).overHTTP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &soak{t: t, random: rand.New(rand.NewPCG(1, 2)), temp: tempDir(t), data: tempDir(t)}
			path := newDatabase(t, "shop.duckdb", shopSQL+"CREATE TABLE ledger (n BIGINT)")
			connect(s, setup{args: []string{"--query-timeout", "1", path, s.data}, env: []string{"TMPDIR=" + s.temp, "DUCKGATE_AUTH_TOKEN=" + ownerToken}})
			s.client = client{protocol: defaultProtocol, exchange: s.exchangeInTime}
			var writer sync.WaitGroup
			writer.Go(func() { s.commitBeside(path) })
			t.Cleanup(writer.Wait)
			s.run(calls)
		})
	}
}

func (s *soak) overStdio(how setup) {
	s.server = how.start(s.t)
	s.begin = func(params object) pending {
		s.server.mu.Lock()
		s.server.received = nil // each wait would otherwise search all earlier replies
		s.server.mu.Unlock()
		id := s.server.send(s.t, "tools/call", params)
		return pending{func() message { return s.server.response(s.t, id) }, func() { s.server.cancel(s.t, id) }}
	}
}

func (s *soak) overHTTP(how setup) {
	listening := how.startHTTP(s.t)
	c := listening.connect(s.t, ownerToken, defaultProtocol)
	s.server = listening.server
	s.begin = func(params object) pending {
		done := c.send(s.t.Context(), "tools/call", params)
		return pending{
			func() message { return (<-done).last(s.t) },
			func() { c.notify(s.t, "notifications/cancelled", object{"requestId": c.lastID.Load()}) },
		}
	}
}

func (s *soak) send(params object) pending {
	s.calls++
	return s.begin(params)
}

// isLate reports whether a call ended while it ran, or while it waited for the writer.
func isLate(m message) bool {
	return strings.Contains(string(m.Result), "TimeoutError") || strings.Contains(string(m.Result), "is locked by another process")
}

// exchangeInTime repeats a quick call that a busy machine kept past the short deadline.
func (s *soak) exchangeInTime(_ *testing.T, _ string, params object) message {
	for attempt := 1; ; attempt++ {
		m := s.send(params).await()
		if attempt == 10 || !isLate(m) {
			return m
		}
		s.late++
	}
}

// commitBeside makes the test's process a writer that takes the file whenever the server lets go.
func (s *soak) commitBeside(path string) {
	for s.t.Context().Err() == nil {
		_, err := duckfile.Run(path, fmt.Sprintf("INSERT INTO ledger VALUES (%d)", s.committed.Load()+1))
		if err == nil {
			s.committed.Add(1)
		} else if !strings.Contains(err.Error(), "lock") {
			s.t.Errorf("the writer failed: %v", err)
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (s *soak) run(calls int) {
	started := time.Now()
	s.fillCursors()
	s.changeDataFile()
	s.calls = 0
	var server, worker []usage
	for part := 1; part <= soakSamples; part++ {
		// Kills stop early, so that one worker lives long enough to show its growth.
		killing := part <= soakSamples*2/5
		for s.calls < calls*part/soakSamples {
			s.step(killing)
		}
		if killing && part%2 == 0 {
			s.kill()
		}
		if part%10 == 5 {
			s.timeOut()
		}
		if part%5 == 0 {
			before := s.committed.Load()
			eventually(s.t, "the writer commits", func() bool { return s.committed.Load() > before })
		}
		s.readLedger()
		child := s.server.process().child(s.t)
		server = append(server, s.measure(s.server.process()))
		if !killing {
			worker = append(worker, s.measure(child))
		}
		s.t.Logf("%d calls, %.0f s: server %v, worker %d %v", s.calls, time.Since(started).Seconds(), server[part-1], child, s.measure(child))
	}
	s.t.Logf("%d kills, %d cancellations, %d timeouts, %d late calls repeated, %d commits beside", s.kills, s.cancellations, s.timeouts, s.late, s.committed.Load())
	s.wantFlat("server", server)
	s.wantFlat("worker", worker)
}

// fillCursors brings the cursors to their limit, up to which they may grow.
func (s *soak) fillCursors() {
	for range 40 {
		s.query(s.t, "SELECT repeat('x', 2000) FROM range(1000)").wantCut()
	}
}

// usage holds the figures that must stay flat, in the order of gauges.
type usage [len(gauges)]int

var gauges = [...]struct {
	name string
	// play is how far it may rise without a leak.
	play int
}{{"MB", 48}, {"descriptors", 3}, {"threads", 6}, {"temporary files", 2}, {"temporary kB", 4000}}

func (u usage) String() string {
	var parts []string
	for i, gauge := range gauges {
		parts = append(parts, fmt.Sprint(u[i], " ", gauge.name))
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (s *soak) measure(p process) usage {
	_, rest, _ := strings.Cut(readFile(s.t, p.file("status")), "RssAnon:")
	var kilobytes, files, bytes int
	_, err := fmt.Sscan(rest, &kilobytes)
	must(s.t, err)
	descriptors, err := os.ReadDir(p.file("fd"))
	must(s.t, err)
	must(s.t, filepath.Walk(s.temp, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil { // or it has just been removed
			files, bytes = files+1, bytes+int(info.Size())
		}
		return nil
	}))
	return usage{kilobytes / 1000, len(descriptors), len(p.threadStates()), files, bytes / 1000}
}

// wantFlat compares the least of the last samples with the most of the first, as memory rises and falls between collections.
func (s *soak) wantFlat(who string, samples []usage) {
	for i, gauge := range gauges {
		var values []int
		for _, sample := range samples {
			values = append(values, sample[i])
		}
		// A test for each, so that a race run can leave out memory, which the detector's own use hides.
		s.t.Run(who+" "+gauge.name, func(t *testing.T) {
			if slices.Min(values[len(values)-3:]) > slices.Max(values[:3])+gauge.play {
				t.Errorf("the %s grew in %s: %v", who, gauge.name, values)
			}
		})
	}
}
