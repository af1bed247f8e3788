package config

import (
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/source"
)

// MotherDuck says how to reach md: sources.
type MotherDuck struct {
	Host, Token string
	Parameters  source.Parameters
}

// Trino holds the credentials for trino:// sources.
type Trino struct {
	Password, Token string
	// Host may be given them, besides a source given at start.
	Host string
}

var remoteSettings = []Setting{
	{
		Name: "max-download", Placeholder: "SIZE", Default: "10GB",
		Help:  "The most that an S3 source may hold at once, and the size of the cache.",
		apply: one(func(c *Config) *int64 { return &c.MaxDownload }, parseSize),
	},
	{
		Name: "s3-check-interval", Placeholder: "TIME", Default: "60",
		Help:  "How long an S3 source is served before a call checks it for changes.",
		apply: one(func(c *Config) *time.Duration { return &c.S3CheckInterval }, parseDuration),
	},
	{
		Name: "motherduck-token", OtherVariables: []string{"motherduck_token", "MOTHERDUCK_TOKEN"}, Placeholder: "TOKEN",
		Help:  "The access token for md: sources.",
		apply: one(func(c *Config) *string { return &c.MotherDuck.Token }, parseText),
	},
	{
		Name: "motherduck-host", Placeholder: "HOST", Default: source.MotherDuckHost,
		Help: "MotherDuck's Postgres endpoint in the account's region, with an optional port.",
		apply: one(func(c *Config) *string { return &c.MotherDuck.Host }, func(v Value) (string, error) {
			_, _, err := source.SplitHost(v.Text)
			return v.Text, err
		}),
	},
	{
		Name: "motherduck-connection-parameters", OtherVariables: []string{"MCP_MOTHERDUCK_CONNECTION_PARAMETERS"}, Placeholder: "TEXT",
		Help: "Parameters for md: sources, such as attach_mode=single&session_name=mcp.",
		apply: one(func(c *Config) *source.Parameters { return &c.MotherDuck.Parameters },
			func(v Value) (source.Parameters, error) { return source.ParseParameters(v.Text) }),
	},
	{
		Name: "motherduck-saas-mode", Aliases: []string{"saas-mode"}, OtherVariables: []string{"MCP_SAAS_MODE"}, Kind: Switch,
		Help:  "Changes nothing: SQL on MotherDuck never reaches this machine's files or extensions.",
		apply: one(func(*Config) *bool { return new(bool) }, parseBool),
	},
	{
		Name: "trino-password", OtherVariables: []string{"TRINO_PASSWORD"}, Placeholder: "PASSWORD",
		Help:  "The password of a trino:// source's user.",
		apply: one(func(c *Config) *string { return &c.Trino.Password }, func(v Value) (string, error) { return v.Text, nil }),
	},
	{
		Name: "trino-token", OtherVariables: []string{"TRINO_TOKEN"}, Placeholder: "TOKEN",
		Help:  "A bearer token for Trino, in place of a password.",
		apply: one(func(c *Config) *string { return &c.Trino.Token }, parseText),
	},
	{
		Name: "trino-host", Placeholder: "HOST:PORT",
		Help: "A cluster that gets Trino's password or token when a caller switches to it.",
		apply: one(func(c *Config) *string { return &c.Trino.Host }, func(v Value) (string, error) {
			_, _, err := net.SplitHostPort(v.Text)
			return strings.ToLower(v.Text), err
		}),
	},
}

func (c *Config) checkRemote() error {
	switch {
	case !slices.ContainsFunc(c.Sources, source.IsRemote):
		return nil
	case len(c.Sources) > 1 || c.Demo:
		return errors.New("a MotherDuck or Trino source runs the SQL itself, so it cannot be served beside another; --allow-switch-databases lets a caller move between them")
	case c.InitSQL != "" || len(c.Extensions) > 0:
		return errors.New("--init-sql and --extension set up the local DuckDB, which a MotherDuck or Trino source does not use")
	}
	return nil
}
