package cli

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/source/s3"
)

// mirrored serves sources, some of them in S3, through a local backend.
type mirrored struct {
	mirrors s3.Mirrors
	// local starts the backend when first called.
	local func() backend
	// initSQL says that it must not start before the mirrors have their files.
	initSQL bool

	mu      sync.Mutex
	started backend
	closed  bool
}

// startSources launches the backend for DuckDB's own kinds of sources, wherever they are kept.
func (a *app) startSources(sources []duckdb.Source, initSQL string, shared bool) (backend, error) {
	b := &mirrored{initSQL: initSQL != ""}
	sources = slices.Clone(sources)
	for i := range sources {
		if sources[i].URL == "" {
			continue
		}
		mirror, err := a.mirror(&sources[i], initSQL)
		if err != nil {
			return nil, err
		}
		b.mirrors = append(b.mirrors, s3.Served{Database: sources[i].Name, Mirror: mirror})
	}
	if b.mirrors == nil {
		return startLocal(a.config, sources, initSQL, shared), nil
	}
	b.local = sync.OnceValue(func() backend {
		started := startLocal(a.config, sources, initSQL, shared)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.started = started; b.closed {
			started.close()
		}
		return started
	})
	if !b.initSQL {
		b.local()
	}
	return b, nil
}

// mirror points a source at a new mirror of its URL.
func (a *app) mirror(source *duckdb.Source, initSQL string) (*s3.Mirror, error) {
	location, err := s3.Parse(source.URL)
	if err != nil {
		return nil, err
	}
	if a.cache == nil {
		// Only now is it known that a server which merely may switch uses S3.
		if err := a.config.CheckS3Privacy(); err != nil {
			return nil, engine.Errorf(engine.PermissionError, "%v", err)
		}
		if a.cache, err = s3.OpenCache(a.config.MaxDownload); err != nil {
			return nil, engine.Errorf(engine.IOException, "%v", err)
		}
	}
	mirror, err := a.cache.NewMirror(location, s3.Options{CheckEvery: a.config.S3CheckInterval, InitSQL: initSQL})
	switch {
	case err != nil:
		return nil, err
	case location.IsDatabase():
		source.Path = mirror.Path()
	default:
		source.Data = mirror.Path()
	}
	return mirror, nil
}

func (b *mirrored) newSession(token, name string) engine.Session {
	s := &mirroredSession{mirrors: b.mirrors}
	s.local = sync.OnceValue(func() engine.Session {
		s.opened.Store(true)
		return b.local().newSession(token, name)
	})
	s.checksAlone = !b.initSQL
	return s
}

func (b *mirrored) ready(ctx context.Context) error {
	if err := b.mirrors.Update(ctx); err != nil {
		return err
	}
	return b.local().ready(ctx)
}

func (b *mirrored) published(ctx context.Context) ([]duckdb.Published, error) {
	if b.initSQL {
		if err := b.mirrors.Update(ctx); err != nil {
			return nil, err
		}
	}
	return b.local().published(ctx)
}

func (b *mirrored) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed = true; b.started != nil {
		b.started.close()
	}
	for _, mirror := range b.mirrors {
		mirror.Close()
	}
}

type mirroredSession struct {
	mirrors s3.Mirrors
	local   func() engine.Session
	opened  atomic.Bool
	// checksAlone says that named tools are checked without S3, which would hold up the start.
	checksAlone bool
}

// Run implements engine.Session.
func (s *mirroredSession) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	if request.Mode != engine.Validate {
		return s.mirrors.Run(ctx, request, s.local)
	}
	response, err := s.local().Run(ctx, request)
	if err != nil && s.checksAlone {
		if _, mayBeInS3 := engine.AsError(err).MissingTable(); mayBeInS3 {
			return &engine.Response{}, nil
		}
	}
	return response, err
}

// Close implements engine.Session.
func (s *mirroredSession) Close() {
	if s.opened.Load() {
		s.local().Close()
	}
}

func (*mirrored) dialect() *engine.Dialect { return duckdb.Dialect }
