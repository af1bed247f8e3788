package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// desk is a user's home and working folder, both the test's own.
type desk struct{ home, dir string }

func newDesk(t *testing.T) desk {
	t.Helper()
	return desk{tempDir(t), filepath.Dir(newShop(t))}
}

func (d desk) install(t *testing.T, args []string, env ...string) exit {
	t.Helper()
	env = append(env, "HOME="+d.home, "USERPROFILE="+d.home, "APPDATA="+filepath.Join(d.home, ".config"))
	return setup{args: append([]string{"install"}, args...), env: env, dir: d.dir}.run(t)
}

type clientEntry struct {
	Command string
	Args    []string
}

// entryIn reads duckgate's entry from under a key of a JSON file, or from Codex's TOML.
func entryIn(t *testing.T, text, key string) clientEntry {
	t.Helper()
	text = strings.TrimPrefix(text, "\uFEFF")
	var servers map[string]clientEntry
	if key == "mcp_servers" {
		file := struct {
			Servers *map[string]clientEntry `toml:"mcp_servers"`
		}{&servers}
		must(t, toml.Unmarshal([]byte(text), &file))
		return servers["duckgate"]
	}
	standard, err := hujson.Standardize([]byte(text))
	must(t, err)
	var file map[string]json.RawMessage
	must(t, json.Unmarshal(standard, &file))
	must(t, json.Unmarshal(file[key], &servers))
	return servers["duckgate"]
}

func TestInstallForEachClient(t *testing.T) {
	t.Parallel()
	configDir := ".config"
	if runtime.GOOS == "darwin" {
		configDir = "Library/Application Support"
	}
	for client, c := range map[string]struct{ user, project, key string }{
		"claude-code":    {".claude.json", ".mcp.json", "mcpServers"},
		"claude-desktop": {configDir + "/Claude/claude_desktop_config.json", "", "mcpServers"},
		"cursor":         {".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"},
		"vscode":         {".copilot/mcp-config.json", ".mcp.json", "mcpServers"},
		"vscode-legacy":  {configDir + "/Code/User/mcp.json", ".vscode/mcp.json", "servers"},
		"codex":          {".codex/config.toml", ".codex/config.toml", "mcp_servers"},
		"gemini":         {".gemini/settings.json", ".gemini/settings.json", "mcpServers"},
	} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			printed := d.install(t, []string{client, "shop.duckdb", "--print"})
			if made := snapshot(t, d.home); made != "" || (c.key != "mcp_servers" && !json.Valid([]byte(printed.stdout))) {
				t.Fatalf("--print gave %q, and made %q", printed.stdout, made)
			}
			for _, says := range []string{"is now in", "is already in"} {
				wantContains(t, d.install(t, []string{client, "shop.duckdb"}).stdout, says)
				if got := readFile(t, filepath.Join(d.home, c.user)); got != printed.stdout {
					t.Errorf("wrote %q, but printed %q", got, printed.stdout)
				}
			}
			entry := entryIn(t, printed.stdout, c.key)
			if entry.Command != binary {
				t.Errorf("the command is %q", entry.Command)
			}
			start(t, entry.Args...).query(t, countOrders).wantRows(`[[3]]`)

			result := d.install(t, []string{client, "--scope", "project", "shop.duckdb"})
			if c.project == "" {
				result.wantCode(t, 2)
			} else if got := readFile(t, filepath.Join(d.dir, c.project)); got != printed.stdout {
				t.Errorf("the project's file is %q", got)
			}
		})
	}
}

func TestInstallWritesAbsolutePathsAndNothingElse(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	writeFile(t, filepath.Join(d.dir, "in", "a.csv"), "n\n1\n")
	writeFile(t, filepath.Join(d.dir, "init.sql"), "CREATE TABLE shop.made (n INT)")
	writeFile(t, filepath.Join(d.dir, "c.yaml"), "max_chars: 900")
	before := snapshot(t, d.dir)
	args := strings.Fields("cursor --print --config c.yaml --read-write --allow-dir in --export-dir out --init-sql init.sql --audit-log log.jsonl --home-dir ~ shop.duckdb new/b.duckdb")
	result := d.install(t, args, "DUCKGATE_MAX_ROWS=7", "DUCKGATE_READ_ONLY=1")
	result.wantCode(t, 0)
	in := func(name string) string { return filepath.Join(d.dir, name) }
	want := []string{
		"--config", in("c.yaml"), "--read-write", "--allow-dir", in("in"), "--export-dir", in("out"), "--init-sql", in("init.sql"),
		"--max-rows", "7", "--audit-log", in("log.jsonl"), "--home-dir", d.home, in("shop.duckdb"), in("new/b.duckdb"),
	}
	if got := entryIn(t, result.stdout, "mcpServers").Args; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if after := snapshot(t, d.dir); after != before {
		t.Errorf("the folder changed to:\n%s", after)
	}
}

