package config

import (
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/source"

	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// Kind is the shape of a setting's value.
type Kind int

// The kinds.
const (
	Text Kind = iota
	Switch
	Number
	List
)

// Setting declares a flag, its environment variables and its reference entry.
type Setting struct {
	Name    string
	Aliases []string
	// OtherVariables are read after DUCKGATE_NAME, for those who move from another server.
	OtherVariables []string
	Kind           Kind
	// Placeholder stands for the value in help.
	Placeholder string
	Default     string
	// DefaultText describes a default that is worked out at start.
	DefaultText string
	Help        string
	// separator splits a List given in one variable. Zero is none.
	separator rune
	apply     func(*Config, []Value) error
}

const (
	configSetting       = "config"
	builtinToolsSetting = "builtin-tools"
)

// minChars leaves room for the words that say a reply was cut.
const minChars = 600

// Settings lists every setting, in the order of the reference.
var Settings = slices.Concat(coreSettings, remoteSettings, httpSettings)

var coreSettings = []Setting{
	{
		Name: "db-path", OtherVariables: []string{"MCP_DB_PATH"}, Kind: List, Placeholder: "SOURCE", DefaultText: ":memory:",
		Help:  "A source, the same as a bare argument. NAME=SOURCE gives it a database name.",
		apply: list(func(c *Config) *[]string { return &c.Sources }, parseSource),
	},
	{
		Name: "demo", Kind: Switch,
		Help:  "Serve a built-in shop database.",
		apply: one(func(c *Config) *bool { return &c.Demo }, parseBool),
	},
	{
		Name: configSetting, Placeholder: "FILE",
		Help:  "A YAML file of settings and named tools.",
		apply: one(func(c *Config) *string { return &c.File }, parseFile),
	},
	{
		Name: "read-write", OtherVariables: []string{"MCP_READ_WRITE"}, Kind: Switch,
		Help:  "Allow writes, and create a missing database file with its folders.",
		apply: one(func(c *Config) *bool { return &c.ReadWrite }, parseBool),
	},
	{
		Name: "read-only", Aliases: []string{"readonly"}, Kind: Switch, DefaultText: "on",
		Help: "Allow no writes. It is an error beside --read-write.",
		apply: func(c *Config, values []Value) error {
			// Turning this off is not asking for writes.
			readOnly, err := parseAll(values, parseBool)
			c.ReadWrite = c.ReadWrite && !slices.Contains(readOnly, true)
			return err
		},
	},
	{
		Name: "allow-dir", Kind: List, Placeholder: "DIR", separator: os.PathListSeparator,
		Help:  "A folder that SQL may read, and never write. An s3:// prefix, for --extension httpfs, also gives the engine the network.",
		apply: applyAllowDirs,
	},
	{
		Name: "export-dir", Placeholder: "DIR",
		Help:  "The only folder in which files can be created. Turns the export tool on.",
		apply: one(func(c *Config) *string { return &c.ExportDir }, parsePath),
	},
	{
		Name: "allow-attach", Kind: Switch,
		Help:  "Let SQL attach :memory:, or a DuckDB file in an allowed folder for reading.",
		apply: one(func(c *Config) *bool { return &c.AllowAttach }, parseBool),
	},
	{
		Name: "allow-set", Kind: Switch,
		Help:  "Let SQL change settings that neither widen access nor lift a limit.",
		apply: one(func(c *Config) *bool { return &c.AllowSet }, parseBool),
	},
	{
		Name: "allow-switch-databases", OtherVariables: []string{"MCP_ALLOW_SWITCH_DATABASES"}, Kind: Switch,
		Help:  "Turn on the tool that switches to any DuckDB file that the server's user can open.",
		apply: one(func(c *Config) *bool { return &c.AllowSwitch }, parseBool),
	},
	{
		Name: builtinToolsSetting, Kind: List, Placeholder: "LIST",
		Help:  "The built-in tools to serve, separated by commas, or false for none.",
		apply: applyBuiltinTools,
	},
	{
		Name: "extension", Kind: List, Placeholder: "NAME", separator: ',',
		Help:  "A DuckDB extension to install and load at start.",
		apply: list(func(c *Config) *[]string { return &c.Extensions }, parseText),
	},
	{
		Name: "init-sql", OtherVariables: []string{"MCP_INIT_SQL"}, Placeholder: "SQL",
		Help:  "Trusted SQL, or a file of it, to run before the lockdown.",
		apply: applyInitSQL,
	},
	{
		Name: "max-rows", OtherVariables: []string{"MCP_MAX_ROWS"}, Kind: Number, Placeholder: "N", Default: "1024",
		Help:  "The most rows in one reply.",
		apply: replyLimit(func(c *Config) *int { return &c.MaxRows }, 1),
	},
	{
		Name: "max-chars", OtherVariables: []string{"MCP_MAX_CHARS"}, Kind: Number, Placeholder: "N", Default: "50000",
		Help:  "The most characters in one reply. Less than 600 counts as 600.",
		apply: replyLimit(func(c *Config) *int { return &c.MaxChars }, minChars),
	},
	{
		Name: "preview-chars", Kind: Number, Placeholder: "N", Default: "8000",
		Help:  "The size of a reply when the call names no limit. It follows --max-chars when only that is given.",
		apply: replyLimit(func(c *Config) *int { return &c.PreviewChars }, minChars),
	},
	{
		Name: "query-timeout", OtherVariables: []string{"MCP_QUERY_TIMEOUT"}, Placeholder: "TIME", Default: "30",
		Help:  "The longest a call may take: seconds, a duration such as 2m, or 0 or -1 for no limit.",
		apply: one(func(c *Config) *time.Duration { return &c.QueryTimeout }, parseTimeout),
	},
	{
		Name: "memory-limit", Placeholder: "SIZE", DefaultText: "half of the memory available",
		Help:  "The engine's memory, such as 4GB.",
		apply: one(func(c *Config) *int64 { return &c.MemoryLimit }, parseSize),
	},
	{
		Name: "max-temp-size", Placeholder: "SIZE", Default: "10GB",
		Help:  "The most that queries may spill to disk.",
		apply: one(func(c *Config) *int64 { return &c.MaxTempSize }, parseSize),
	},
	{
		Name: "threads", Kind: Number, Placeholder: "N", DefaultText: "all cores",
		Help:  "The engine's threads.",
		apply: one(func(c *Config) *int { return &c.Threads }, parseIntFrom(1)),
	},
	{
		Name: "ephemeral-connections", OtherVariables: []string{"MCP_EPHEMERAL_CONNECTIONS"}, Kind: Switch, DefaultText: "on",
		Help:  "Unlock the files while idle: the opposite of --keep-connection.",
		apply: one(func(c *Config) *bool { return &c.KeepConnection }, parseNegatedBool),
	},
	{
		Name: "keep-connection", Aliases: []string{"no-ephemeral-connections"}, Kind: Switch,
		Help:  "Hold the files' locks while idle.",
		apply: one(func(c *Config) *bool { return &c.KeepConnection }, parseBool),
	},
	{
		Name: "sandbox", Placeholder: "MODE", Default: string(sandbox.Auto),
		Help:  "The operating system's confinement of the engine: auto, require or off.",
		apply: one(func(c *Config) *sandbox.Mode { return &c.Sandbox }, parseSandbox),
	},
	{
		Name: "audit-log", Placeholder: "FILE",
		Help:  "A JSON Lines file that gets one record for each call.",
		apply: one(func(c *Config) *string { return &c.AuditLog }, parsePath),
	},
	{
		Name: "home-dir", Placeholder: "DIR", DefaultText: "the user's home",
		Help:  "The engine's home folder, where it keeps extensions.",
		apply: one(func(c *Config) *string { return &c.HomeDir }, parseFolder),
	},
}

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
