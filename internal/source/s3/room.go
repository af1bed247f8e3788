package s3

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

// checkSize refuses objects that would take the source past its limit.
func (m *Mirror) checkSize(url string, held int64, objects []object) error {
	var size int64
	for _, o := range objects {
		size += o.size
	}
	if held+size <= m.cache.maxBytes {
		return nil
	}
	besides := ""
	if size <= m.cache.maxBytes {
		besides = ", besides the " + sizeText(held) + " that other calls need"
	}
	return engine.Errorf(engine.ValueError, "This needs %s of %s%s, and --max-download is %s.", sizeText(size), url, besides, sizeText(m.cache.maxBytes)).
		WithHint("Raise --max-download, query it through Trino, or let DuckDB read it in ranges with --extension httpfs --allow-dir s3://%s/.", m.location.Bucket)
}

// held is the size of what is in place or on its way.
func (m *Mirror) held() (size int64) {
	for _, e := range m.entries {
		if e.fetched || e.job.running() {
			size += e.size
		}
	}
	return size
}

func (m *Mirror) pin(files []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range files {
		if e := m.entries[name]; e != nil {
			e.pinned = true
		}
	}
}

// makeRoom lets go of other files until those that a call needs fit. It waits
// for running calls to do so, as they could otherwise see a part of a table.
func (m *Mirror) makeRoom(ctx context.Context, files []string) error {
	m.mu.Lock()
	spare, err := m.toLetGo(files)
	m.mu.Unlock()
	if len(spare) == 0 {
		return err
	}
	if m.inUse.Acquire(ctx, allCalls) != nil {
		return engine.Errorf(engine.TimeoutError, "There is no room for more of %s within --max-download until other calls end.", m.location).WithHint(retryHint)
	}
	defer m.inUse.Release(allCalls)
	m.mu.Lock()
	defer m.mu.Unlock()
	spare, err = m.toLetGo(files)
	for _, e := range spare {
		if err := os.Remove(e.path); err != nil {
			return err
		}
		e.fetched = false
		if err := placeEmpty(e); err != nil {
			delete(m.entries, e.path) // so that a check brings it back before any call runs
			m.checked = time.Time{}
			return err
		}
	}
	return err
}

// toLetGo chooses the files that were fetched longest ago, or refuses a need that can never fit.
func (m *Mirror) toLetGo(files []string) ([]*entry, error) {
	files = slices.Sorted(slices.Values(files))
	var needed []object
	var spare []*entry
	excess := m.held() - m.cache.maxBytes
	for name, e := range m.entries {
		switch _, isNeeded := slices.BinarySearch(files, name); {
		case isNeeded || e.pinned:
			needed = append(needed, e.object)
			if !e.fetched && !e.job.running() {
				excess += e.size
			}
		case e.fetched:
			spare = append(spare, e)
		}
	}
	url := m.location.String()
	if len(needed) == 1 {
		url = m.store.url(needed[0].key)
	}
	if err := m.checkSize(url, 0, needed); err != nil {
		return nil, err
	}
	slices.SortFunc(spare, func(a, b *entry) int { return a.fetchedAt.Compare(b.fetchedAt) })
	count := 0
	for ; excess > 0 && count < len(spare); count++ {
		excess -= spare[count].size
	}
	return spare[:count], nil
}
