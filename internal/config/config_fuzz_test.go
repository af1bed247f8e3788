package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/config"
)

// readsAFile names the settings whose value, made up at random, could name any file on the machine.
var readsAFile = []string{"config", "init-sql", "tls-cert", "tls-key"}

func checkLimits(t *testing.T, c *config.Config) {
	t.Helper()
	if c.MaxRows < 1 || c.PreviewChars < 600 || c.PreviewChars > c.MaxChars || c.QueryTimeout < 0 || c.MemoryLimit < 0 || c.MaxTempSize < 1e6 || c.Threads < 0 {
		t.Fatalf("a limit is out of range: %+v", c)
	}
}

// FuzzSetting wants a value to mean the same as a flag, as a variable and in the file.
func FuzzSetting(f *testing.F) {
	for i, setting := range config.Settings {
		f.Add(setting.Name, []string{"007", "no", "1.5GiB", "2m", "-1", "https://a.example", "1e3", "~/a: #b"}[i%8])
		f.Add(setting.Name, setting.Default)
	}
	dir := f.TempDir()
	f.Chdir(dir)
	file := filepath.Join(dir, "config.yaml")
	f.Fuzz(func(t *testing.T, name, text string) {
		at := slices.IndexFunc(config.Settings, func(s config.Setting) bool { return s.Name == name })
		if at < 0 || slices.Contains(readsAFile, name) {
			return
		}
		setting := config.Settings[at]
		want, wantErr := load("--" + name + "=" + text)
		if wantErr == nil {
			checkLimits(t, want)
		}
		if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return
		}
		variable := []byte(text)
		if setting.Kind == config.List {
			variable, _ = json.Marshal([]string{text})
		}
		if err := os.WriteFile(file, fmt.Appendf(nil, "%s: '%s'\n", setting.Key(), strings.ReplaceAll(text, "'", "''")), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, other := range []string{setting.Variables()[0] + "=" + string(variable), "--config=" + file} {
			got, err := load(other)
			if err != nil && strings.Contains(err.Error(), "SQL could read") { // the file itself
				continue
			}
			if err == nil {
				got.File = ""
			}
			if (err == nil) != (wantErr == nil) || (err == nil && !reflect.DeepEqual(got, want)) {
				t.Fatalf("%s gave %+v (%v), and the flag %+v (%v)", other, got, err, want, wantErr)
			}
		}
	})
}

// FuzzFile wants any file to give an error, or limits that hold and no right that it does not name.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"", "# nothing\n", "---\nmax_rows: 5\n...\n", "max_rows: &n 700\nmax_chars: *n\n", "db_path: [a.duckdb, ':memory:']\nread_write: yes\n",
		"instructions: |\n  one\n  two\nquery_timeout: !!str 2m\n", "%YAML 1.2\n---\n{demo: true, ? threads : 2}", "tools: &a [*a]", "<<: {demo: on}",
		"tools:\n  - name: t\n    description: d\n    sql: SELECT $n\n    parameters:\n      n: {type: integer, default: 1, enum: [1, 2]}\n",
		"transport: http\ntokens:\n  - name: a\n    env: A\n    tools: [t]\n    read_write: false\n",
	} {
		f.Add(seed)
	}
	file := filepath.Join(f.TempDir(), "config.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "init_sql") || strings.Contains(text, "tls_") { // see readsAFile
			return
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := load("--config=" + file)
		if err != nil {
			return
		}
		checkLimits(t, c)
		for word, given := range map[string]bool{"write": c.ReadWrite, "attach": c.AllowAttach, "switch": c.AllowSwitch, "dir": len(c.AllowDirs) > 0} {
			if given && !strings.Contains(text, word) && !strings.ContainsAny(text, "\\\x00") { // escapes and UTF-16 spell it otherwise
				t.Fatalf("nothing asked for %s: %+v", word, c)
			}
		}
	})
}