func TestInstallKeepsTheRestOfTheFile(t *testing.T) {
	t.Parallel()
	// A ‸ marks where text may be added, and ‹ › what must be replaced.
	for name, c := range map[string]struct{ client, text string }{
		"empty":              {"cursor", ""},
		"only a comment":     {"cursor", "// later"},
		"one line":           {"cursor", `{"n":12345678901234567890,"mcpServers":{"b":{"command":"x"}‸}}`},
		"comments":           {"cursor", "// top\n{\n\t\"mcpServers\": {\n\t\t\"b\": {}‸ // mine‸\n\t} /* end */\n}\n"},
		"BOM, CRLF, commas":  {"cursor", "\uFEFF{\r\n  \"mcpServers\": {\r\n    \"b\": {},‸\r\n  },\r\n}\r\n"},
		"null":               {"cursor", `{"mcpServers": ‹null›}`},
		"an older entry":     {"cursor", `{"mcpServers": {"duckgate": {"type": "stdio", "command": ‹"old"›, /* why */ "args": ‹["was"]›, "env": {"A": "b"}}}}`},
		"TOML":               {"codex", "# mine\nmodel = 'x' # why\nnote = '''\n[mcp_servers.duckgate]\n'''\n[mcp_servers.b]\ncommand = \"x\""},
		"TOML, BOM and CRLF": {"codex", "\uFEFFmodel = 'x'\r\n"},
		"TOML, older entry":  {"codex", "[mcp_servers.\"duckgate\"] # a\ncommand = ‹'old'› # b\nargs = ‹[\n  'was',\n]› # c\nenabled = true\n[mcp_servers.duckgate.env]\nA = 'b'\n"},
		"TOML, only env":     {"codex", "[mcp_servers.duckgate.env]\nA = 'b'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			file, key := ".cursor/mcp.json", "mcpServers"
			if c.client == "codex" {
				file, key = ".codex/config.toml", "mcp_servers"
			}
			path := writeFile(t, filepath.Join(d.home, file), strings.NewReplacer("‸", "", "‹", "", "›", "").Replace(c.text))
			d.install(t, []string{c.client, "--demo"}).wantCode(t, 0)
			got := readFile(t, path)
			if entry := entryIn(t, got, key); entry.Command != binary || !slices.Equal(entry.Args, []string{"--demo"}) {
				t.Errorf("the entry is %q in:\n%s", entry, got)
			}
			for part := range strings.SplitSeq(strings.ReplaceAll(c.text, "›", "‸"), "‸") {
				kept, _, _ := strings.Cut(part, "‹")
				wantContains(t, got, kept)
			}
			if strings.Contains(c.text, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
				t.Errorf("mixed line ends: %q", got)
			}
			wantContains(t, d.install(t, []string{c.client, "--demo"}).stdout, "already")
		})
	}
}

func TestInstallFollowsALinkAndKeepsTheMode(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege, and there are no modes")
	}
	d := newDesk(t)
	target := writeFile(t, filepath.Join(d.home, "dotfiles", "claude.json"), "{}")
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink("dotfiles/claude.json", filepath.Join(d.home, ".claude.json")))
	d.install(t, []string{"claude-code", "--demo"}).wantCode(t, 0)
	wantContains(t, readFile(t, target), "--demo")
	info, err := os.Stat(target)
	must(t, err)
	if files := snapshot(t, filepath.Dir(target)); info.Mode().Perm() != 0o640 || strings.Count(files, "\n") != 1 {
		t.Errorf("mode %v, files:\n%s", info.Mode(), files)
	}
	must(t, os.Chmod(target, 0o444))
	wantContains(t, d.install(t, []string{"claude-code", "shop.duckdb"}).stderr, "read-only")
}

func TestInstallRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ args, file, says string }{
		{"cursor", `{"mcpServers": {`, "line 1"},
		{"cursor", `[]`, "object"},
		{"cursor", `{"mcpServers": []}`, "object"},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"cursor", `{"mcpServers": {"duckgate": {"url": "http://127.0.0.1/mcp"}}}`, "--name"},
		{"codex", "a = 1\nb = ", "line 2"},
		{"codex", "mcp_servers = { b = { command = 'x' } }", "--print"},
		{"emacs", "", "claude-code"},
		{"cursor|--scope|world", "", "--scope"},
		{"codex|--name|a.b", "", "--name"},
		{"cursor|missing.duckdb", "", "missing.duckdb"},
		{"cursor|--max-rows|0", "", "--max-rows"},
		{"cursor|--builtin-tools|nothing", "", "nothing"},
		{"cursor|--init-sql|FROM nowhere", "", "nowhere"},
		{"cursor|--audit-log|no/log.jsonl", "", "--audit-log"},
		{"cursor|--export-dir|shop.duckdb", "", "--export-dir"},
		{"cursor|s3://bucket/a.csv?s3_secret_access_key=hush-hush", "", "credential"},
		{"cursor|--transport|http", "", "stdio"},
		{"cursor|--init-sql|SELECT '${x}'", "", "variable"},
		{"cursor|md:shop?motherduck_token=hush-hush", "", "credential"},
		{"cursor|md:shop|--motherduck-connection-parameters|motherduck_token=hush-hush", "", "credential"},
		{"cursor|trino://ann:hush-hush@127.0.0.1:1/a/b", "", "password"},
		{"cursor|--init-sql|CREATE SECRET (TYPE s3, SECRET $$hush-hush$$)", "", "credential"},
	} {
		t.Run(c.args+" "+c.says, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			writeFile(t, filepath.Join(d.home, ".cursor/mcp.json"), c.file)
			writeFile(t, filepath.Join(d.home, ".codex/config.toml"), c.file)
			before := snapshot(t, d.home)
			result := d.install(t, strings.Split(c.args, "|"))
			result.wantCode(t, 2)
			wantContains(t, result.stderr, c.says)
			wantAbsent(t, result.stdout+result.stderr, "hush-hush")
			if snapshot(t, d.home) != before {
				t.Error("a file changed")
			}
		})
	}
}

func TestInstallNamesSecretsWithoutWritingThem(t *testing.T) {
	t.Parallel()
	for client, want := range map[string]string{
		"claude-code": `"${MOTHERDUCK_TOKEN:-}"`, "vscode": `"${MOTHERDUCK_TOKEN:-}"`, "vscode-legacy": `"${env:MOTHERDUCK_TOKEN}"`,
		"codex": `env_vars = ["MOTHERDUCK_TOKEN", "DUCKGATE_TRINO_PASSWORD"]`, "claude-desktop": "passes on no variables",
	} {
		result := newDesk(t).install(t, []string{client, "--print", "md:shop", "--trino-password", "hush-hush"}, "MOTHERDUCK_TOKEN=hush-hush")
		result.wantCode(t, 0)
		wantContains(t, result.stdout+result.stderr, want, "md:shop")
		wantAbsent(t, result.stdout+result.stderr, "hush-hush")
	}
}

func TestInstallBesideAWriter(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	startWriter(t, filepath.Join(d.dir, "shop.duckdb"), "SELECT 1")
	result := d.install(t, []string{"cursor", "shop.duckdb"})
	result.wantCode(t, 0)
	wantContains(t, result.stderr, "could not be tried", "locked")
}

func TestInstallRefusesABinaryOfGoRun(t *testing.T) {
	t.Parallel()
	cmd := setup{args: []string{"install", "cursor", "--demo"}}.command(t)
	cmd.Path = filepath.Join(filepath.Dir(binary), "go-build123", "b001", "exe", filepath.Base(binary))
	must(t, os.MkdirAll(filepath.Dir(cmd.Path), 0o755))
	must(t, os.Link(binary, cmd.Path))
	t.Cleanup(func() { _ = os.Remove(cmd.Path) })
	output, _ := cmd.CombinedOutput()
	wantContains(t, string(output), "go run")
}
