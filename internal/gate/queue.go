package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// A token can always have minWaiting calls waiting, and up to maxWaiting
	// while all tokens together have fewer than maxWaitingInAll.
	minWaiting      = 64
	maxWaiting      = 256
	maxWaitingInAll = 1024
	// maxWaitingBytes bounds the arguments of a token's waiting calls.
	maxWaitingBytes = 64 << 20
)

// queue bounds the calls that run at once. It serves first whoever has the
// least running, so a flood of calls delays mainly its sender.
type queue struct {
	// slots is how many calls run. Half as many again are kept for callers with
	// none running, and as many as that for tokens with none.
	slots int

	mu       sync.Mutex
	running  int
	byToken  map[string]*load
	byCaller map[*Caller]*load
	waiting  []*ticket
	// turns counts the calls started, as a clock.
	turns uint64
}

// load is what one token or caller has in the queue.
type load struct {
	running, waiting int
	waitingBytes     int
	lastTurn         uint64
}

type ticket struct {
	token, caller *load
	bytes         int
	started       chan struct{}
	// held says that it waits for something other than a slot.
	held bool
}

func newQueue(slots int) *queue {
	return &queue{slots: slots, byToken: map[string]*load{}, byCaller: map[*Caller]*load{}}
}

// loadOf puts a newcomer behind those who have waited since their last turn.
// Ahead of them, callers who keep coming back would starve them.
func loadOf[K comparable](loads map[K]*load, key K, now uint64) *load {
	if loads[key] == nil {
		loads[key] = &load{lastTurn: now}
	}
	return loads[key]
}

// enter waits for a call's turn, which lasts until leave is called. The call
// counts as waiting from the start, but gets no slot until ready has returned.
func (q *queue) enter(ctx context.Context, caller *Caller, bytes int, ready func() error) (leave func(), err error) {
	t, err := q.join(caller, bytes)
	if err != nil {
		return nil, err
	}
	leave = func() { q.leave(caller, t) }
	if err := ready(); err != nil {
		leave()
		return nil, err
	}
	q.unhold(t)
	select {
	case <-t.started:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, engine.Unfinished{Err: ctx.Err(), Waiting: "it was still waiting behind other calls"}
	}
}

func (q *queue) join(caller *Caller, bytes int) (*ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	token := loadOf(q.byToken, caller.who.Token, q.turns)
	if token.waiting >= maxWaiting || token.waitingBytes >= maxWaitingBytes || (token.waiting >= minWaiting && len(q.waiting) >= maxWaitingInAll) {
		return nil, engine.Errorf(engine.TimeoutError, "The server is busy: %d calls are already waiting.", token.waiting).WithHint("Retry in a moment.")
	}
	t := &ticket{token: token, caller: loadOf(q.byCaller, caller, q.turns), bytes: bytes, started: make(chan struct{}), held: true}
	t.token.waiting++
	t.token.waitingBytes += bytes
	t.caller.waiting++
	q.waiting = append(q.waiting, t)
	return t, nil
}

func (q *queue) unhold(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.held = false
	q.dispatch()
}

func (q *queue) leave(caller *Caller, t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case <-t.started:
		q.running--
		t.token.running--
		t.caller.running--
	default:
		q.unlist(t)
	}
	if t.token.running+t.token.waiting == 0 {
		delete(q.byToken, caller.who.Token)
	}
	if t.caller.running+t.caller.waiting == 0 {
		delete(q.byCaller, caller)
	}
	q.dispatch()
}

func (q *queue) unlist(t *ticket) {
	at := slices.Index(q.waiting, t)
	q.waiting = slices.Delete(q.waiting, at, at+1)
	t.token.waiting--
	t.token.waitingBytes -= t.bytes
	t.caller.waiting--
}

func (q *queue) dispatch() {
	for {
		var next *ticket
		for _, t := range q.waiting {
			if !t.held && q.running < q.slotsFor(t) && (next == nil || t.precedes(next)) {
				next = t
			}
		}
		if next == nil {
			return
		}
		q.unlist(next)
		q.running++
		q.turns++
		next.token.running++
		next.caller.running++
		next.token.lastTurn, next.caller.lastTurn = q.turns, q.turns
		close(next.started)
	}
}

func (q *queue) slotsFor(t *ticket) int {
	switch {
	case t.token.running == 0:
		return 2 * q.slots
	case t.caller.running == 0:
		return q.slots + q.slots/2
	default:
		return q.slots
	}
}

func (t *ticket) precedes(other *ticket) bool {
	return cmp.Or(
		cmp.Compare(t.token.running, other.token.running), cmp.Compare(t.token.lastTurn, other.token.lastTurn),
		cmp.Compare(t.caller.running, other.caller.running), cmp.Compare(t.caller.lastTurn, other.caller.lastTurn),
	) < 0
}
