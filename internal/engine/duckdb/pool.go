package duckdb

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// maxSpare bounds the idle connections that are kept.
const maxSpare = 8

// idleConns are the connections that nobody is using.
type idleConns struct {
	mu sync.Mutex
	// first is the connection that ran --init-sql, until a session takes it.
	first *conn
	// spare connections have only read. The longest idle is first.
	spare []*conn
}

// borrow returns a connection in the state that --init-sql leaves one in, or
// one that has only read for the same session, which is nil for duckgate itself.
func (e *Engine) borrow(ctx context.Context, reader *Session) (*conn, error) {
	if c := e.idle.take(reader); c != nil {
		return c, nil
	}
	// A connection fixes its default database when it opens.
	if err := e.files.acquire(ctx, false); err != nil {
		return nil, err
	}
	defer e.files.release()
	c, err := e.connectCaller()
	if err != nil {
		return nil, err
	}
	for _, statement := range e.sessionSetup {
		if err := e.data.supplying(ctx, func() error { return c.exec(statement) }); err != nil {
			c.close()
			return nil, initError("a statement that each connection repeats", err)
		}
	}
	return c, nil
}

// connectCaller opens a connection on which every data file's table is reachable by its bare name.
func (e *Engine) connectCaller() (*conn, error) {
	c, err := connect(e.instance)
	if err != nil {
		return nil, err
	}
	for _, step := range e.searchPathSetup() {
		if err := c.exec(step); err != nil {
			c.close()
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

func (p *idleConns) take(reader *Session) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.first; c != nil {
		p.first = nil
		return c
	}
	for i, c := range slices.Backward(p.spare) {
		if c.reader == nil || c.reader == reader {
			p.spare = slices.Delete(p.spare, i, i+1)
			return c
		}
	}
	return nil
}

// giveBack takes a borrowed connection that has only read.
func (p *idleConns) giveBack(c *conn, reader *Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spare) == maxSpare {
		p.spare[0].close()
		p.spare = slices.Delete(p.spare, 0, 1)
	}
	c.reader = reader
	p.spare = append(p.spare, c)
}

func (p *idleConns) close() {
	if p.first != nil {
		p.first.close()
	}
	for _, c := range p.spare {
		c.close()
	}
}
