package s3

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A look at the catalog fetches some small tables, so that it can show their columns.
const (
	glanceTime       = time.Second
	glanceTableBytes = 1 << 20
	glanceBytes      = 16 << 20
	glanceFiles      = 200
)

// startFetch returns the jobs that will bring those of the files that are this mirror's.
// If they are optional, one that S3 refuses is left for the call that needs it.
func (m *Mirror) startFetch(files []string, optional bool) (jobs []*job, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var wanted []*entry
	var objects []object
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		switch e := m.entries[name]; {
		case e == nil || e.fetched:
		case !e.job.running():
			wanted, objects = append(wanted, e), append(objects, e.object)
		case !slices.Contains(jobs, e.job):
			jobs = append(jobs, e.job)
		}
	}
	if len(wanted) == 0 {
		return jobs, nil
	}
	b := m.cache.newBatch(m.store, m.location.String(), objects)
	b.optional = optional
	if err := m.checkSize(b.url, m.held(), objects); err != nil {
		return nil, err
	}
	j := startJob(b.url, b, func(*job) error { return m.runFetch(b, wanted) })
	for _, e := range wanted {
		e.job = j
	}
	return append(jobs, j), nil
}

func (m *Mirror) runFetch(b *batch, entries []*entry) error {
	defer b.discard()
	err := b.run()
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, e := range entries {
		if err == nil && b.whole[i].Load() && m.entries[e.path] == e {
			err = os.Rename(b.staged[i], e.path)
			e.fetched, e.fetchedAt = err == nil, time.Now()
		}
	}
	if errors.Is(err, errChanged) {
		m.checked = time.Time{}
	}
	return err
}

// fetch waits until those of the files that are this mirror's are in place.
// If it is part of a check, that job shows its progress.
func (m *Mirror) fetch(ctx context.Context, files []string, check *job) error {
	jobs, err := m.startFetch(files, false)
	for _, j := range jobs {
		if check != nil {
			check.batch.Store(j.batch.Load())
		}
		if err := j.wait(ctx); err != nil {
			return err
		}
	}
	return err
}

// unfetched lists the tables that lack a file, as the worker names them.
func (m *Mirror) unfetched() ([]datafile.Table, error) {
	if m.location.IsDatabase() {
		return nil, nil
	}
	scanner := datafile.NewScanner(m.path, os.Open)
	scanner.Mirror, scanner.Rules = true, m.options.Rules
	tables, _, err := scanner.Scan()
	return slices.DeleteFunc(tables, func(t datafile.Table) bool { return !t.Unfetched || t.Problem != nil }), err
}

func (m *Mirror) fetchForInit(check *job) error {
	if m.options.InitSQL == "" {
		return nil
	}
	tables, err := m.unfetched()
	if err != nil {
		return err
	}
	words := slices.Collect(sqltext.Words(m.options.InitSQL))
	var files []string
	for _, table := range tables {
		if slices.ContainsFunc(words, table.MayBeCalled) {
			files = append(files, table.Files...)
		}
	}
	m.pin(files)
	if err := m.makeRoom(m.cache.ctx, files); err != nil {
		return err
	}
	return m.fetch(m.cache.ctx, files, check)
}

// glance spends a moment on fetching small tables. What fails is left for the query that needs it to report.
func (m *Mirror) glance(ctx context.Context) {
	m.mu.Lock()
	glanced := m.glanced
	m.glanced = true
	m.mu.Unlock()
	if glanced {
		return
	}
	tables, _ := m.unfetched()
	ctx, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	jobs, _ := m.startFetch(m.smallFiles(tables), true)
	for _, j := range jobs {
		_ = j.wait(ctx)
	}
}

func (m *Mirror) smallFiles(tables []datafile.Table) (files []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	left := min(glanceBytes, m.cache.maxBytes/10)
	for _, table := range tables {
		var size int64
		for _, name := range table.Files {
			if e := m.entries[name]; e != nil {
				size += e.size
			}
		}
		if size <= min(glanceTableBytes, left) && len(files)+len(table.Files) <= glanceFiles {
			files, left = append(files, table.Files...), left-size
		}
	}
	return files
}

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
