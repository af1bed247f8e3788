package gate

import (
	"container/list"
	"context"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
)

// Effect says how a call stands to the other calls of its caller.
type Effect int

const (
	// Changes waits for all earlier calls, and holds up the later ones.
	Changes Effect = iota
	// ChangesAside is Changes for what no running read depends on, so it does not wait for reads.
	ChangesAside
	// Reads waits for earlier changes, and holds up nothing but later Changes.
	Reads
)

// order keeps a caller's calls in the order in which they were sent.
type order struct {
	mu sync.Mutex
	// unfinished has every call, and blocking all but the reads that have begun.
	unfinished, blocking line
}

// line holds a channel for each member, which closes once that member is first.
type line struct{ members list.List }

func (l *line) join() *list.Element {
	first := make(chan struct{})
	if l.members.Len() == 0 {
		close(first)
	}
	return l.members.PushBack(first)
}

// leave does nothing for a member that has left.
func (l *line) leave(member *list.Element) {
	wasFirst := l.members.Front() == member
	l.members.Remove(member)
	if next := l.members.Front(); wasFirst && next != nil {
		close(whenFirst(next))
	}
}

func whenFirst(member *list.Element) chan struct{} {
	first, _ := member.Value.(chan struct{})
	return first
}

// Place is a call's position among its caller's. A transport takes it as it
// reads the request, since goroutines start in any order. Nil is no position.
type Place struct {
	order                *order
	unfinished, blocking *list.Element
	// taken says that a call has the place, and abandoned that it was given up before one came.
	taken, abandoned bool
}

// NextPlace returns a place behind all the earlier ones. It must be abandoned in the end.
func (c *Caller) NextPlace() *Place {
	p := &Place{order: &c.order}
	p.order.mu.Lock()
	defer p.order.mu.Unlock()
	p.join()
	return p
}

func (p *Place) join() { p.unfinished, p.blocking = p.order.unfinished.join(), p.order.blocking.join() }

func (p *Place) leave() {
	p.order.blocking.leave(p.blocking)
	p.order.unfinished.leave(p.unfinished)
}

// Abandon gives the place up, unless a call has it.
func (p *Place) Abandon() {
	if p == nil {
		return
	}
	p.order.mu.Lock()
	defer p.order.mu.Unlock()
	if !p.taken {
		p.abandoned = true
		p.leave()
	}
}

type placeKey struct{}

// WithPlace returns the context for the call that has a place.
func WithPlace(ctx context.Context, place *Place) context.Context {
	return context.WithValue(ctx, placeKey{}, place)
}

// takePlace returns a call's place, if it has one. A call that outlived its request goes last.
func takePlace(ctx context.Context) *Place {
	p, _ := ctx.Value(placeKey{}).(*Place)
	if p == nil {
		return nil
	}
	p.order.mu.Lock()
	defer p.order.mu.Unlock()
	p.taken = true
	if p.abandoned {
		p.join()
	}
	return p
}

func (p *Place) finish() {
	if p == nil {
		return
	}
	p.order.mu.Lock()
	defer p.order.mu.Unlock()
	p.leave()
}

// follow waits for the earlier calls that this one must not overtake.
func (c *Call) follow(effect Effect) error {
	p := c.place
	if p == nil {
		return nil
	}
	member := p.blocking
	if effect == Changes {
		member = p.unfinished
	}
	select {
	case <-whenFirst(member):
	case <-c.ctx.Done():
	}
	if err := c.ctx.Err(); err != nil {
		return engine.Unfinished{Err: err, Waiting: "it was still waiting for a call that was sent before it"}
	}
	c.link = c.caller.latest(c.link) // an earlier call may have switched
	if effect == Reads {
		p.order.mu.Lock()
		defer p.order.mu.Unlock()
		p.order.blocking.leave(p.blocking)
	}
	return nil
}
