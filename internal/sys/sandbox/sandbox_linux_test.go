package sandbox_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// dialerMarker makes the test binary confine itself, which cannot be undone, and dial.
const dialerMarker = "--confined-dialer"

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == dialerMarker {
		fmt.Print(confineAndDial(sandbox.Mode(os.Args[2]), sandbox.Rules{Network: os.Args[3] == "true"}, os.Args[4]))
		syscall.Exit(0) // os.Exit would have the race detector wait for a second
	}
	os.Exit(m.Run())
}

func confineAndDial(mode sandbox.Mode, rules sandbox.Rules, address string) string {
	if err := mode.Confine(rules); err != nil {
		return err.Error()
	}
	_, err := net.Dial("tcp", address)
	switch {
	case err == nil:
		return "connected"
	case errors.Is(err, syscall.EACCES):
		return "denied"
	default:
		return err.Error()
	}
}

// No SQL opens a socket without an extension, so this tries the confinement itself.
func TestAConfinedProcessCannotConnect(t *testing.T) {
	if !sandbox.Supported().Network {
		t.Skip("this kernel's Landlock cannot restrict the network")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	for _, test := range []struct {
		mode    sandbox.Mode
		network bool
		want    string
	}{
		{sandbox.Off, false, "connected"},
		{sandbox.Auto, false, "denied"},
		{sandbox.Require, false, "denied"},
		{sandbox.Require, true, "connected"},
	} {
		got, err := exec.Command("/proc/self/exe", dialerMarker, string(test.mode), fmt.Sprint(test.network), listener.Addr().String()).CombinedOutput()
		if err != nil || string(got) != test.want {
			t.Errorf("%+v: got %q (%v)", test, got, err)
		}
	}
}
