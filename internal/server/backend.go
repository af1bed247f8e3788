package server

import (
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/engine/remote/motherduck"
	"github.com/duckgate/duckgate/internal/engine/remote/trino"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// startBackend launches what serves some located sources. The options are for those that DuckDB reads.
func (s *Server) startBackend(located []string, options local.Options) (engine.Backend, error) {
	if !slices.ContainsFunc(located, source.IsRemote) {
		return local.Start(options)
	}
	c := s.Config
	options.Engine = duckdb.Options{ReadWrite: c.ReadWrite, MemoryLimit: c.MemoryLimit, MaxTempSize: c.MaxTempSize, HasSiblings: c.AllowSwitch}
	options.Tokens = 0 // no caller has a session there
	if source.IsMotherDuck(located[0]) {
		return openMotherDuck(c, located[0], &remote.Helper{Options: options})
	}
	return openTrino(c, located[0], &remote.Helper{Options: options})
}

// localOptions are those for one caller, with no --init-sql.
func (s *Server) localOptions(sources []source.Source) local.Options {
	c := s.Config
	return local.Options{
		Sandbox: c.Sandbox, HomeDir: c.HomeDir, Cache: s.openCache, CheckEvery: c.S3CheckInterval, Memory: &s.memory,
		Engine: duckdb.Options{
			Sources: sources, FileRules: c.Files, Extensions: c.Extensions, KeepConnection: c.KeepConnection, Rehearsal: c.Rehearsal,
			ReadWrite: c.ReadWrite, AllowDirs: c.AllowDirs, AllowURLs: c.AllowURLs, AllowAttach: c.AllowAttach, AllowSet: c.AllowSet,
			MemoryLimit: c.MemoryLimit, MaxTempSize: c.MaxTempSize, Threads: c.Threads, HasSiblings: c.AllowSwitch,
		},
	}
}

func (s *Server) openCache() (_ *s3.Cache, err error) {
	if s.cache != nil {
		return s.cache, nil
	}
	// Only now is it known that a server which merely may switch uses S3.
	switched := *s.Config
	switched.Sources = append(slices.Clone(switched.Sources), "s3://any")
	if err := CheckPrivacy(&switched); err != nil {
		return nil, engine.Errorf(engine.PermissionError, "%v", err)
	}
	if s.cache, err = s3.OpenCache(s.Config.MaxDownload); err != nil {
		return nil, engine.Errorf(engine.IOException, "%v", err)
	}
	return s.cache, nil
}

func openMotherDuck(c *config.Config, name string, helper *remote.Helper) (*remote.Engine, error) {
	address, err := source.ParseMotherDuck(name)
	if err != nil {
		return nil, err
	}
	address.Parameters = address.Over(c.MotherDuck.Parameters.Over(source.Parameters{Token: c.MotherDuck.Token}))
	return motherduck.Open(motherduck.Options{MotherDuck: address, Host: c.MotherDuck.Host}, helper)
}

func openTrino(c *config.Config, name string, helper *remote.Helper) (*remote.Engine, error) {
	address, err := source.ParseTrino(name)
	if err != nil {
		return nil, err
	}
	options := trino.Options{Trino: address, ReadWrite: c.ReadWrite}
	// A caller can name any host in a switch, so only the operator's get the credentials.
	chosen := address.Host == c.Trino.Host
	for _, atStart := range c.Sources {
		if given, err := source.ParseTrino(atStart); err == nil && given.Host == address.Host {
			// Where Trino checks no credentials, the name alone gives a user's rights.
			if chosen = true; given.User != address.User {
				return nil, engine.Errorf(engine.PermissionError, "This server uses that cluster only as the user %s.", given.User)
			}
		}
	}
	if chosen {
		options.Password, options.Token = c.Trino.Password, c.Trino.Token
	}
	return trino.Open(options, helper)
}

// maxSwitched bounds the processes that switching can start.
const maxSwitched = 16

// open connects to the source that a caller switches to. --init-sql belongs to
// the sources given at start, so it does not run.
func (s *Server) open(who engine.Owner, path string, create bool) (gate.Connection, error) {
	if !source.IsRemote(path) && source.IsData(path) && !paths.InAny(s.Config.AllowDirs, paths.Resolve(path)) {
		return gate.Connection{}, engine.Errorf(engine.PermissionError, "%s is not in an allowed folder.", path).
			WithHint("Data files and folders can be opened only inside those given with --allow-dir.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.switched) >= maxSwitched {
		return gate.Connection{}, engine.Errorf(engine.TimeoutError, "The server is busy: %d callers are on other databases.", maxSwitched).WithHint("Retry later.")
	}
	sources, err := source.Resolve([]string{path}, false, create && s.Config.ReadWrite)
	if err != nil {
		return gate.Connection{}, err
	}
	if len(sources) > 0 && sources[0].Data != "" {
		sources[0].Origin.Within = s.Config.AllowDirs // a repointed link could lead out of the allowed folders
	}
	opened, err := s.startBackend([]string{path}, s.localOptions(sources))
	if err != nil {
		return gate.Connection{}, err
	}
	s.switched[opened] = true
	return gate.Connection{Name: source.Shown(path), Dialect: opened.Dialect(), Session: opened.NewSession(engine.Owner{Name: who.Name}), Release: func() {
		opened.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.switched, opened)
	}}, nil
}
