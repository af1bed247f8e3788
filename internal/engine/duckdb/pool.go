package duckdb

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// maxSpare bounds the idle connections that are kept.
const maxSpare = 8

// idleConns are the connections that nobody is using.
type idleConns struct {
	mu sync.Mutex
	// first is the connection that ran --init-sql, until a session takes it.
	first *conn.Conn
	// spare connections have only read. The longest idle is first.
	spare []spareConn
}

type spareConn struct {
	*conn.Conn
	// reader is the only session that may use it again, since even a read
	// leaves a trace: setseed() fixes every later random() and uuid().
	reader *Session
}

// withSpare borrows a connection for work that only reads.
func (e *Engine) withSpare(ctx context.Context, reader *Session, work func(*conn.Conn) error) error {
	c, err := e.borrow(ctx, reader)
	if err != nil {
		return err
	}
	defer e.idle.giveBack(c, reader)
	return work(c)
}

// borrow returns a connection in the state that --init-sql leaves one in, or
// one that has only read for the same session, which is nil for duckgate itself.
func (e *Engine) borrow(ctx context.Context, reader *Session) (*conn.Conn, error) {
	if c := e.idle.take(reader); c != nil {
		return c, nil
	}
	// A connection fixes its default database when it opens.
	if err := e.files.Acquire(ctx, false); err != nil {
		return nil, err
	}
	defer e.files.Release()
	c, err := e.connectCaller()
	if err != nil {
		return nil, err
	}
	if err := e.setup.Repeat(ctx, c, e.aroundTrusted); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// connectCaller opens a connection on which every data file's table is reachable by its bare name.
func (e *Engine) connectCaller() (*conn.Conn, error) {
	c, err := conn.Open(e.instance)
	if err != nil {
		return nil, err
	}
	for _, step := range e.searchPathSetup() {
		if err := c.Exec(step); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (e *Engine) searchPathSetup() []string {
	var searched []string
	for i, source := range e.options.Sources {
		if i == 0 || source.Data != "" {
			searched = append(searched, sqltext.Name(source.Name, "main"))
		}
	}
	if len(searched) < 2 {
		return nil
	}
	return []string{"SET search_path = " + sqltext.String(strings.Join(searched, ","))}
}

func (p *idleConns) take(reader *Session) *conn.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.first; c != nil {
		p.first = nil
		return c
	}
	for i, c := range slices.Backward(p.spare) {
		if c.reader == nil || c.reader == reader {
			p.spare = slices.Delete(p.spare, i, i+1)
			return c.Conn
		}
	}
	return nil
}

// giveBack takes a borrowed connection that has only read.
func (p *idleConns) giveBack(c *conn.Conn, reader *Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spare) == maxSpare {
		p.spare[0].Close()
		p.spare = slices.Delete(p.spare, 0, 1)
	}
	p.spare = append(p.spare, spareConn{c, reader})
}

func (p *idleConns) close() {
	if p.first != nil {
		p.first.Close()
	}
	for _, c := range p.spare {
		c.Close()
	}
}
