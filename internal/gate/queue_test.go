package gate

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/testkit/property"
)

// place is a call in a queue.
type place struct {
	caller *Caller
	*ticket
}

func (p place) running() bool {
	select {
	case <-p.started:
		return true
	default:
		return false
	}
}

func callerOf(token string) *Caller { return &Caller{who: engine.Owner{Token: token}} }

func mustJoin(t rapid.TB, q *queue, caller *Caller) place {
	t.Helper()
	joined, err := q.join(caller, 0)
	if err == nil {
		q.unhold(joined)
	}
	if err != nil {
		t.Fatal(err)
	}
	return place{caller, joined}
}

func TestTheQueueKeepsItsBoundsWastesNoSlotAndForgets(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const slots = 2
		q := newQueue(slots)
		var callers []*Caller
		for i := range 12 {
			callers = append(callers, callerOf(strconv.Itoa(i%6)))
		}
		var places []place
		for range rapid.IntRange(1, 80).Draw(t, "steps") {
			if len(places) > 0 && rapid.IntRange(0, 2).Draw(t, "step") == 0 {
				at := rapid.IntRange(0, len(places)-1).Draw(t, "leaver")
				q.leave(places[at].caller, places[at].ticket)
				places = slices.Delete(places, at, at+1)
			} else {
				places = append(places, mustJoin(t, q, callers[rapid.IntRange(0, len(callers)-1).Draw(t, "caller")]))
			}
			running, ofToken, ofCaller := 0, map[string]int{}, map[*Caller]int{}
			for _, p := range places {
				if p.running() {
					running++
					ofToken[p.caller.who.Token]++
					ofCaller[p.caller]++
				}
			}
			for _, p := range places {
				mine := ofToken[p.caller.who.Token]
				if running > 2*slots || ofCaller[p.caller] > slots || mine > slots*3/2 {
					t.Fatalf("%d calls run, %d of one token and %d of one caller", running, mine, ofCaller[p.caller])
				}
				if !p.running() && (running < slots || (mine == 0 && running < 2*slots)) {
					t.Fatalf("a call waits while %d run, %d of its token", running, mine)
				}
			}
		}
		for _, p := range places {
			q.leave(p.caller, p.ticket)
		}
		if q.running+len(q.waiting)+len(q.byToken)+len(q.byCaller) != 0 {
			t.Fatalf("an empty queue holds %+v", q)
		}
	})
}

func TestCallersWhoKeepComingBackStarveNobody(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		q := newQueue(2)
		others, batch := rapid.IntRange(1, 20).Draw(t, "others"), rapid.IntRange(2, 5).Draw(t, "batch")
		oneToken := rapid.Bool().Draw(t, "oneToken")
		var places []place
		for i := range others {
			token := strconv.Itoa(i)
			if oneToken {
				token = "patient"
			}
			places = append(places, mustJoin(t, q, callerOf(token)))
		}
		patient := callerOf("patient")
		for range batch {
			places = append(places, mustJoin(t, q, patient))
		}
		// Each of the others sends its next call as soon as its last has ended.
		for ended, left := 0, batch; left > 0; ended++ {
			if ended > 2*batch*(others+1) {
				t.Fatalf("%d of %d calls still wait after %d have ended", left, batch, ended)
			}
			at := slices.IndexFunc(places, place.running)
			done := places[at]
			places = slices.Delete(places, at, at+1)
			if q.leave(done.caller, done.ticket); done.caller == patient {
				left--
			} else {
				places = append(places, mustJoin(t, q, done.caller))
			}
		}
	})
}

func TestEveryTokenHasRoomHoweverManyWait(t *testing.T) {
	q := newQueue(1)
	for token := range 10 {
		caller, admitted := callerOf(strconv.Itoa(token)), 0
		for _, err := q.join(caller, 0); err == nil; _, err = q.join(caller, 0) {
			admitted++
		}
		if admitted < 64 || admitted > 257 || (token > 4 && admitted != 64) {
			t.Errorf("token %d got %d calls in", token, admitted)
		}
	}
}

func TestLargeCallsFillTheQueueSooner(t *testing.T) {
	q, caller := newQueue(1), new(Caller)
	first, _ := q.join(caller, maxWaitingBytes)
	if _, err := q.join(caller, 1); err == nil {
		t.Error("a call was let in past the limit")
	}
	q.unhold(first)
	if _, err := q.join(caller, 1); err != nil {
		t.Errorf("a running call still counts: %v", err)
	}
}
