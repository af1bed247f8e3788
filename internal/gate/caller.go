package gate

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// Connection is a caller's way to some data.
type Connection struct {
	// Name is what the user called the data.
	Name    string
	Session engine.Session
	Dialect *engine.Dialect
	// Release, if not nil, is called after the session has closed.
	Release func()
}

// link counts the users of a connection: its caller, and each call in flight.
type link struct {
	name    string
	session engine.Session
	dialect *engine.Dialect
	done    func()
	users   atomic.Int64
	// lossUntold says that the news of lost scratch state went into a reply that nobody read.
	lossUntold atomic.Bool
}

func newLink(connection Connection) *link {
	l := &link{name: connection.Name, session: connection.Session, dialect: connection.Dialect, done: connection.Release}
	l.users.Store(1)
	return l
}

func (l *link) release() {
	if l.users.Add(-1) != 0 {
		return
	}
	l.session.Close()
	if l.done != nil {
		l.done()
	}
}

// Caller is one client, with scratch state and cursors of its own.
type Caller struct {
	gate *Gate
	id   reply.Owner
	who  engine.Owner

	order order

	mu   sync.Mutex
	link *link
}

// NewCaller returns a caller that owns a connection.
func (g *Gate) NewCaller(who engine.Owner, connection Connection) *Caller {
	return &Caller{gate: g, who: who, id: reply.Owner(g.lastCaller.Add(1)), link: newLink(connection)}
}

func (c *Caller) hold() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link.users.Add(1)
	return c.link
}

// latest trades a link that is held for the caller's present one, if it still has one.
func (c *Caller) latest(held *link) *link {
	c.mu.Lock()
	present := cmp.Or(c.link, held)
	present.users.Add(1)
	c.mu.Unlock()
	held.release()
	return present
}

func (c *Caller) swap(next *link) *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.link
	c.link = next
	return previous
}

// Close gives up the connection once the calls in flight have ended. No call may follow.
func (c *Caller) Close() { c.swap(nil).release() }

// ConnectionName names the data that the call runs on.
func (c *Call) ConnectionName() string { return c.link.name }

// Dialect is that of the engine that the call runs on.
func (c *Call) Dialect() *engine.Dialect { return c.link.dialect }

// Switch moves the caller to another connection if that answers, and closes
// whichever one it no longer needs. Calls in flight finish on the old one.
// It returns the new connection's dialect.
func (c *Call) Switch(open func(engine.Owner) (Connection, error)) (*engine.Dialect, error) {
	if c.caller.who.Transient {
		return nil, engine.Errorf(engine.PermissionError, "Switching is refused: this connection has no session, so other chats with the same token would switch too.").
			WithHint("Serve each database as a source, or connect with a protocol up to 2025-11-25 and without --stateless-http.")
	}
	connection, err := open(c.caller.who)
	if err != nil {
		return nil, err
	}
	next := newLink(connection)
	if _, err := next.session.Query(c.ctx, engine.Query{SQL: "SELECT 1", Budget: engine.Whole}); err != nil {
		next.release()
		return nil, err
	}
	c.caller.swap(next).release()
	return next.dialect, nil
}
