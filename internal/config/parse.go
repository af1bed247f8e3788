package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// one applies a setting that has a single value; the last one given counts.
func one[T any](field func(*Config) *T, parse func(Value) (T, error)) func(*Config, []Value) error {
	return func(config *Config, values []Value) error {
		parsed, err := parseAll(values, parse)
		if len(parsed) > 0 {
			*field(config) = parsed[len(parsed)-1]
		}
		return err
	}
}

// list applies a setting that may repeat.
func list[T any](field func(*Config) *[]T, parse func(Value) (T, error)) func(*Config, []Value) error {
	return func(config *Config, values []Value) (err error) {
		*field(config), err = parseAll(values, parse)
		return err
	}
}

func parseAll[T any](values []Value, parse func(Value) (T, error)) ([]T, error) {
	parsed := make([]T, len(values))
	for i, value := range values {
		var err error
		if parsed[i], err = parse(value); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Origin, err)
		}
	}
	return parsed, nil
}

// splitVariable reads the values in one environment variable.
func (s *Setting) splitVariable(text string) (texts []string, err error) {
	switch {
	case s.Kind == List && strings.HasPrefix(text, `["`):
		err = json.Unmarshal([]byte(text), &texts)
		return texts, err
	case s.separator == ',' || (s.separator != 0 && !strings.Contains(text, "://")):
		return strings.FieldsFunc(text, func(r rune) bool { return r == s.separator }), nil
	}
	return []string{text}, nil
}

func parseText(v Value) (string, error) {
	if text := strings.TrimSpace(v.Text); text != "" {
		return text, nil
	}
	return "", errors.New("the value is empty")
}

func parseBool(v Value) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(v.Text)) {
	case "true", "t", "1", "yes", "y", "on":
		return true, nil
	case "false", "f", "0", "no", "n", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", v.Text)
}

func parseNegatedBool(v Value) (bool, error) {
	on, err := parseBool(v)
	return !on, err
}

const maxCount = 100_000_000

func parseIntFrom(least int) func(Value) (int, error) { return parseIntIn(least, maxCount) }

// replyLimit applies a limit on replies. MotherDuck's server takes any size, so
// one that duckgate cannot keep to becomes the nearest that it can.
func replyLimit(field func(*Config) *int, least int) func(*Config, []Value) error {
	return func(config *Config, values []Value) error {
		return one(field, func(v Value) (int, error) {
			asked, err := strconv.Atoi(strings.TrimSpace(v.Text))
			if (err != nil && !errors.Is(err, strconv.ErrRange)) || asked < 1 {
				return 0, fmt.Errorf("%q is not a whole number above 0", v.Text)
			}
			kept := min(max(asked, least), maxCount)
			if kept != asked {
				config.Warnings = append(config.Warnings, fmt.Sprintf("%s: using %d, the nearest to %s that a reply allows", v.Origin, kept, v.Text))
			}
			return kept, nil
		})(config, values)
	}
}

func parseIntIn(least, most int) func(Value) (int, error) {
	return func(v Value) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(v.Text))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", v.Text, least, most)
		}
		return n, nil
	}
}

func parseSandbox(v Value) (sandbox.Mode, error) {
	modes := []sandbox.Mode{sandbox.Auto, sandbox.Require, sandbox.Off}
	if !slices.Contains(modes, sandbox.Mode(v.Text)) {
		return "", fmt.Errorf("%q is not one of %v", v.Text, modes)
	}
	return sandbox.Mode(v.Text), nil
}

func parseTimeout(v Value) (time.Duration, error) {
	seconds, err := strconv.Atoi(strings.TrimSpace(v.Text))
	if err == nil && seconds <= 0 { // as in MotherDuck's server
		return 0, nil
	}
	timeout, err := parseDuration(v)
	if err != nil {
		return 0, fmt.Errorf("%w, or -1 for no limit", err)
	}
	return timeout, nil
}

func parseDuration(v Value) (time.Duration, error) {
	text := strings.TrimSpace(v.Text)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a time: give seconds, or a duration such as 2m", v.Text)
	}
	return duration, nil
}

func parseSize(v Value) (int64, error) {
	size, err := humanize.ParseBytes(v.Text)
	// The library reads "1,5GB" as 15GB.
	if err != nil || size < 1e6 || size > math.MaxInt64/2 || strings.Contains(v.Text, ",") {
		return 0, fmt.Errorf("%q is not a size of at least 1MB, such as 500MB or 1.5GiB", v.Text)
	}
	return int64(size), nil
}

func parseSource(v Value) (string, error) { return source.Locate(v.Text, v.Dir) }

func applyBuiltinTools(config *Config, values []Value) error {
	config.BuiltinTools = []string{}
	for _, value := range values {
		switch on, err := parseBool(value); {
		case err != nil:
			config.BuiltinTools = append(config.BuiltinTools, strings.FieldsFunc(value.Text, func(r rune) bool { return r == ',' || r == ' ' })...)
		case on:
			config.BuiltinTools = nil
		default:
			config.BuiltinTools = []string{}
		}
	}
	return nil
}

func parsePath(v Value) (string, error) { return source.Absolute(v.Text, v.Dir) }

func parseFile(v Value) (string, error) {
	path, err := parsePath(v)
	if err == nil {
		_, err = os.Stat(path)
	}
	return path, err
}

func parseFolder(v Value) (string, error) {
	path, err := parsePath(v)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return filepath.EvalSymlinks(path)
}

// applyAllowDirs parts local folders from S3 prefixes.
func applyAllowDirs(c *Config, values []Value) (err error) {
	var folders []Value
	c.AllowURLs = nil
	for _, value := range values {
		if !source.IsS3(value.Text) {
			folders = append(folders, value)
			continue
		}
		prefix, err := source.ParseS3(strings.TrimSuffix(value.Text, "/") + "/")
		if err != nil {
			return fmt.Errorf("%s: %w", value.Origin, err)
		}
		c.AllowURLs = append(c.AllowURLs, prefix.String())
	}
	c.AllowDirs, err = parseAll(folders, parseFolder)
	return err
}

func applyInitSQL(config *Config, values []Value) error {
	config.InitFile = ""
	if path, err := parseFile(values[len(values)-1]); err == nil {
		config.InitFile = path
	}
	return one(func(c *Config) *string { return &c.InitSQL }, parseSQL)(config, values)
}

// parseSQL takes SQL text, or the name of a file that holds it.
func parseSQL(v Value) (string, error) {
	path, err := parseFile(v)
	if err != nil && !strings.HasSuffix(strings.ToLower(v.Text), ".sql") {
		return v.Text, nil
	}
	text, err := readText(path)
	if err == nil && strings.ContainsRune(text, 0) {
		err = fmt.Errorf("%s is not a text file", path)
	}
	return text, err
}

// readText reads UTF-8, or UTF-16 that starts with a byte order mark.
func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), raw)
	if err != nil {
		return "", fmt.Errorf("%s is not UTF-8 text: %w", path, err)
	}
	return string(text), nil
}
