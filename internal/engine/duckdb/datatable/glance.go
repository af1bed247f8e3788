package datatable

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A look at the catalog reads small files for a moment, and leaves the rest
// until a query names them.
const (
	glanceTime = 1500 * time.Millisecond
	// laterGlanceTime keeps a folder too large for one look from slowing every catalog call.
	laterGlanceTime = 250 * time.Millisecond
	glanceBytes     = 32 << 20
	// A list of names is not kept waiting for more than manyFiles, of which a glance would read only some.
	manyFiles = 100
	skimTime  = 50 * time.Millisecond
)

// Glance reads unread files for a moment, for a listing that may show columns, and then returns how many are left.
func (d *Tables) Glance(ctx context.Context, rereads Rereads, showsColumns bool) (left int) {
	if !showsColumns && d.skimRanOut.Load() {
		return 0
	}
	small := slices.DeleteFunc(d.unread(rereads), func(t *table) bool { return t.Bytes > glanceBytes })
	if !showsColumns && len(small) > manyFiles {
		ctx, cancel := context.WithTimeout(ctx, skimTime)
		defer cancel()
		left, _ = d.loadSmall(ctx, rereads) // the rest is listed as unread
		d.skimRanOut.Store(left > manyFiles)
		return left
	}
	wait := glanceTime
	if d.glanceRanOut.Load() {
		wait = laterGlanceTime
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = d.afresh(func() (err error) { // what could not be read is counted
		if showsColumns {
			d.sampleLarge(ctx, rereads)
		}
		left, err = d.loadSmall(ctx, rereads)
		return err
	})
	d.glanceRanOut.Store(left > 0 && ctx.Err() != nil)
	return left
}

// unread returns the tables that could be read now, the smallest first.
func (d *Tables) unread(rereads Rereads) (unread []*table) {
	d.find(func(t *table) bool {
		t = d.reading(t, rereads)
		if !t.settled() && !t.Unfetched {
			unread = append(unread, t)
		}
		return false
	})
	slices.SortFunc(unread, func(a, b *table) int { return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Name, b.Name)) })
	return unread
}

func (d *Tables) loadSmall(ctx context.Context, rereads Rereads) (left int, failure error) {
	for _, t := range d.unread(rereads) {
		if t.Bytes > glanceBytes || ctx.Err() != nil {
			break
		}
		failure = cmp.Or(d.loadWhole(ctx, t), failure)
	}
	return len(d.find(func(t *table) bool { return !d.reading(t, rereads).settled() && !t.IsStack() })), failure
}
