package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	// Without this, go test would reuse a cached pass after the product has changed.
	_ "github.com/duckgate/duckgate/internal/cli"
)

const (
	// patience bounds every wait that has no stated limit. Only a failing test uses it up.
	patience = 60 * time.Second
	// slack is added to the product's stated time bounds, for a busy machine.
	slack = 4 * time.Second
)

var (
	// binary is the duckgate under test.
	binary     string
	buildFlags []string
)

func TestMain(m *testing.M) {
	run := func() error { return buildAndTest(m) }
	if role := os.Getenv(roleVariable); role != "" {
		run = func() error { return playRole(role, os.Args[1:]) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndTest leaves the tests' exit code to package testing.
func buildAndTest(m *testing.M) error {
	dir, err := os.MkdirTemp("", "e2e-build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "duckgate")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := slices.Concat([]string{"build", "-o", binary}, buildFlags, []string{"../cmd/duckgate"})
	if output, err := exec.Command("go", build...).CombinedOutput(); err != nil {
		return fmt.Errorf("building duckgate: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// wantWithin checks one of the product's stated time bounds.
func wantWithin(t *testing.T, since time.Time, bound time.Duration) {
	t.Helper()
	if took := time.Since(since); took > bound+slack {
		t.Errorf("took %v, want at most %v", took, bound)
	}
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.1000s", part, text)
		}
	}
}

func wantAbsent(t *testing.T, text, secret string) {
	t.Helper()
	if strings.Contains(text, secret) {
		t.Errorf("%q shows in: %.1000s", secret, text)
	}
}

// wantNoRace reads a server's standard error, which its workers share. A worker's race shows
// nowhere else: it gets no GORACE, and is replaced if the runtime ends it.
func wantNoRace(t *testing.T, stderr string) {
	t.Helper()
	for _, mark := range []string{"WARNING: DATA RACE", "fatal error: "} {
		if at := strings.Index(stderr, mark); at >= 0 {
			t.Errorf("the server or its worker reported:\n%.10000s", stderr[at:])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
