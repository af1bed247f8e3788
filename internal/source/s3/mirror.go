package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"

	"golang.org/x/sync/semaphore"

	"github.com/duckgate/duckgate/internal/source"
)

// Mirror keeps a local picture of one source. A database is fetched whole. A
// data file is an empty file, which the worker knows not to read, until it is needed.
type Mirror struct {
	cache    *Cache
	database string
	location source.S3
	options  Options
	// path is the file or folder that the worker serves, inside dir.
	dir, path string
	// inUse is shared by running calls, and taken whole to remove or replace a file.
	inUse *semaphore.Weighted

	mu      sync.Mutex
	store   *store
	entries map[string]*entry
	notice  string
	// unserved says what else a prefix holds.
	unserved string
	// checked is when the entries were last found to be current, or zero.
	checked time.Time
	check   *job
	// glanced says that the entries' small tables have been asked for.
	glanced bool
}

// Options configure a mirror.
type Options struct {
	// CheckEvery is how long S3 is not asked again about a source.
	CheckEvery time.Duration
	// InitSQL cannot wait for a download, so the tables that it names are fetched first.
	InitSQL string
	// Rules can make a table of a text file.
	Rules []datafile.Rule
	// Sources are all that are served together. A prefix does not call their objects unserved.
	Sources []source.Source
}

// entry is one version of one file.
type entry struct {
	object
	path      string
	fetched   bool
	fetchedAt time.Time
	// pinned says that the init SQL names it, and will need it again if the worker restarts.
	pinned bool
	job    *job
}

const allCalls = math.MaxInt32

// Serve points a source at a new, empty mirror of its URL. It asks nothing of S3.
func (c *Cache) Serve(s *source.Source, options Options) (*Mirror, error) {
	location, err := source.ParseS3(s.URL)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.own, "")
	if err != nil {
		return nil, err
	}
	m := &Mirror{cache: c, database: s.Name, location: location, options: options, dir: dir, inUse: semaphore.NewWeighted(allCalls), entries: map[string]*entry{}}
	switch base := path.Base(location.String()); {
	case location.IsDatabase():
		m.path = filepath.Join(dir, "database")
		s.Path = m.path
		return m, nil
	case location.IsPrefix():
		// The folder's name is that of a table whose parts lie directly in it.
		if _, ok := source.LocalName(base); !ok {
			base = "data"
		}
		m.path = filepath.Join(dir, base)
		err = os.Mkdir(m.path, 0o700)
	default:
		m.path = filepath.Join(dir, base)
	}
	s.Data = m.path
	return m, err
}

// Close removes the mirror. Its downloads go on into the cache.
func (m *Mirror) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = nil
	_ = os.RemoveAll(m.dir) // what is left goes with the server's folder
}

// startCheck returns the check to wait for, if one is due, and whether it was running already.
func (m *Mirror) startCheck() (check *job, joined bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.check.running():
		return m.check, true
	case time.Since(m.checked) < m.options.CheckEvery:
		return nil, false
	}
	m.check = startJob(m.location.String(), nil, m.runCheck)
	return m.check, false
}

// update waits until the mirror is current.
func (m *Mirror) update(ctx context.Context) error {
	check, joined := m.startCheck()
	err := check.wait(ctx)
	if err != nil && joined && ctx.Err() == nil { // this call has not had its own try
		check, _ = m.startCheck()
		return check.wait(ctx)
	}
	return err
}

