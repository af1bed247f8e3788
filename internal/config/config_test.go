package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// load takes flags as "--name=value" and variables as "NAME=value".
func load(settings ...string) (*config.Config, error) {
	flags, variables := config.Layer{}, map[string]string{}
	for _, setting := range settings {
		origin, text, _ := strings.Cut(setting, "=")
		if name, isFlag := strings.CutPrefix(origin, "--"); isFlag {
			flags[name] = append(flags[name], config.Value{Text: text, Origin: origin})
		} else {
			variables[origin] = text
		}
	}
	return config.Load(flags, func(name string) (string, bool) {
		text, ok := variables[name]
		return text, ok
	})
}

// inFolder moves the test to a new folder that holds two others and some files.
func inFolder(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	for _, name := range []string{"a", "b"} {
		if err := os.Mkdir(name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{
		"bom.sql": "\ufeffUSE é", "utf16.sql": "\xff\xfeU\x00S\x00E\x00 \x00\xe9\x00", "latin1.sql": "USE \xe9;", "binary": "a\x00b",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDefaults(t *testing.T) {
	want := &config.Config{
		Sandbox: sandbox.Auto, MotherDuck: config.MotherDuck{Host: "pg.us-east-1-aws.motherduck.com"},
		MaxRows: 1024, MaxChars: 50000, PreviewChars: 8000, QueryTimeout: 30 * time.Second, MaxTempSize: 10e9,
		MaxDownload: 10e9, S3CheckInterval: time.Minute,
		HTTP: config.HTTP{Host: "127.0.0.1", Port: 8000, MaxCallers: 1024, IdleTimeout: 30 * time.Minute},
	}
	if got, err := load(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestValuesAndPrecedence(t *testing.T) {
	dir := inFolder(t)
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	for _, test := range []struct {
		settings []string
		field    string
		want     any
	}{
		{[]string{"MCP_MAX_ROWS=1"}, "MaxRows", 1},
		{[]string{"MCP_MAX_ROWS=1", "DUCKGATE_MAX_ROWS=2"}, "MaxRows", 2},
		{[]string{"MCP_MAX_ROWS=1", "DUCKGATE_MAX_ROWS=2", "--max-rows=3"}, "MaxRows", 3},
		{[]string{"MCP_MAX_ROWS=1", "DUCKGATE_MAX_ROWS="}, "MaxRows", 1},
		{[]string{"--max-rows=3", "--max-rows=4"}, "MaxRows", 4},

		{[]string{"--max-chars=20000"}, "PreviewChars", 20000},
		{[]string{"MCP_MAX_CHARS=20000"}, "PreviewChars", 20000},
		{[]string{"--max-chars=20000", "DUCKGATE_PREVIEW_CHARS=9000"}, "PreviewChars", 9000},
		{[]string{"--max-chars=2000", "--preview-chars=9000"}, "PreviewChars", 2000},

		{[]string{"--max-chars=100"}, "MaxChars", 600},
		{[]string{"--max-chars=100"}, "PreviewChars", 600},
		{[]string{"--max-rows=99999999999999999999"}, "MaxRows", 100_000_000},

		{[]string{"--query-timeout=0"}, "QueryTimeout", time.Duration(0)},
		{[]string{"--query-timeout=-2"}, "QueryTimeout", time.Duration(0)},
		{[]string{"--query-timeout=0.5"}, "QueryTimeout", 500 * time.Millisecond},
		{[]string{"--query-timeout=2m"}, "QueryTimeout", 2 * time.Minute},
		{[]string{"MCP_QUERY_TIMEOUT=-1"}, "QueryTimeout", time.Duration(0)},
		{[]string{"--memory-limit=500MB"}, "MemoryLimit", int64(500e6)},
		{[]string{"--memory-limit=1.5 GiB"}, "MemoryLimit", int64(3 << 29)},
		{[]string{"DUCKGATE_SANDBOX=off", "--sandbox=require"}, "Sandbox", sandbox.Require},

		{[]string{"DUCKGATE_DEMO=Yes"}, "Demo", true},
		{[]string{"DUCKGATE_DEMO=1", "--demo=false"}, "Demo", false},
		{[]string{"MCP_EPHEMERAL_CONNECTIONS=false"}, "KeepConnection", true},
		{[]string{"DUCKGATE_KEEP_CONNECTION=true", "--ephemeral-connections=true"}, "KeepConnection", false},
		{[]string{"MCP_EPHEMERAL_CONNECTIONS=true", "--keep-connection=true"}, "KeepConnection", true},

		{[]string{"MCP_DB_PATH=:memory:"}, "Sources", []string{":memory:"}},
		{[]string{`DUCKGATE_DB_PATH=["a", "~/b"]`}, "Sources", []string{a, b}},
		{[]string{"DUCKGATE_DB_PATH=a,b"}, "Sources", []string{a + ",b"}},
		{[]string{"DUCKGATE_ALLOW_DIR=a" + string(os.PathListSeparator) + "b"}, "AllowDirs", []string{a, b}},
		{[]string{"DUCKGATE_ALLOW_DIR=a", "--allow-dir=b"}, "AllowDirs", []string{b}},
		{[]string{"DUCKGATE_EXTENSION=json, icu"}, "Extensions", []string{"json", "icu"}},

		{[]string{"--init-sql=USE é"}, "InitSQL", "USE é"},
		{[]string{"--init-sql=bom.sql"}, "InitSQL", "USE é"},
		{[]string{"MCP_INIT_SQL=~/utf16.sql"}, "InitSQL", "USE é"},
	} {
		c, err := load(test.settings...)
		if err != nil {
			t.Errorf("%q: %v", test.settings, err)
		} else if got := reflect.ValueOf(*c).FieldByName(test.field).Interface(); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%q: %s is %v, want %v", test.settings, test.field, got, test.want)
		}
	}
}

func TestABadValueIsNamedWithItsOrigin(t *testing.T) {
	inFolder(t)
	for origin, texts := range map[string][]string{
		"--max-rows":       {"0", "-1", "1.5", "many", "", "-99999999999999999999"},
		"MCP_MAX_ROWS":     {"many"},
		"--max-chars":      {"0", "-1"},
		"--threads":        {"0", strconv.Itoa(1 << 30)},
		"--query-timeout":  {"-2m", "soon", "NaN", "Inf", "1e400"},
		"--memory-limit":   {"500", "1,5GB", "-1GB", "lots", "100EB"},
		"--sandbox":        {"on", ""},
		"DUCKGATE_DEMO":    {"maybe"},
		"--allow-dir":      {"missing", "binary", ""},
		"--extension":      {" "},
		"--init-sql":       {"missing.sql", "latin1.sql", "binary"},
		"--db-path":        {""},
		"DUCKGATE_DB_PATH": {`["unclosed`},
	} {
		for _, text := range texts {
			if _, err := load(origin + "=" + text); err == nil || !strings.Contains(err.Error(), origin) {
				t.Errorf("%s=%q gave %v", origin, text, err)
			}
		}
	}
}

func TestNoTwoSettingsShareAName(t *testing.T) {
	seen := map[string]bool{}
	for _, setting := range config.Settings {
		for _, name := range append(append(setting.Variables(), setting.Name), setting.Aliases...) {
			if seen[name] {
				t.Errorf("%s is declared twice", name)
			}
			seen[name] = true
		}
	}
}
