package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/secret"
)

// portable says, by a setting's placeholder, how to make its value mean the
// same in any working folder. A setting whose placeholder is in neither this
// nor secretPlaceholders cannot be written down, and fails a test.
var portable = map[string]func(Value) (string, error){
	"FILE": parsePath, "DIR": portableFolder, "SOURCE": portableSource, "SQL": portableSQL, "NAME": portableName,
	"N": plain, "TIME": plain, "SIZE": plain, "MODE": plain, "LIST": plain, "TEXT": plain,
	"ADDRESS": plain, "URL": plain, "HOST": plain, "HOST:PORT": plain,
}

var secretPlaceholders = []string{"TOKEN", "PASSWORD"}

// IsSecret says that the setting's value is a credential.
func (s *Setting) IsSecret() bool { return slices.Contains(secretPlaceholders, s.Placeholder) }

// IsSettingVariable says that a variable gives a setting other than a credential. Windows ignores its case.
func IsSettingVariable(name string) bool {
	return slices.ContainsFunc(Settings, func(s Setting) bool {
		return !s.IsSecret() && slices.ContainsFunc(s.Variables(), func(variable string) bool { return strings.EqualFold(variable, name) })
	})
}

// opposites are the switches that, as flags, overrule another's variable.
var opposites = map[string]string{
	"read-write": "read-only", "read-only": "read-write",
	"keep-connection": "ephemeral-connections", "ephemeral-connections": "keep-connection",
}

// Credential names a secret setting, and the variable that holds it or should.
type Credential struct{ Setting, Variable string }

// AsArguments writes down the flags and variables that Load made this set-up from, as a command
// line that gives it in any folder, with an empty environment. Credentials are withheld from that.
func (c *Config) AsArguments(flags Layer, lookupEnv func(string) (string, bool)) (line []string, withheld []Credential, err error) {
	variables, err := environment(lookupEnv)
	if err != nil {
		return nil, nil, err
	}
	var sources []string
	for _, setting := range Settings {
		values, variable := flags[setting.Name], setting.Variables()[0]
		if values == nil && flags[opposites[setting.Name]] == nil && variables[setting.Name] != nil {
			values = variables[setting.Name]
			variable = values[0].Origin
		}
		if values != nil && setting.IsSecret() {
			withheld = append(withheld, Credential{setting.Name, variable})
			continue
		}
		for _, value := range values {
			args, err := c.argument(&setting, value)
			switch {
			case err != nil:
				return nil, nil, fmt.Errorf("%s: %w", value.Origin, err)
			case setting.Name == "db-path":
				sources = append(sources, args[1])
			default:
				line = append(line, args...)
			}
		}
	}
	return append(line, sources...), withheld, nil
}

func (c *Config) argument(setting *Setting, value Value) ([]string, error) {
	flag := "--" + setting.Name
	if setting.Kind == Switch {
		on, err := parseBool(value)
		if !on {
			flag += "=false"
		}
		return []string{flag}, err
	}
	convert := portable[setting.Placeholder]
	if convert == nil {
		return nil, fmt.Errorf("a value of the kind %s cannot be written down", setting.Placeholder)
	}
	text, err := convert(value)
	if err == nil && slices.ContainsFunc(c.Secrets(), func(s string) bool { return s != "" && strings.Contains(text, "="+s) }) {
		err = errCredential
	}
	return []string{flag, text}, err
}

var errCredential = errors.New("it holds a credential, which would be written in plain text; take that out and set its variable instead, such as MOTHERDUCK_TOKEN")

func plain(v Value) (string, error) {
	if secret.Redact(v.Text) != v.Text {
		return "", errCredential
	}
	return v.Text, nil
}

func portableSource(v Value) (string, error) {
	if source.IsRemote(v.Text) {
		return plain(v)
	}
	return parseSource(v)
}

func portableFolder(v Value) (string, error) {
	if strings.Contains(v.Text, "://") {
		return plain(v)
	}
	return parsePath(v)
}

// portableName knows that DuckDB takes an extension's file in place of its name.
func portableName(v Value) (string, error) {
	if strings.Contains(v.Text, ".duckdb_extension") {
		return portableFolder(v)
	}
	return plain(v)
}

func portableSQL(v Value) (string, error) {
	if path, err := parseFile(v); err == nil {
		return path, nil
	}
	// Wider than secret.Redact: a false alarm costs only a file.
	suspect, _ := regexp.MatchString(`(?i)secret|passw|pwd|token|bearer|authoriz|sig(nature)?=|(access|account|api|encryption|private).?key|add_parquet_key`, v.Text)
	if suspect || secret.Redact(v.Text) != v.Text {
		return "", errors.New("the SQL may hold a credential, which would be written in plain text; keep it in a file, and give that file's name")
	}
	return v.Text, nil
}
