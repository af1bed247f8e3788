package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

// TestMigration runs the start-up lines of docs/migrating.md.
func TestMigration(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob(filepath.Join("testdata", "migrating", "*.txtar"))
	must(t, err)
	for _, file := range scripts {
		// One run a script, so that the harness has a test to fail that is that script's alone.
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: []string{file},
				Setup: func(env *testscript.Env) error {
					// So that no md: line can reach the real service.
					server, reach := standIn(t, pgduck.Options{})
					env.Setenv("STAND_IN", "DUCKGATE_MOTHERDUCK_HOST="+server.Address())
					env.Setenv("TRUST", reach.env[0])
					env.Setenv("TOKEN", standInToken)
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"serve":  func(script *testscript.TestScript, _ bool, args []string) { serveInScript(t, script, args) },
					"upload": func(script *testscript.TestScript, _ bool, args []string) { uploadInScript(t, script, args[0]) },
				},
			})
		})
	}
}

// serveInScript is the command "serve CALLS [NAME=VALUE...] duckgate ARGS...". It
// prints the server's tools, and then its reply to each line of the file CALLS,
// which is a tool's name and its arguments.
func serveInScript(t *testing.T, script *testscript.TestScript, args []string) {
	t.Helper()
	work := script.Getenv("WORK")
	command := setup{dir: work, env: []string{"HOME=" + work, "USERPROFILE=" + work, script.Getenv("STAND_IN"), script.Getenv("TRUST")}}
	for command.args = args[1:]; command.args[0] != "duckgate"; command.args = command.args[1:] {
		command.env = append(command.env, command.args[0])
	}
	command.args = command.args[1:]
	s := command.start(t)
	lines := []string{"tools: " + s.toolNames(t)}
	for line := range strings.Lines(script.ReadFile(args[0])) {
		if name, arguments, found := strings.Cut(line, " "); found {
			text, _ := s.callText(t, name, fromJSON[object](t, arguments))
			lines = append(lines, name+": "+text)
		}
	}
	if code := s.stop(t); code != 0 {
		script.Fatalf("exit code %d: %s", code, s.log(t))
	}
	_, err := fmt.Fprintln(script.Stdout(), strings.Join(lines, "\n"))
	script.Check(err)
}
