package datatable

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/feed"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Compressing rows takes about as long as reading them, but makes later queries up to three times as
// quick. So a table that memory has ample room for starts plain, and is compressed between calls.
const (
	// A smaller file would gain little, and a larger one's copy would not fit between two calls.
	fewestPlainBytes, mostPlainBytes = 4 << 20, 512 << 20
	// quietTime without a call starts a copy, and the next call stops it.
	quietTime = 300 * time.Millisecond
	// After patience, the copy runs beside the calls, or a busy server would never get it.
	patience = 30 * time.Second
)

// storage keeps track of the plain tables.
type storage struct {
	plainBytes atomic.Int64
	// copying lets one table be copied at a time.
	copying sync.Mutex

	mu       sync.Mutex
	calls    int
	lastCall time.Time
	// giveWay, if it is not nil, stops the latest copy.
	giveWay context.CancelFunc
	// holders are the open plainTable.holder connections.
	holders []*conn.Conn
}

// noteCall keeps copies out of a call's way until it has ended.
func (s *storage) noteCall() (ended func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if s.giveWay != nil {
		s.giveWay()
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls, s.lastCall = s.calls-1, time.Now()
	}
}

// allowCheckpoint ends the writes that would make a caller's CHECKPOINT fail.
func (s *storage) allowCheckpoint() {
	s.copying.Lock()
	defer s.copying.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, holder := range s.holders {
		holder.Close()
	}
	s.holders = nil
}

func (s *storage) hold(holder *conn.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders = append(s.holders, holder)
}

func (s *storage) release(holder *conn.Conn) {
	s.mu.Lock()
	at := slices.Index(s.holders, holder)
	if at >= 0 {
		s.holders = slices.Delete(s.holders, at, at+1)
		defer holder.Close() // that frees the plain rows, which no call should wait for
	}
	s.mu.Unlock()
}

// claimQuiet reports whether the calls have paused. If so, the next one calls giveWay.
func (s *storage) claimQuiet(giveWay context.CancelFunc) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.giveWay = giveWay
	return s.calls == 0 && time.Since(s.lastCall) >= quietTime
}

// store runs a table's import on a connection. The context must last as long as the table.
func (d *Tables) store(ctx context.Context, c *conn.Conn, t *table, to datafile.Destination) (datafile.Report, error) {
	plain := d.startPlain(ctx, c, t, filepath.Base(to.Scratch))
	if plain == nil {
		return t.folder.scanner.Import(ctx, t.Table, to)
	}
	to.DB = plain
	report, err := t.folder.scanner.Import(ctx, t.Table, to)
	if err == nil {
		go plain.compressLater(ctx, t.done)
		return report, nil
	}
	plain.close()
	if !plain.outgrown.Load() {
		return report, err
	}
	if err := c.Exec("DROP TABLE IF EXISTS " + to.Name + "; SET SESSION enable_optimistic_write = true"); err != nil {
		return report, err
	}
	to.DB = c
	return t.folder.scanner.Import(ctx, t.Table, to)
}

// plainTable is a table whose rows stay in memory as they came. It is the import's datafile.DB.
type plainTable struct {
	*conn.Conn
	tables *Tables
	table  *table
	// holder keeps a write open, as DuckDB would otherwise compress the rows in a checkpoint when they commit.
	// That would keep the call waiting. Nor can a later checkpoint do the work, since nothing can stop one.
	holder, copier *conn.Conn
	copyName       string
	// room is for the bytes of all plain tables.
	room     int64
	bytes    atomic.Int64
	outgrown atomic.Bool
}

