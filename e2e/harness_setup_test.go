package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// setup says how to run duckgate. Nothing of the test's own environment reaches it.
type setup struct {
	args []string
	// env is added to a private HOME and TMPDIR, and overrides them.
	env []string
	// emptyEnv leaves out even those.
	emptyEnv bool
	// dir is the working folder; by default an empty one.
	dir string
	// protocol is the revision that the client speaks; by default defaultProtocol.
	protocol string
	// viaParent puts a process in between, which a test can kill to orphan the server.
	viaParent bool
	// wrap makes a command that prepares something and then becomes the server.
	wrap func(command ...string) *exec.Cmd
}

// start runs a server with these arguments and connects to it.
func start(t *testing.T, args ...string) *server {
	t.Helper()
	return setup{args: args}.start(t)
}

// run runs a command with these arguments to its end.
func run(t *testing.T, args ...string) exit {
	t.Helper()
	return setup{args: args}.run(t)
}

func (s setup) command(t *testing.T) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(binary, s.args...)
	if s.wrap != nil {
		cmd = s.wrap(cmd.Args...)
	}
	cmd.Env = []string{}
	if s.viaParent {
		cmd = roleCommand(t, roleParent, cmd.Args...)
	}
	if !s.emptyEnv {
		home, temp := t.TempDir(), t.TempDir()
		cmd.Env = append(cmd.Env, "HOME="+home, "USERPROFILE="+home, "TMPDIR="+temp, "TMP="+temp, "TZ=UTC")
		// A race build would otherwise sleep for a second as it exits.
		cmd.Env = append(cmd.Env, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	}
	cmd.Env = append(cmd.Env, s.env...)
	cmd.Dir = cmp.Or(s.dir, t.TempDir())
	return cmd
}

// start runs a server and connects to it.
func (s setup) start(t *testing.T) *server {
	t.Helper()
	server := s.launch(t)
	server.handshake(t).result(t)
	return server
}

// exit is what a finished command left.
type exit struct {
	code           int
	stdout, stderr string
}

// run runs a command to its end, with no input.
func (s setup) run(t *testing.T) exit {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(t)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, patience
	must(t, cmd.Start())
	overdue := time.AfterFunc(patience, func() { _ = cmd.Process.Signal(os.Kill) })
	_ = cmd.Wait() // the exit code says it
	wantNoRace(t, stderr.String())
	if !overdue.Stop() {
		t.Fatalf("duckgate %q did not end; stderr: %s", s.args, &stderr)
	}
	return exit{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (e exit) wantCode(t *testing.T, code int) {
	t.Helper()
	if e.code != code {
		t.Fatalf("exit code %d, want %d\nstdout: %.1000s\nstderr: %.1000s", e.code, code, e.stdout, e.stderr)
	}
}

// reply reads what duckgate call printed.
func (e exit) reply(t *testing.T) reply {
	t.Helper()
	return parseReply(t, strings.TrimSuffix(e.stdout, "\n"), e.code != 0)
}
