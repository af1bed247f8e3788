// Package config declares every setting once, and reads them from flags,
// environment variables and the config file.
package config

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
	"github.com/duckgate/duckgate/internal/tools"
)

// Config is a complete, valid set-up. Its paths are absolute.
type Config struct {
	Sources    []string
	Demo       bool
	AllowDirs  []string
	AllowURLs  []string
	Extensions []string
	InitSQL    string
	// InitFile is the file that InitSQL came from, if any.
	InitFile       string
	HomeDir        string
	KeepConnection bool
	Sandbox        sandbox.Mode
	AuditLog       string
	HTTP           HTTP
	// Rehearsal is no setting: check and install name here the only folder in which anything may change.
	Rehearsal  string
	MotherDuck MotherDuck
	Trino      Trino

	ReadWrite, AllowAttach, AllowSet, AllowSwitch bool
	ExportDir                                     string
	// BuiltinTools is nil for the default set.
	BuiltinTools []string

	// File is the config file, from which Instructions and Tools come.
	File         string
	Instructions string
	Tools        []tools.Named

	MaxRows, MaxChars, PreviewChars int
	// QueryTimeout of zero is none.
	QueryTimeout time.Duration
	// MemoryLimit and Threads are zero to leave them to the engine.
	MemoryLimit, MaxTempSize int64
	Threads                  int

	MaxDownload     int64
	S3CheckInterval time.Duration
}

// Value is one value given for a setting.
type Value struct {
	Text string
	// Origin names where it was given, for error messages.
	Origin string
	// Dir is what a relative path is relative to; empty is the working folder.
	Dir string
}

// Layer holds the values from one place, by setting name.
type Layer map[string][]Value

const defaultPreviewChars = 8000

// Load builds a set-up from flags, then variables, then the file, then defaults.
func Load(flags Layer, lookupEnv func(string) (string, bool)) (*Config, error) {
	variables, err := environment(lookupEnv)
	if err != nil {
		return nil, err
	}
	config := &Config{}
	fromFile := &file{}
	if named := slices.Concat(variables[configSetting], flags[configSetting]); len(named) > 0 {
		if config.File, err = parseFile(named[len(named)-1]); err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if fromFile, err = readFile(config.File); err != nil {
			return nil, err
		}
	}
	config.Instructions, config.Tools = fromFile.instructions, fromFile.tools
	for _, token := range fromFile.tokens {
		value, _ := lookupEnv(token.Variable)
		token.Secret = strings.TrimSpace(value)
		config.HTTP.Tokens = append(config.HTTP.Tokens, token)
	}
	given := map[string]bool{}
	for i, layer := range []Layer{defaults(), fromFile.settings, variables, flags} {
		if layer.isOn("read-only") && layer.isOn("read-write") {
			return nil, fmt.Errorf("%s and %s contradict each other", layer["read-only"][0].Origin, layer["read-write"][0].Origin)
		}
		for _, setting := range Settings {
			if values := layer[setting.Name]; values != nil {
				given[setting.Name] = i > 0
				if err := setting.apply(config, values); err != nil {
					return nil, err
				}
			}
		}
	}
	if !given["preview-chars"] && given["max-chars"] {
		config.PreviewChars = config.MaxChars
	}
	config.PreviewChars = min(config.PreviewChars, config.MaxChars)
	return config, errors.Join(config.HTTP.check(), config.checkRemote(), config.checkPrivateFiles())
}

func (l Layer) isOn(name string) bool {
	return slices.ContainsFunc(l[name], func(v Value) bool {
		on, _ := parseBool(v)
		return on
	})
}

// PrivateFiles lists the files that SQL must never read or overwrite.
func (c *Config) PrivateFiles() []string {
	files := []string{c.File, c.AuditLog, c.HTTP.TLSKey}
	if path, err := auth.TokenFile(); err == nil {
		if _, err := os.Stat(path); err == nil || c.HTTP.On {
			files = append(files, path)
		}
	}
	files = append(files, c.privateS3Files()...)
	return slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

// Secrets lists the credentials that must show in no log.
func (c *Config) Secrets() []string {
	secrets := append(c.remoteSecrets(), c.HTTP.AuthToken)
	for _, token := range c.HTTP.Tokens {
		secrets = append(secrets, token.Secret)
	}
	return secrets
}

// TrustedFiles lists the files that decide what the next start allows, so no export may replace them.
func (c *Config) TrustedFiles() []string {
	if c.InitFile == "" {
		return c.PrivateFiles()
	}
	return append(c.PrivateFiles(), c.InitFile)
}

func (c *Config) checkPrivateFiles() error {
	if runtime.GOOS == "linux" && slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return dir == "/" || paths.In("/proc", dir) }) {
		return errors.New("--allow-dir: SQL could read the server's environment and tokens under /proc; allow a narrower folder")
	}
	if c.HTTP.hasManyTokens() && slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return paths.Holds(dir, paths.Resolve(os.TempDir())) }) {
		return fmt.Errorf("--allow-dir: SQL could read what other tokens spill to %s; allow a narrower folder, or set TMPDIR to another", os.TempDir())
	}
	for _, path := range c.PrivateFiles() {
		resolved := paths.Resolve(path)
		if slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return paths.Holds(dir, resolved) || paths.Holds(resolved, dir) }) {
			return fmt.Errorf("SQL could read %s, because it is in a folder given with --allow-dir; move it, or allow a narrower folder", path)
		}
		if slices.ContainsFunc(c.Sources, func(s string) bool {
			data := paths.Resolve(s)
			return duckdb.Source{Data: data}.MayServe(paths.Respell(data, resolved))
		}) {
			return fmt.Errorf("SQL could read %s, because it would be served as a data file; move it out of the source", path)
		}
	}
	return nil
}

func defaults() Layer {
	layer := Layer{}
	for _, setting := range Settings {
		if setting.Default != "" {
			layer[setting.Name] = []Value{{Text: setting.Default, Origin: "the default of --" + setting.Name}}
		}
	}
	return layer
}

// Variables lists the setting's environment variables, in order of precedence.
func (s *Setting) Variables() []string {
	return append([]string{"DUCKGATE_" + strings.ToUpper(s.Key())}, s.OtherVariables...)
}

// Key is the setting's name with underscores.
func (s *Setting) Key() string { return strings.ReplaceAll(s.Name, "-", "_") }

// InFile says whether the config file may hold the setting.
func (s *Setting) InFile() bool { return s.Name != configSetting }

func environment(lookupEnv func(string) (string, bool)) (Layer, error) {
	layer := Layer{}
	var problems []error
	for _, setting := range Settings {
		for _, name := range setting.Variables() {
			// Clients fill in an unset option as an empty variable.
			text, _ := lookupEnv(name)
			if text == "" || layer[setting.Name] != nil {
				continue
			}
			texts, err := setting.splitVariable(text)
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			}
			for _, text := range texts {
				layer[setting.Name] = append(layer[setting.Name], Value{Text: text, Origin: name})
			}
		}
	}
	return layer, errors.Join(problems...)
}
