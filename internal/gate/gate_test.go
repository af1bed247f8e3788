package gate_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the panics are deliberate
	os.Exit(m.Run())
}

const timeout = 30 * time.Second

var limits = gate.Limits{Limits: reply.Limits{MaxRows: 5, MaxChars: 2000, PreviewChars: 1000}, Timeout: timeout}

func newCaller(run fakeengine.Func) *gate.Caller {
	return gate.New(limits).NewCaller(engine.Owner{}, gate.Connection{Session: run})
}

func query(ctx context.Context, caller *gate.Caller, request engine.Query) gate.Outcome {
	return caller.Do(ctx, gate.Job{}, func(call *gate.Call) (reply.Content, error) { return firstPage(call, request) })
}

func firstPage(call *gate.Call, request engine.Query) (reply.Content, error) {
	results, err := call.Query(request)
	return reply.Rows{Results: results, Layout: reply.JSON{}}, err
}

// expect checks an outcome's error type, which is empty for a success, and its words.
func expect(t *testing.T, outcome gate.Outcome, errorType string, words ...string) {
	t.Helper()
	got := ""
	if outcome.Failure != nil {
		got = outcome.Failure.Type
	}
	if got != errorType || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(outcome.Text, w) }) {
		t.Errorf("got %s, want the type %q and the words %q", outcome.Text, errorType, words)
	}
}

// takes is an engine that needs some time for every request.
func takes(needed time.Duration) fakeengine.Func {
	return func(ctx context.Context, _ engine.Query) (*engine.Results, error) {
		select {
		case <-time.After(needed):
			return fakeengine.Rows("done"), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func TestOneDeadlineCoversAllOfACallsRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		outcome := newCaller(takes(timeout*2/3)).Do(t.Context(), gate.Job{}, func(call *gate.Call) (reply.Content, error) {
			if _, err := call.Query(engine.Query{}); err != nil {
				t.Errorf("the first request failed: %v", err)
			}
			return firstPage(call, engine.Query{})
		})
		if expect(t, outcome, engine.TimeoutError, "30s", "--query-timeout"); time.Since(start) != timeout {
			t.Errorf("the call took %v", time.Since(start))
		}
	})
}

func TestWithoutATimeoutOnlyCancellingStopsACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unlimited := limits
		unlimited.Timeout = 0
		caller := gate.New(unlimited).NewCaller(engine.Owner{}, gate.Connection{Session: takes(24 * time.Hour)})
		expect(t, query(t.Context(), caller, engine.Query{}), "", "done")

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Hour, cancel)
		expect(t, query(ctx, caller, engine.Query{}), engine.InterruptException, "cancelled")
	})
}

func TestAPanicIsAReplyAndFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caller := newCaller(takes(0))
		for range 300 { // more than may run and wait together
			outcome := caller.Do(t.Context(), gate.Job{}, func(*gate.Call) (reply.Content, error) { panic("boom") })
			expect(t, outcome, engine.InternalException, "boom")
		}
		expect(t, query(t.Context(), caller, engine.Query{}), "", "done")
	})
}

func TestAFullQueueRefusesAtOnceAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const running, waiting, refused = 8, 256, 10
		var started atomic.Int32
		release := make(chan struct{})
		caller := newCaller(func(context.Context, engine.Query) (*engine.Results, error) {
			started.Add(1)
			<-release
			return fakeengine.Rows("done"), nil
		})
		outcomes := make(chan gate.Outcome, running+waiting+refused)
		for range cap(outcomes) {
			go func() { outcomes <- query(t.Context(), caller, engine.Query{}) }()
		}
		synctest.Wait()
		if started.Load() != running || len(outcomes) != refused {
			t.Errorf("%d calls started and %d were answered", started.Load(), len(outcomes))
		}
		for range refused {
			expect(t, <-outcomes, engine.TimeoutError, "busy")
		}
		for range waiting {
			expect(t, <-outcomes, engine.TimeoutError, "waiting behind other calls")
		}
		close(release)
		for range running {
			expect(t, <-outcomes, "", "done")
		}
		expect(t, query(t.Context(), caller, engine.Query{}), "", "done")
	})
}

