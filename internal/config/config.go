// Package config declares every setting once, and reads them from flags,
// environment variables and the config file.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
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
	Tools        []Tool

	MaxRows, MaxChars, PreviewChars int
	// QueryTimeout of zero is none.
	QueryTimeout time.Duration
	// MemoryLimit and Threads are zero to leave them to the engine.
	MemoryLimit, MaxTempSize int64
	Threads                  int

	Files []datafile.Rule

	MaxDownload     int64
	S3CheckInterval time.Duration

	// Warnings tell of values that were not taken as given.
	Warnings []string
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

// Load builds a set-up from flags, then variables, then the file, then defaults.
func Load(flags Layer, lookupEnv func(string) (string, bool)) (*Config, error) {
	variables, err := environment(lookupEnv)
	if err != nil {
		return nil, err
	}
	config := &Config{}
	var fromFile Layer
	if named := slices.Concat(variables[configSetting], flags[configSetting]); len(named) > 0 {
		if config.File, err = parseFile(named[len(named)-1]); err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if fromFile, err = config.readFile(); err != nil {
			return nil, err
		}
	}
	for i, token := range config.HTTP.Tokens {
		value, _ := lookupEnv(token.Variable)
		config.HTTP.Tokens[i].Secret = strings.TrimSpace(value)
	}
	given := map[string]bool{}
	for i, layer := range []Layer{defaults(), fromFile, variables, flags} {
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
	return config, errors.Join(config.HTTP.check(), config.checkRemote())
}

func (l Layer) isOn(name string) bool {
	return slices.ContainsFunc(l[name], func(v Value) bool {
		on, _ := parseBool(v)
		return on
	})
}

// Secrets lists the credentials that must show in no log.
func (c *Config) Secrets() []string {
	secrets := []string{c.MotherDuck.Token, c.MotherDuck.Parameters.Token, c.Trino.Password, c.Trino.Token, c.HTTP.AuthToken}
	for _, name := range c.Sources {
		if address, err := source.ParseMotherDuck(name); err == nil && source.IsMotherDuck(name) {
			secrets = append(secrets, address.Token)
		}
	}
	for _, token := range c.HTTP.Tokens {
		secrets = append(secrets, token.Secret)
	}
	return secrets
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
