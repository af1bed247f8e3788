// Package install registers a server in the config file of an MCP client.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Entry is how a client starts a server.
type Entry struct {
	Name, Command string
	Args          []string
	// Variables are passed on from the client's environment. Only their names are written.
	Variables []string
	// Values are variables that are written out, for a client that passes none on. None is a secret.
	Values map[string]string
	// Stale tells which of an older entry's variables would add to the set-up in Args.
	Stale func(variable string) bool
}

// Client is an MCP client, and what its config file is like.
type Client struct {
	Name string
	// Next tells the user what is left to do.
	Next string

	userFile func() (string, error)
	// projectFile is empty for a client that has no projects.
	projectFile string
	edit        func(c *Client, text []byte, entry Entry) (edited []byte, removed []string, err error)
	// servers is the key that holds the entries.
	servers string
	// typed says that an entry names its transport.
	typed bool
	// listsTools says that an entry must say which tools are enabled.
	listsTools bool
	// reference is the format of a variable's name in an entry's env, if the client fills that in.
	reference string
	// expands matches what the client would replace in an argument.
	expands string
	// former names a client whose files this one reads too.
	former string
}

var clients = []Client{
	{
		Name: "claude-code", Next: "Start a new Claude Code session; /mcp shows the server.",
		userFile: under("CLAUDE_CONFIG_DIR", "", ".claude.json"), projectFile: ".mcp.json",
		edit: editJSON, servers: "mcpServers", typed: true, reference: "${%s:-}", expands: `\$\{`,
	},
	{
		Name: "claude-desktop", Next: "Quit Claude Desktop and start it again.",
		userFile: claudeDesktopFile, edit: editJSON, servers: "mcpServers",
	},
	{
		Name: "cursor", Next: "Restart Cursor; its MCP settings show the server.",
		userFile: under("", ".cursor", "mcp.json"), projectFile: ".cursor/mcp.json",
		edit: editJSON, servers: "mcpServers", typed: true, reference: "${env:%s}", expands: `\$\{`,
	},
	{
		Name: "vscode", Next: "Start a new Copilot session in VS Code. For an older VS Code, install vscode-legacy.",
		userFile: under("COPILOT_HOME", ".copilot", "mcp-config.json"), projectFile: ".mcp.json",
		edit: editJSON, servers: "mcpServers", typed: true, listsTools: true, reference: "${%s:-}", expands: `\$[{\w]`, former: "vscode-legacy",
	},
	{
		Name: "vscode-legacy", Next: `In VS Code, run "MCP: List Servers" and start it.`,
		userFile: func() (string, error) { return inConfigDir("Code/User/mcp.json") }, projectFile: ".vscode/mcp.json",
		edit: editJSON, servers: "servers", typed: true, reference: "${env:%s}", expands: `\$\{`,
	},
	{
		Name: "codex", Next: "Start a new Codex session; /mcp shows the server. A project must be trusted.",
		userFile: under("CODEX_HOME", ".codex", "config.toml"), projectFile: ".codex/config.toml",
		edit: editTOML, servers: "mcp_servers",
	},
	{
		Name: "gemini", Next: "Start a new Gemini CLI session in a trusted folder; /mcp shows the server.",
		userFile: under("GEMINI_CLI_HOME", "", ".gemini/settings.json"), projectFile: ".gemini/settings.json",
		edit: editJSON, servers: "mcpServers", reference: "${%s:-}", expands: `\$[{\w]`,
	},
}

