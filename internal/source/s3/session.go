package s3

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
)

// Mirrors are the S3 sources of one engine.
type Mirrors []Served

// Served is a mirror under its database's name.
type Served struct {
	Database string
	*Mirror
}

// Update waits until every mirror is current.
func (all Mirrors) Update(ctx context.Context) error {
	for _, m := range all[1:] {
		m.startCheck() // so that they run side by side
	}
	for _, m := range all {
		if err := m.update(ctx); err != nil {
			return all.failure(ctx, m, err)
		}
	}
	return nil
}

func (all Mirrors) failure(ctx context.Context, m Served, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return all.reword(explain(m.location.String(), err))
}

// Run runs a request on the session that open returns, and again each time
// that the worker stops for a file that has not been fetched.
func (all Mirrors) Run(ctx context.Context, request *engine.Request, open func() engine.Session) (*engine.Response, error) {
	var notice string // of the tries that were given up
	var needed []string
	for repeats := 0; ; {
		response, err := all.runOnce(ctx, request, open)
		if err == nil {
			response.Notice = strings.TrimSpace(notice + " " + response.Notice)
			return all.complete(response), nil
		}
		wanted, known := engine.AsError(err).Unfetched, len(needed)
		if needed = slices.Compact(slices.Sorted(slices.Values(append(needed, wanted...)))); len(needed) == known {
			repeats++
		}
		if wanted == nil || repeats > attempts {
			return nil, engine.WithNotice(all.reword(err), notice)
		}
		notice = strings.TrimSpace(notice + " " + engine.Notice(err))
		request = new(*request)
		request.Resumed = true
		for _, m := range all {
			if err := m.makeRoom(ctx, needed); err != nil {
				return nil, engine.WithNotice(all.failure(ctx, m, err), notice)
			}
			// After a change, the next try starts with a new listing.
			if err := m.fetch(ctx, needed); err != nil && (!errors.Is(err, errChanged) || repeats == attempts-1) {
				return nil, engine.WithNotice(all.failure(ctx, m, err), notice)
			}
		}
	}
}

func (all Mirrors) runOnce(ctx context.Context, request *engine.Request, open func() engine.Session) (*engine.Response, error) {
	if err := all.Update(ctx); err != nil {
		return nil, err
	}
	if request.ReadFiles {
		for _, m := range all {
			m.glance(ctx)
		}
	}
	for _, m := range all {
		if err := m.inUse.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer m.inUse.Release(1)
	}
	return open().Run(ctx, request)
}

// complete adds what only the server knows to a response.
func (all Mirrors) complete(response *engine.Response) *engine.Response {
	for _, m := range all {
		m.mu.Lock()
		response.Notice = strings.TrimSpace(response.Notice + " " + m.notice)
		m.mu.Unlock()
		for i := range response.DataFiles {
			if file := &response.DataFiles[i]; file.Database == m.Database {
				file.Path, file.Problem = m.urlOf(file.Path), m.withURLs(file.Problem)
			}
		}
	}
	return response
}

// urlOf takes a path as replies show those of local data files.
func (m *Mirror) urlOf(shown string) string {
	url, base := m.location.String(), filepath.Base(m.path)
	if !m.location.isPrefix() {
		return url + strings.TrimPrefix(shown, base)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if shown == base+"/" && !m.hasFolder(base) { // the prefix is itself one table
		return url
	}
	return url + shown
}

func (m *Mirror) hasFolder(name string) bool {
	for _, e := range m.entries {
		if strings.HasPrefix(e.key, m.location.Key+name+"/") {
			return true
		}
	}
	return false
}

func (m *Mirror) withURLs(text string) string {
	return strings.ReplaceAll(text, m.path, strings.TrimSuffix(m.location.String(), "/"))
}

// reword makes the worker's failure speak of S3, of which the worker knows nothing.
func (all Mirrors) reword(err error) error {
	failure, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return err
	}
	for _, m := range all {
		switch {
		case failure.Type == engine.PermissionError && strings.Contains(failure.Message, `"`+m.Database+`" which is attached in read-only mode`):
			failure.Hint = "S3 sources are always read-only. CREATE TEMP TABLE can hold a changed copy."
		case failure.Type == engine.PermissionError && strings.Contains(failure.Message, `Cannot access file "`+m.location.String()):
			failure.Hint = "Query it by the table name that list_tables gives."
		}
		failure.Message = m.withURLs(failure.Message)
	}
	return err
}