func (m *Mirror) runCheck(j *job) error {
	err := errChanged
	for attempt := 0; attempt < attempts && errors.Is(err, errChanged); attempt++ {
		j.batch.Store(nil)
		err = m.synchronize(j)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.checked = time.Now()
	if err != nil {
		m.checked = time.Time{}
	}
	return err
}

func (m *Mirror) synchronize(j *job) (err error) {
	m.mu.Lock()
	s, wasCurrent := m.store, !m.checked.IsZero()
	m.mu.Unlock()
	if !wasCurrent { // after a failure, there may be new credentials
		if s, err = connect(m.cache.ctx, m.location.Bucket); err != nil {
			return err
		}
	}
	found, err := m.list(m.cache.ctx, s)
	if err != nil {
		return err
	}
	m.mu.Lock()
	m.store, m.notice, m.unserved = s, found.notice, found.unserved
	same := maps.EqualFunc(m.entries, found.objects, func(e *entry, o object) bool { return e.object == o })
	m.mu.Unlock()
	switch {
	case same:
	case m.location.IsDatabase():
		err = m.replaceDatabase(j, s, found.objects)
	default:
		err = m.change(found.objects, false, placeEmpty)
	}
	if err != nil {
		return err
	}
	return m.fetchForInit(j)
}

// replaceDatabase puts a database and its logs in place together.
func (m *Mirror) replaceDatabase(j *job, s *store, objects map[string]object) error {
	b := m.cache.newBatch(s, m.location.String(), slices.Collect(maps.Values(objects)))
	defer b.discard()
	if err := m.checkSize(b.url, 0, b.objects); err != nil {
		return err
	}
	j.batch.Store(b)
	if err := b.run(); err != nil {
		return err
	}
	return m.change(objects, true, func(e *entry) error {
		e.fetched = true
		return os.Rename(b.staged[slices.Index(b.objects, e.object)], e.path)
	})
}

func placeEmpty(e *entry) error {
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	// Exclusive, as a file system that ignores case could take two keys for one file.
	file, err := os.OpenFile(e.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// change makes the entries those of a listing. It waits for running calls if
// told to, or if a file goes, as they could otherwise see a part of a table.
func (m *Mirror) change(objects map[string]object, alone bool, place func(*entry) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, e := range m.entries {
		alone = alone || e.object != objects[name]
	}
	if alone {
		m.mu.Unlock()
		err := m.inUse.Acquire(m.cache.ctx, allCalls)
		m.mu.Lock()
		if err != nil {
			return err
		}
		defer m.inUse.Release(allCalls)
	}
	if m.entries == nil {
		return os.ErrClosed
	}
	m.glanced = false
	for name, e := range m.entries {
		if e.object == objects[name] {
			continue
		}
		if err := os.Remove(name); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		delete(m.entries, name)
		// An empty folder could be in the way of a file, or still mark a Delta table.
		for dir := filepath.Dir(name); len(dir) > len(m.path) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	for name, o := range objects {
		if m.entries[name] != nil {
			continue
		}
		e := &entry{object: o, path: name}
		if err := place(e); err != nil {
			return err
		}
		m.entries[name] = e
	}
	return nil
}

// listing is what a source holds now.
type listing struct {
	// objects are by their paths in the mirror. None is empty.
	objects map[string]object
	// notice tells of anything that may be missing from them.
	notice string
	// unserved names the objects of a prefix that are no data files.
	unserved string
}

func (m *Mirror) list(ctx context.Context, s *store) (listing, error) {
	if m.location.IsPrefix() {
		objects, err := s.list(ctx, m.location.Key)
		if err != nil {
			return listing{}, err
		}
		found := layOut(m.location, m.path, objects, m.options)
		if len(found.objects) == 0 {
			return found, engine.Errorf(engine.FileNotFoundError, "There are no data files under %s.", m.location).
				WithHint("%s", strings.TrimSpace("A prefix serves Parquet, CSV, JSON and Excel files. A DuckDB file needs its own URL, with an extension. "+found.unserved))
		}
		return found, nil
	}
	o, err := s.stat(ctx, m.location.Key)
	if err != nil {
		return listing{}, err
	}
	if o.size == 0 {
		return listing{}, engine.Errorf(engine.IOException, "%s is empty.", m.location).WithHint(prefixHint)
	}
	found := listing{objects: map[string]object{m.path: o}}
	if m.location.IsDatabase() {
		err = m.addLogs(ctx, s, &found)
	}
	return found, err
}

// addLogs adds the write-ahead logs, which hold commits that the database file lacks.
func (m *Mirror) addLogs(ctx context.Context, s *store, found *listing) error {
	for _, log := range source.DatabaseFiles(m.path)[1:] {
		key := m.location.Key + strings.TrimPrefix(log, m.path)
		switch o, err := s.stat(ctx, key); {
		case err == nil && o.size > 0:
			found.objects[log] = o
		case err == nil, engine.AsError(err).Type == engine.FileNotFoundError:
		case engine.AsError(err).Type != engine.PermissionError:
			return err
		case path.Ext(key) == ".wal": // without s3:ListBucket, a missing key is refused too
			found.notice = fmt.Sprintf("S3 refuses to say whether %s exists; any commits in it are left out.", s.url(key))
		}
	}
	return nil
}

// layOut gives a prefix's data files their paths under root.
func layOut(prefix source.S3, root string, objects []object, options Options) listing {
	found := listing{objects: map[string]object{}}
	var leftOut, others []string
	folders := map[string]bool{}
	for _, o := range objects {
		relative, isUnder := strings.CutPrefix(o.key, prefix.Key)
		hidden := strings.Contains("/"+relative, "/.") // which covers ".." too
		if !isUnder || hidden || o.size <= 0 {
			continue
		}
		if !datafile.IsServed(options.Rules, relative) {
			url := source.S3{Bucket: prefix.Bucket, Key: o.key}.String()
			if !slices.ContainsFunc(options.Sources, func(s source.Source) bool { return s.URL == url }) {
				others = append(others, filepath.Join(root, relative))
			}
			continue
		}
		name, ok := source.LocalName(relative)
		if !ok {
			leftOut = append(leftOut, o.key)
			continue
		}
		found.objects[filepath.Join(root, name)] = o
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			folders[filepath.Join(root, dir)] = true
		}
	}
	for folder := range folders {
		if o, isFileToo := found.objects[folder]; isFileToo {
			leftOut = append(leftOut, o.key)
			delete(found.objects, folder)
		}
	}
	found.unserved = datafile.UnservedAmong(root, slices.Collect(maps.Keys(found.objects)), others)
	if len(leftOut) > 0 {
		found.notice = fmt.Sprintf("%d of the data files under %s are left out, as their keys cannot be paths, such as %.100q.", len(leftOut), prefix, slices.Min(leftOut))
	}
	return found
}