// Names lists the clients.
func Names() (names []string) {
	for _, c := range clients {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client of a name.
func Find(name string) (*Client, error) {
	at := slices.Index(Names(), name)
	if at < 0 {
		return nil, fmt.Errorf("install takes a client first, one of %s", strings.Join(Names(), ", "))
	}
	return &clients[at], nil
}

// File returns the config file of a scope: user, or project for the working folder.
func (c *Client) File(scope string) (string, error) {
	switch {
	case scope == "user":
		return c.userFile()
	case scope != "project":
		return "", fmt.Errorf("--scope: %q is neither user nor project", scope)
	case c.projectFile == "":
		return "", fmt.Errorf("--scope: %s has no settings for a project", c.Name)
	}
	return filepath.Abs(c.projectFile)
}

// Former returns the client in whose file VS Code still finds an entry of this name, or nil.
// Left as it is, that entry would be served with its old rights.
func (c *Client) Former(scope, name string) *Client {
	former, err := Find(c.former)
	if err != nil {
		return nil
	}
	path, _ := former.File(scope)
	text, _ := os.ReadFile(path) // what cannot be read serves nothing
	if !hasJSONEntry(text, former.servers, name) {
		return nil
	}
	return former
}

// PassesVariables says whether an entry can name variables of the client's environment.
func (c *Client) PassesVariables() bool { return c.Name != "claude-desktop" }

// Render returns a config file's text with the entry in it, and names what it took out of an older one.
func (c *Client) Render(old string, entry Entry) (text string, removed []string, err error) {
	if valid, _ := regexp.MatchString(`^[\w-]+$`, entry.Name); !valid {
		return "", nil, fmt.Errorf("--name: %q is not made of letters, digits, _ and -", entry.Name)
	}
	for _, arg := range append([]string{entry.Command}, entry.Args...) {
		if !utf8.ValidString(arg) {
			return "", nil, fmt.Errorf("%q is not UTF-8, so a config file cannot hold it", arg)
		}
		if expanded, _ := regexp.MatchString(c.expands, arg); expanded && c.expands != "" {
			return "", nil, fmt.Errorf("%s would take the $ in %q for a variable; give that value in a --config file", c.Name, arg)
		}
	}
	if !utf8.ValidString(old) {
		return "", nil, errors.New("it is not UTF-8 text")
	}
	body := strings.TrimPrefix(old, "\uFEFF")
	edited, removed, err := c.edit(c, []byte(body), entry)
	return strings.TrimSuffix(old, body) + string(edited), removed, err
}

// under finds a file in the folder that a variable names, or else in one in the user's home.
func under(variable, inHome, file string) func() (string, error) {
	return func() (string, error) {
		if dir := os.Getenv(variable); dir != "" {
			return filepath.Abs(filepath.Join(dir, file))
		}
		home, err := os.UserHomeDir()
		return filepath.Join(home, inHome, file), err
	}
}

func inConfigDir(file string) (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, file), err
}

func claudeDesktopFile() (string, error) {
	const file = "claude_desktop_config.json"
	if runtime.GOOS == "windows" { // installed as an MSIX package, it has a private copy of AppData
		if found, _ := filepath.Glob(filepath.Join(os.Getenv("LOCALAPPDATA"), `Packages\Claude_*\LocalCache\Roaming\Claude`)); len(found) > 0 {
			return filepath.Join(found[0], file), nil
		}
	}
	return inConfigDir("Claude/" + file)
}

// errRemoteEntry keeps install from making one entry of two kinds of server.
var errRemoteEntry = errors.New("its entry of that name is for a server at a URL; choose another with --name")

// Program returns the absolute path by which a client can start this binary.
func Program() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The go command links into a temporary folder, or into its cache.
	if temporary, _ := regexp.MatchString(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/`, filepath.ToSlash(path)); temporary {
		return "", errors.New("this binary was made by go run, and will be deleted; run go install ./cmd/duckgate, and then duckgate install")
	}
	// The link that the user called outlasts an upgrade, which its target may not.
	if called, err := exec.LookPath(os.Args[0]); err == nil {
		if called, err := filepath.Abs(called); err == nil && paths.Resolve(called) == paths.Resolve(path) {
			return called, nil
		}
	}
	return path, nil
}

// Write puts the entry in a config file, and reports whether that changed it.
func (c *Client) Write(path string, entry Entry) (changed bool, removed []string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s was left as it is: %w", path, err)
		}
	}()
	target := paths.Resolve(path) // so that a link to the file stays a link
	if to, err := os.Readlink(target); err == nil {
		return false, nil, fmt.Errorf("it is a link to %s, which does not exist", to)
	}
	old, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, nil, err
	}
	text, removed, err := c.Render(string(old), entry)
	if err != nil || text == string(old) {
		return false, nil, err
	}
	return true, removed, replace(target, text)
}

// replace swaps a file's content in one step, keeping its mode and owner. A new file is private.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".duckgate-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // gone already if it was renamed
	_, err = draft.WriteString(text)
	if old, missing := os.Stat(path); missing == nil && old.Mode().Perm()&0o200 == 0 {
		err = errors.New("it is read-only")
	} else if missing == nil {
		err = errors.Join(err, keepOwner(draft, old), draft.Chmod(old.Mode().Perm()))
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