// startPlain returns nil if the table should be compressed from the start.
func (d *Tables) startPlain(ctx context.Context, c *conn.Conn, t *table, unique string) *plainTable {
	if t.IsView() || t.home != "" || t.Bytes < fewestPlainBytes || t.Bytes > mostPlainBytes {
		return nil
	}
	// A query that needs the memory must be able to spill the rows.
	limit, err := c.Texts(ctx, "SELECT parse_formatted_bytes(current_setting('memory_limit')) WHERE current_setting('temp_directory') <> ''")
	if err != nil || len(limit) == 0 {
		return nil
	}
	memory, _ := strconv.ParseInt(limit[0][0], 10, 64) // zero leaves no room
	p := &plainTable{Conn: c, tables: d, table: t, copyName: t.sql(readingPrefix + "copy " + unique), room: min(memory, d.spillBytes) / 4}
	if d.storage.plainBytes.Load()+t.Bytes > p.room {
		return nil
	}
	if p.copier, err = conn.Open(d.instance); err != nil {
		return nil
	}
	if p.holder, err = conn.Open(d.instance); err == nil {
		err = p.holder.Exec("BEGIN; CREATE TABLE " + t.sql(readingPrefix+"hold "+unique) + " (held BOOLEAN)")
		d.storage.hold(p.holder)
	}
	if err != nil || c.Exec("SET SESSION enable_optimistic_write = false") != nil {
		p.close()
		return nil
	}
	return p
}

func (p *plainTable) close() {
	p.copier.Close()
	p.tables.storage.release(p.holder)
	p.tables.storage.plainBytes.Add(-p.bytes.Load())
}

var errOutgrown = errors.New("the rows are too large to keep plain")

// Feed fails once the rows outgrow the room, as those of a compressed or a sparse file can.
func (p *plainTable) Feed(source feed.Source, run func(from string) error) error {
	newReader := source.NewReader
	source.NewReader = func() feed.Reader {
		read := newReader()
		return func() (feed.Chunk, error) {
			chunk, err := read()
			size := int64(feed.Size(chunk.Vectors))
			p.bytes.Add(size)
			if p.tables.storage.plainBytes.Add(size) > p.room && err == nil {
				p.outgrown.Store(true)
				return feed.Chunk{}, errOutgrown
			}
			return chunk, err
		}
	}
	return p.Conn.Feed(source, run)
}

// compressLater tries until the table is compressed or gone. After a failure such as a
// full disk it keeps the write open, since a checkpoint that failed would ruin the database.
func (p *plainTable) compressLater(ctx context.Context, imported <-chan struct{}) {
	defer p.close()
	<-imported
	for start, pause := time.Now(), quietTime/3; p.isServed(); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		err := p.tryCompress(ctx, time.Since(start) > patience)
		if err == nil {
			return
		}
		if !errors.Is(err, errBusy) {
			pause = patience
		}
	}
}

var errBusy = errors.New("a call or another copy is running")

func (p *plainTable) tryCompress(ctx context.Context, insist bool) error {
	s := &p.tables.storage
	if !s.copying.TryLock() {
		return errBusy
	}
	defer s.copying.Unlock()
	ctx, giveWay := context.WithCancel(ctx)
	defer giveWay()
	if !insist && !s.claimQuiet(giveWay) {
		return errBusy
	}
	err := p.replaceWithCopy(ctx)
	if err == nil {
		return nil
	}
	_ = p.copier.Transact(conn.Rollback) // a commit that failed has done so
	if ctx.Err() != nil {
		return errBusy
	}
	return err
}

func (p *plainTable) isServed() bool {
	p.tables.mu.Lock()
	defer p.tables.mu.Unlock()
	return p.table.isServed()
}

func (t *table) isServed() bool { return t.loaded && t.folder.tables[t.Name] == t }

// replaceWithCopy is one transaction, so a query sees either table and never both.
func (p *plainTable) replaceWithCopy(ctx context.Context) error {
	d, t := p.tables, p.table
	stop := p.copier.InterruptOn(ctx)
	err := p.copier.Exec("BEGIN; CREATE TABLE " + p.copyName + " AS FROM " + t.sql(t.Name))
	stop()
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !t.isServed() {
		return datafile.ErrChanged
	}
	return p.copier.Exec(t.drop() + "ALTER TABLE " + p.copyName + " RENAME TO " + sqltext.Name(t.Name) + "; COMMIT")
}
