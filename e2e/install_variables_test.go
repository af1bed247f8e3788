package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestInstallRemovesAnOlderEntrysSettings(t *testing.T) {
	t.Parallel()
	const codexEntry = "[mcp_servers.b.env]\nMCP_READ_WRITE = 'true'\n[mcp_servers.duckgate]\ncommand = CMD\nargs = [\"--demo\"]\n"
	jsonEntry := func(rest string) string {
		return `{"mcpServers": {"b": {"env": {"MCP_READ_WRITE": "true"}}, "duckgate": {"type": "stdio", "command": CMD, "args": ["--demo"]` + rest + "}}}"
	}
	// ‹ › marks what must go, and all else must stay.
	marked := regexp.MustCompile(`‹[^›]*›`)
	for name, c := range map[string]struct{ client, text, says string }{
		"first": {"cursor", jsonEntry(`, "env": {‹"MCP_READ_WRITE": "true",›"MOTHERDUCK_TOKEN": "t"}`), "MCP_READ_WRITE"},
		"last, twice": {
			"cursor", jsonEntry(", \"env\": {\n  \"A\": \"b\"‹,\n  \"MCP_INIT_SQL\": \"hush-hush\",\n  \"MCP_INIT_SQL\": \"\"›\n}"), "MCP_INIT_SQL",
		},
		"space before a comma": {"cursor", jsonEntry(`, "env": {"A": "b" ‹,"DUCKGATE_CONFIG": "c"›}`), "DUCKGATE_CONFIG"},
		"comments":             {"cursor", jsonEntry(", \"env\": {\n  \"A\": \"b\", // why‹\n  \"DUCKGATE_ALLOW_DIR\": \"/\",›\n  \"B\": \"c\",\n}"), "DUCKGATE_ALLOW_DIR"},
		"Windows' case":        {"cursor", jsonEntry(`, "env": {‹"Mcp_Read_Write": "1"›}`), "Mcp_Read_Write"},
		"a file of variables":  {"cursor", jsonEntry(`‹, "envFile": ".env"›`), "envFile"},
		"TOML": {
			"codex", codexEntry + "[mcp_servers.duckgate.env]\n‹  MCP_READ_WRITE = 'true'\n›A = 'b'\n‹'MCP_INIT_SQL' = '''\nhush-hush''' ›# why\n", "MCP_INIT_SQL, MCP_READ_WRITE",
		},
		"TOML, dotted": {"codex", codexEntry + "env.A = 'b'\n‹env.MCP_READ_WRITE = 'true'›", "MCP_READ_WRITE"},
		"TOML, inline": {"codex", codexEntry + `env = {‹MCP_READ_WRITE = "true", ›"A" = "b"} # why` + "\n", "MCP_READ_WRITE"},
		"TOML, passed on": {
			"codex", codexEntry + `env_vars = [‹"MCP_READ_WRITE", {name = "MCP_DB_PATH"}, ›{"name" = "A", "source" = "local"}]` + "\n", "MCP_READ_WRITE, MCP_DB_PATH",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := desk{tempDir(t), tempDir(t)}
			text := strings.Replace(c.text, "CMD", toJSON(t, binary), 1)
			file := map[string]string{"cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"}[c.client]
			path := writeFile(t, filepath.Join(d.home, file), strings.NewReplacer("‹", "", "›", "").Replace(text))
			result := d.install(t, []string{c.client, "--demo"})
			result.wantCode(t, 0)
			wantContains(t, result.stdout, "Removed "+c.says)
			wantAbsent(t, result.stdout+result.stderr, "hush-hush")
			wantText(t, readFile(t, path), marked.ReplaceAllString(text, ""))
		})
	}
}

func TestInstallForVSCodeUpdatesAnEntryInItsFormerFile(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	former := writeFile(t, filepath.Join(d.dir, ".vscode", "mcp.json"), `{"servers": {"duckgate": {"command": "old", "args": ["--read-write"], "env": {"MCP_READ_WRITE": "1"}}}}`)
	wantContains(t, d.install(t, []string{"vscode", "--scope", "project", "shop.duckdb"}).stdout, former, "Removed MCP_READ_WRITE")
	for path, key := range map[string]string{former: "servers", filepath.Join(d.dir, ".mcp.json"): "mcpServers"} {
		wantText(t, strings.Join(entryIn(t, readFile(t, path), key).Args, " "), filepath.Join(d.dir, "shop.duckdb"))
	}
	d.install(t, []string{"vscode", "--demo"}, "COPILOT_HOME="+filepath.Join(d.home, "elsewhere")).wantCode(t, 0)
	wantContains(t, readFile(t, filepath.Join(d.home, "elsewhere", "mcp-config.json")), "--demo", `"tools": ["*"]`)
	wantAbsent(t, snapshot(t, d.home), "mcp.json")
}

func TestInstallForClaudeDesktopWritesTheVariablesThatAreNoSecrets(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	env := []string{
		"AWS_PROFILE=work", "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL=http://127.0.0.1:1", "SSL_CERT_FILE=ca.pem", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_SECRET_ACCESS_KEY=hush-hush", "AWS_SESSION_TOKEN=hush-hush", "AWS_NEWFANGLED=hush-hush", "HTTPS_PROXY=http://ann:hush-hush@127.0.0.1:1",
	}
	certificate := filepath.Join(d.dir, "ca.pem")
	configDir := map[bool]string{false: ".config", true: "Library/Application Support"}[runtime.GOOS == "darwin"]
	path := filepath.Join(d.home, configDir, "Claude", "claude_desktop_config.json")
	for source, want := range map[string]map[string]string{
		"s3://bucket/a.csv": {
			"AWS_PROFILE": "work", "AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL": "http://127.0.0.1:1", "SSL_CERT_FILE": certificate, "AWS_EC2_METADATA_DISABLED": "true",
		},
		"trino://ann@127.0.0.1:1/c/s": {"SSL_CERT_FILE": certificate},
		"shop.duckdb":                 nil,
	} {
		writeFile(t, path, "{}")
		result := d.install(t, []string{"claude-desktop", source}, env...)
		result.wantCode(t, 0)
		wantAbsent(t, result.stdout+result.stderr+readFile(t, path), "hush-hush")
		var file struct {
			MCPServers map[string]struct{ Env map[string]string }
		}
		must(t, json.Unmarshal([]byte(readFile(t, path)), &file))
		if got := file.MCPServers["duckgate"].Env; !maps.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
		if want != nil {
			wantContains(t, result.stderr, "HTTPS_PROXY")
		}
	}
}
