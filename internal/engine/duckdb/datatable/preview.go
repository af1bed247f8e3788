package datatable

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	// previewWait is how long after its start an import is waited for by SQL that a sample could answer.
	previewWait = 500 * time.Millisecond
	// previewBytes is the size below which a sample would not be much quicker.
	previewBytes = 2 << 20
)

// previewForm is SQL, with n for each name, that shows only a table's columns or its first rows.
var previewForm = regexp.MustCompile(`^(?:describe (?:n )?n(?: \. n)*|(?:describe )?(?:select (?:\*|n(?: , n)*) )?from n(?: \. n)*(?: limit (\d+))?)$`)

// previewRows returns how many first rows would answer a statement, or -1 if it needs them all.
func previewRows(tokens []capi.Token) int {
	var words []string
	for _, token := range tokens {
		switch word := sqltext.Fold(token.Text); {
		case word == ";" || word == "":
		case (token.Kind == capi.Identifier || token.Kind == capi.Keyword) && !slices.Contains([]string{"describe", "select", "from", "limit"}, word):
			words = append(words, "n")
		default:
			words = append(words, word)
		}
	}
	found := previewForm.FindStringSubmatch(strings.Join(words, " "))
	switch {
	case found == nil:
		return -1
	case words[0] == "describe":
		return 0
	}
	if rows, err := strconv.Atoi(found[1]); err == nil {
		return rows
	}
	return -1
}

// loadOrSample loads a table or, if that is slow and its first rows answer the script, those.
func (m *demand) loadOrSample(ctx context.Context, t *table) error {
	d := m.tables
	rows := previewRows(m.only)
	if rows < 0 || t.IsView() || (t.Bytes < previewBytes && len(t.Files) <= manyFiles) {
		return d.load(ctx, t)
	}
	patience, stop := context.WithDeadline(ctx, d.beganAt(t).Add(previewWait))
	defer stop()
	if err := d.load(patience, t); err == nil || engine.AsError(err).Type != engine.TimeoutError {
		return err
	}
	sample := d.sampleOf(t)
	if d.load(ctx, sample) == nil {
		if loaded, _ := d.outcome(sample); loaded && sample.report.Rows >= int64(rows) {
			m.samples[t] = sample
			return nil
		}
	}
	return d.load(ctx, t)
}

func (d *Tables) beganAt(t *table) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.done == nil {
		return time.Now()
	}
	return t.began
}

func (d *Tables) sampleOf(t *table) *table {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.sample == nil {
		t.sample = t.aside(t.Sample())
	}
	return t.sample
}

func (t *table) isSample() bool { return t.owner != nil && t.owner.sample == t }

// sampleLarge spends half of a glance on the first rows of the tables that it would leave unread for their size.
func (d *Tables) sampleLarge(ctx context.Context, rereads Rereads) {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	for _, t := range slices.Backward(d.unread(rereads)) {
		if (t.Bytes > glanceBytes || len(t.Files) > manyFiles) && !t.IsView() && ctx.Err() == nil {
			_ = d.load(ctx, d.sampleOf(t)) // then it is listed with no columns
		}
	}
}
