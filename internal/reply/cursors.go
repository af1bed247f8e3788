package reply

import (
	"container/list"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// CursorLifetime is how long an unused cursor lasts.
	CursorLifetime = 15 * time.Minute
	// CursorBytes caps the rows that all cursors hold together.
	CursorBytes = 64 << 20

	idLength = 8
)

// Cursors keeps rows that were read ahead of a reply. It holds no lock on any
// database. When room runs out, whoever holds the most loses its least recently used cursor.
type Cursors struct {
	mu    sync.Mutex
	byID  map[string]*list.Element
	order list.List // of *kept, most recently used first
	bytes int
	held  map[Owner]int // bytes, for each owner that has any
}

type kept struct {
	id     string
	owner  Owner
	table  *engine.Table
	layout Layout
	size   int
	used   time.Time
	expiry *time.Timer
}

// Owner identifies the one caller who may use a cursor.
type Owner uint64

// First renders the first page of a table, and keeps the table if rows remain.
func (c *Cursors) First(owner Owner, page Page) (Reply, error) {
	var id string
	page.Cursor = func(next int) string {
		if id == "" {
			id = strings.ToLower(rand.Text()[:idLength])
		}
		return token(id, next)
	}
	reply, err := page.Render()
	if reply.HasCursor {
		table := *page.Table // not the pointer, which would keep the call's other results alive
		c.keep(&kept{id: id, owner: owner, table: &table, layout: page.Layout, size: sizeOf(&table)})
	}
	return reply, err
}

// Next renders the page that a cursor points to. Asking twice gives the same page.
func (c *Cursors) Next(owner Owner, cursor string, budget Budget, notice string) (Reply, error) {
	id, position, _ := strings.Cut(cursor, ".")
	from, err := strconv.Atoi(position)
	k := c.find(owner, id)
	if err != nil || k == nil || from < 0 || from >= k.table.RowCount {
		return Reply{}, engine.Errorf(engine.ValueError, "The cursor is unknown or has expired.").WithHint("Run the query again.")
	}
	page := Page{Table: k.table, Layout: k.layout, From: from, Budget: budget, Notice: notice, Cursor: func(next int) string { return token(id, next) }}
	return page.Render()
}

func token(id string, row int) string { return id + "." + strconv.Itoa(row) }

func sizeOf(table *engine.Table) int {
	const overhead = 512
	size := overhead + cap(table.Data)
	for _, column := range table.Columns {
		size += len(column.Name) + len(column.Type) + 32
	}
	return size
}

func (c *Cursors) keep(k *kept) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID, c.held = map[string]*list.Element{}, map[Owner]int{}
	}
	c.held[k.owner] += k.size
	for c.bytes+k.size > CursorBytes && c.order.Len() > 0 {
		c.drop(c.victim())
	}
	c.byID[k.id], c.bytes, k.used = c.order.PushFront(k), c.bytes+k.size, time.Now()
	id := k.id
	k.expiry = time.AfterFunc(CursorLifetime, func() { c.expire(id) })
}

func (c *Cursors) victim() *list.Element {
	most := 0
	for _, bytes := range c.held {
		most = max(most, bytes)
	}
	for element := c.order.Back(); element != nil; element = element.Prev() {
		if c.held[keptIn(element).owner] == most {
			return element
		}
	}
	return c.order.Back() // the cursor being added is its owner's first, and outweighs all others
}

func (c *Cursors) find(owner Owner, id string) *kept {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byID[id]
	if element == nil || keptIn(element).owner != owner {
		return nil
	}
	c.order.MoveToFront(element)
	k := keptIn(element)
	k.used = time.Now()
	k.expiry.Reset(CursorLifetime)
	return k
}

func (c *Cursors) expire(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.byID[id]; element != nil && time.Since(keptIn(element).used) >= CursorLifetime {
		c.drop(element)
	}
}

func (c *Cursors) drop(element *list.Element) {
	k := keptIn(element)
	k.expiry.Stop()
	c.order.Remove(element)
	delete(c.byID, k.id)
	c.bytes -= k.size
	c.held[k.owner] -= k.size
	if c.held[k.owner] == 0 {
		delete(c.held, k.owner)
	}
}

func keptIn(element *list.Element) *kept {
	k, _ := element.Value.(*kept)
	return k
}
