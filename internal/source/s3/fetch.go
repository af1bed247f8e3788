package s3

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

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
func (m *Mirror) startFetch(files []string) (jobs []*job, _ error) {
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
		if err == nil && m.entries[e.path] == e {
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
	jobs, err := m.startFetch(files)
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
	scanner.Mirror = true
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
	_ = m.fetch(ctx, m.smallFiles(tables), nil)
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
