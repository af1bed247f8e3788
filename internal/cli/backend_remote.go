package cli

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/engine/remote/motherduck"
	"github.com/duckgate/duckgate/internal/engine/remote/trino"
	"github.com/duckgate/duckgate/internal/source"
)

// elsewhere serves a source that has an engine of its own.
type elsewhere struct{ engine *remote.Engine }

// startBackend launches what serves some located sources, of which DuckDB would attach these.
func (a *app) startBackend(located []string, attached []duckdb.Source, initSQL string, shared bool) (backend, error) {
	if !slices.ContainsFunc(located, source.IsRemote) {
		return a.startSources(attached, initSQL, shared)
	}
	c := a.config
	helper := &remote.Helper{Options: local.Options{
		Sandbox: c.Sandbox, HomeDir: c.HomeDir,
		Engine: duckdb.Options{ReadWrite: c.ReadWrite, MemoryLimit: c.MemoryLimit, MaxTempSize: c.MaxTempSize},
	}}
	open := openTrino
	if motherduck.IsSource(located[0]) {
		open = openMotherDuck
	}
	opened, err := open(c, located[0], helper)
	return elsewhere{opened}, err
}

func openMotherDuck(c *config.Config, name string, helper *remote.Helper) (*remote.Engine, error) {
	address, err := motherduck.Parse(name)
	if err != nil {
		return nil, err
	}
	address.Parameters = address.Over(c.MotherDuck.Parameters.Over(motherduck.Parameters{Token: c.MotherDuck.Token}))
	return motherduck.Open(motherduck.Options{Address: address, Host: c.MotherDuck.Host}, helper)
}

func openTrino(c *config.Config, name string, helper *remote.Helper) (*remote.Engine, error) {
	address, err := trino.Parse(name)
	if err != nil {
		return nil, err
	}
	options := trino.Options{Address: address, ReadWrite: c.ReadWrite}
	// A caller can name any host in a switch, so only the operator's get the credentials.
	chosen := address.Host == c.Trino.Host
	for _, atStart := range c.Sources {
		if given, err := trino.Parse(atStart); err == nil && given.Host == address.Host {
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

func (e elsewhere) newSession(_, name string) engine.Session { return e.engine.NewSession(name) }

func (e elsewhere) dialect() *engine.Dialect { return e.engine.Dialect }

// ready does not ask the remote: one that is down now may answer the first call.
func (elsewhere) ready(context.Context) error { return nil }

func (elsewhere) published(context.Context) ([]duckdb.Published, error) { return nil, nil }

func (e elsewhere) close() { e.engine.Close() }
