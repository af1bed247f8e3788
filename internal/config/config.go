// Package config declares every setting once, and reads them from flags and
// environment variables.
package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/sandbox"
)

// Config is a complete, valid set-up. Its paths are absolute.
type Config struct {
	Sources        []string
	Demo           bool
	AllowDirs      []string
	Extensions     []string
	InitSQL        string
	HomeDir        string
	KeepConnection bool
	Sandbox        sandbox.Mode

	MaxRows, MaxChars, PreviewChars int
	// QueryTimeout of zero is none.
	QueryTimeout time.Duration
	// MemoryLimit and Threads are zero to leave them to the engine.
	MemoryLimit, MaxTempSize int64
	Threads                  int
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

// Load builds a set-up from flags, then variables, then defaults.
func Load(flags Layer, lookupEnv func(string) (string, bool)) (*Config, error) {
	variables, err := environment(lookupEnv)
	if err != nil {
		return nil, err
	}
	config := &Config{}
	given := map[string]bool{}
	for i, layer := range []Layer{defaults(), variables, flags} {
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
	return config, nil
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
