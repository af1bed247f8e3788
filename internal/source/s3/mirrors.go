// Package s3 serves objects in S3 from a private local mirror. It runs in the
// server, so the worker needs neither credentials nor the network.
package s3

import (
	"context"
	"errors"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
)

// Mirrors are the S3 sources of one engine.
type Mirrors []*Mirror

// Update waits until every mirror is current.
func (all Mirrors) Update(ctx context.Context) error {
	for i := 1; i < len(all); i++ {
		all[i].startCheck() // so that they run side by side
	}
	for _, m := range all {
		if err := m.update(ctx); err != nil {
			return all.failure(ctx, m, err)
		}
	}
	return nil
}

func (all Mirrors) failure(ctx context.Context, m *Mirror, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return all.reword(explain(m.location.String(), err))
}

// Serve puts a call to the worker while the mirrors are current. If the call needs
// files that are not here yet, the worker names them, and is asked again once they
// are, unless it had begun to run the call. With glance, some small tables are fetched in any case.
func (all Mirrors) Serve(ctx context.Context, glance bool, ask func() error) error {
	var needed []string
	for repeats := 0; ; {
		err := all.hold(ctx, glance, ask)
		if engine.ReasonOf(err) != engine.NotFetched || repeats == attempts {
			return all.reword(err)
		}
		known := len(needed)
		needed = slices.Compact(slices.Sorted(slices.Values(append(needed, engine.AsError(err).Files...))))
		if len(needed) == known {
			repeats++
		}
		for _, m := range all {
			if err := m.makeRoom(ctx, needed); err != nil {
				return all.failure(ctx, m, err)
			}
			// After a change, the next try starts with a new listing.
			if err := m.fetch(ctx, needed, nil); err != nil && (!errors.Is(err, errChanged) || repeats == attempts-1) {
				return all.failure(ctx, m, err)
			}
		}
		if failure := engine.AsError(err); failure.Started {
			return failure.WithHint("It has been now. The call was rolled back, and can be sent again.")
		}
	}
}

// hold keeps the mirrors' files as they are while the worker is asked.
func (all Mirrors) hold(ctx context.Context, glance bool, ask func() error) error {
	if err := all.Update(ctx); err != nil {
		return err
	}
	if glance {
		for _, m := range all {
			m.glance(ctx)
		}
	}
	for _, m := range all {
		if err := m.inUse.Acquire(ctx, 1); err != nil {
			return err
		}
		defer m.inUse.Release(1)
	}
	if err := ask(); err != nil {
		return err
	}
	for _, m := range all {
		m.mu.Lock()
		engine.Tell(ctx, m.notice)
		m.mu.Unlock()
	}
	return nil
}

// Catalog asks the worker, and adds what that does not know: the URLs, and the objects that
// are not served. A change in those alone must give another version too, so each is offset by their hash.
func (all Mirrors) Catalog(r engine.CatalogRequest, ask func(engine.CatalogRequest) (*engine.Catalog, error)) (*engine.Catalog, error) {
	unserved, offset := map[string]string{}, engine.Version(0)
	for _, m := range all {
		m.mu.Lock()
		unserved[m.database] = m.unserved
		m.mu.Unlock()
		offset += engine.Version(crc32.ChecksumIEEE([]byte(unserved[m.database]))) << 32
	}
	r.Known, r.Shared = r.Known-offset, slices.Clone(r.Shared)
	for i := range r.Shared {
		r.Shared[i] -= offset
	}
	catalog, err := ask(r)
	if err != nil {
		return nil, err
	}
	if catalog.Version != 0 {
		catalog.Version += offset
	}
	for i, database := range catalog.Databases {
		catalog.Databases[i].Unserved += unserved[database.Name]
	}
	all.showURLs(catalog)
	return catalog, nil
}

func (all Mirrors) showURLs(catalog *engine.Catalog) {
	for _, m := range all {
		for _, table := range catalog.Relations {
			if file := table.File; file != nil && table.Database == m.database {
				file.Path, file.Problem = filepath.ToSlash(m.withURLs(file.Source)), m.withURLs(file.Problem)
			}
		}
	}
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
		case failure.Reason == engine.ReadOnlyDatabase && failure.Subject == m.database:
			failure.Hint = "S3 sources are always read-only. CREATE TEMP TABLE can hold a changed copy."
		case failure.Reason == engine.FileDenied && strings.HasPrefix(failure.Subject, m.location.String()):
			failure.Hint = "Query it by the table name that list_tables gives."
		}
		failure.Message = m.withURLs(failure.Message)
	}
	return err
}