func TestRerunAfterTheEngineWentDown(t *testing.T) {
	lost, unknown := engine.LostState.Text, engine.UnknownOutcome.Text
	var (
		collateral = engine.Errorf(engine.FatalException, "down").Because(engine.WorkerLost)
		ownFault   = engine.Errorf(engine.OutOfMemoryException, "too big")
		refusal    = engine.Errorf(engine.PermissionError, "read-only")
		noRestart  = engine.Errorf(engine.IOException, "could not start")
	)
	for _, test := range []struct {
		name   string
		access engine.Access
		// answers are the engine's, one for each request that it should get.
		answers   []error
		errorType string
		words     []string
	}{
		{"a read runs again", engine.Scratch, []error{collateral, nil}, "", []string{"done", lost}},
		{"but only once", engine.Scratch, []error{collateral, collateral}, engine.FatalException, []string{lost}},
		{"not after its own fault", engine.Scratch, []error{ownFault}, engine.OutOfMemoryException, nil},
		{"a read that could have written runs again", engine.Write, []error{collateral, nil}, "", []string{"done"}},
		{"a write is not repeated", engine.Write, []error{collateral, refusal}, engine.FatalException, []string{lost, unknown}},
		{"a write is in doubt when the engine stays down", engine.Write, []error{collateral, noRestart}, engine.IOException, []string{unknown}},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var accesses []engine.Access
				caller := newCaller(func(ctx context.Context, request engine.Query) (*engine.Results, error) {
					accesses = append(accesses, request.Access)
					// Two of these fit only if the second gets a fresh deadline.
					response, err := takes(timeout*2/3)(ctx, request)
					if err != nil {
						return nil, err
					}
					if errors.Is(test.answers[len(accesses)-1], collateral) {
						engine.Notify(ctx, engine.LostState)
					}
					return response, test.answers[len(accesses)-1]
				})
				outcome := query(t.Context(), caller, engine.Query{Access: test.access})
				expect(t, outcome, test.errorType, test.words...)
				if len(accesses) != len(test.answers) || slices.Contains(accesses[1:], engine.Write) || slices.Max(accesses) != test.access {
					t.Errorf("the engine got requests with the access %v", accesses)
				}
				if strings.Count(outcome.Text, lost) > 1 {
					t.Errorf("the notice is repeated: %s", outcome.Text)
				}
			})
		})
	}
}

func TestOversizedSQLNeverReachesTheEngine(t *testing.T) {
	caller := newCaller(takes(0))
	longest := strings.Repeat(" ", gate.MaxSQLBytes)
	expect(t, query(t.Context(), caller, engine.Query{SQL: longest}), "", "done")
	expect(t, query(t.Context(), caller, engine.Query{SQL: longest + " "}), engine.ValueError, "1 MiB")
}

func TestLimitCannotLiftTheCeilings(t *testing.T) {
	for limit, want := range map[int][2]int{0: {5, 1000}, 2: {2, 2000}, 99: {5, 2000}} {
		if got := limits.Budget(limit); got != (reply.Budget{Rows: want[0], Chars: want[1], MaxRows: 5, MaxChars: 2000}) {
			t.Errorf("limit %d gives %+v", limit, got)
		}
	}
}

func TestCallersDoNotShareCursors(t *testing.T) {
	g, connection := gate.New(limits), gate.Connection{Session: fakeengine.Func(func(context.Context, engine.Query) (*engine.Results, error) {
		return fakeengine.Rows("a", "b", "c", "d", "e", "last"), nil
	})}
	owner, stranger := g.NewCaller(engine.Owner{}, connection), g.NewCaller(engine.Owner{}, connection)
	_, rest, _ := strings.Cut(query(t.Context(), owner, engine.Query{}).Text, `"cursor":"`)
	cursor, _, _ := strings.Cut(rest, `"`)
	more := func(*gate.Call) (reply.Content, error) { return reply.More{Cursor: cursor}, nil }
	expect(t, stranger.Do(t.Context(), gate.Job{}, more), engine.ValueError)
	expect(t, owner.Do(t.Context(), gate.Job{}, more), "", `[["last"]]`)
}
