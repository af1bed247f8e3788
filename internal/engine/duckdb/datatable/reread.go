package datatable

import (
	"fmt"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/source/datafile"
)

// Rereads holds the options that one caller gave, by database.
type Rereads map[string]datafile.Chosen

// A table keeps at least keptReadings, and any other that a call has meant within idleReading.
const (
	keptReadings = 4
	idleReading  = 5 * time.Minute
)

// Adopt has the tables read by the options of the engine's only caller.
func (d *Tables) Adopt(rereads Rereads) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.adopted = rereads
	for _, f := range d.sources {
		d.replace(f, f.found)
	}
}

// Contest prepares for one of several callers. Each table that it reads in its own way gives
// up its name to a stand-in, so that from then on DuckDB asks which reading a call means.
func (d *Tables) Contest(rereads Rereads) error {
	if len(rereads) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.sources {
		for _, t := range f.tables {
			if _, chosen := t.plain.With(rereads[f.database]); chosen != "" && !t.contested {
				d.discard(t)
				d.overdue += "BEGIN;" + d.standIn(t) + "COMMIT;"
				t.contested, t.loaded, t.sample = true, false, nil
			}
		}
	}
	return d.catchUp()
}

// reading returns the table as a caller reads it. The caller holds d.mu.
func (d *Tables) reading(t *table, rereads Rereads) *table {
	if !t.contested {
		return t
	}
	own, chosen := t.plain.With(rereads[t.folder.database])
	at := slices.IndexFunc(t.readings, func(r *table) bool { return r.chosen == chosen })
	if at < 0 {
		t.readings = slices.DeleteFunc(t.readings, func(r *table) bool {
			isIdle := len(t.readings) >= keptReadings && time.Since(r.meant) > idleReading
			if isIdle {
				d.discard(r)
			}
			return isIdle
		})
		at, t.readings = len(t.readings), append(t.readings, t.aside(own))
		t.readings[at].chosen = chosen
	}
	t.readings[at].meant = time.Now()
	return t.readings[at]
}

// hasShownSections reports whether it has been read with no caller's options.
func (t *table) hasShownSections() bool {
	return t.settled() || slices.ContainsFunc(t.readings, func(r *table) bool { return r.chosen == "" && r.settled() })
}

func (t *table) chosenNote() string {
	if t.chosen == "" {
		return ""
	}
	return fmt.Sprintf("reread has set %s.", t.chosen)
}
