package e2e

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

// with returns the set-up with more arguments.
func (s setup) with(args ...string) setup {
	s.args = slices.Concat(s.args, args)
	return s
}

// withEnv returns the set-up with more variables, which override its own.
func (s setup) withEnv(env ...string) setup {
	s.env = slices.Concat(s.env, env)
	return s
}

// loopbackCertificate returns a certificate for 127.0.0.1, and the variable that makes duckgate trust it.
func loopbackCertificate(t *testing.T) (certificate tls.Certificate, trust string) {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	certificate = server.TLS.Certificates[0]
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	return certificate, "SSL_CERT_FILE=" + writeFile(t, filepath.Join(t.TempDir(), "root.pem"), string(text))
}

const standInToken = "made-up-motherduck-token"

// standIn starts a stand-in for MotherDuck, and returns the set-up that reaches it, which has no source yet.
func standIn(t *testing.T, options pgduck.Options) (*pgduck.Server, setup) {
	t.Helper()
	var trust string
	options.Token = standInToken
	options.Certificate, trust = loopbackCertificate(t)
	server, err := pgduck.Start(options)
	must(t, err)
	t.Cleanup(server.Close)
	return server, setup{args: []string{"--motherduck-host", server.Address()}, env: []string{trust, "motherduck_token=" + standInToken}}
}

// relay passes connections on to a server, and fails as a network does.
type relay struct {
	address string
	// down closes each new connection, and silent never answers it.
	down, silent atomic.Bool
	// cutAfter, if positive, is how many more bytes of answers pass before all connections are cut.
	cutAfter atomic.Int64

	mu   sync.Mutex
	open []net.Conn
}

func newRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(near, target)
		}
	}()
	return r
}

func (r *relay) pass(near net.Conn, target string) {
	r.mu.Lock()
	r.open = append(r.open, near)
	r.mu.Unlock()
	if r.silent.Load() {
		return
	}
	defer func() { _ = near.Close() }()
	if r.down.Load() {
		return
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		n, err = far.Read(buffer)
		if r.cutAfter.Load() > 0 && r.cutAfter.Add(-int64(n)) <= 0 {
			r.cut()
		}
		_, _ = near.Write(buffer[:n])
	}
}

// cut closes every connection.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		_ = conn.Close()
	}
	r.open = nil
}
