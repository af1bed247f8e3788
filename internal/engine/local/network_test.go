package local_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// listenerFile, in a worker's home folder, holds the address of a test's listener.
const listenerFile = "listener"

// dialWhenAsked stands in for an extension, since no SQL opens a socket without one.
// It connects before the worker is confined, and reports there how a later try goes.
func dialWhenAsked() {
	address, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), listenerFile))
	if err != nil {
		return
	}
	early, err := net.Dial("tcp", string(address))
	if err != nil {
		panic(err)
	}
	go func() {
		_, _ = early.Read(make([]byte, 1))
		_, err := net.Dial("tcp", string(address))
		_, _ = fmt.Fprint(early, err)
		_ = early.Close()
	}()
}

func TestOnlyARemoteAllowanceGivesTheWorkerTheNetwork(t *testing.T) {
	t.Parallel()
	if !sandbox.Supported().Network {
		t.Skip("this system cannot restrict the network")
	}
	for want, urls := range map[string][]string{"permission denied": nil, "<nil>": {"s3://bucket/lake/"}} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		s := newSite(t)
		must(t, os.WriteFile(filepath.Join(s.path("home"), listenerFile), []byte(listener.Addr().String()), 0o600))
		options := s.options(t, statementCheck|lockdown|landlock)
		options.Engine.AllowURLs = urls
		start(t, options)
		early, err := listener.Accept()
		must(t, err)
		_, err = early.Write([]byte{1})
		must(t, err)
		got, err := io.ReadAll(early)
		if must(t, err); !strings.HasSuffix(string(got), want) {
			t.Errorf("with %q allowed, dialling gave %q, want %q", urls, got, want)
		}
		must(t, early.Close())
	}
}
