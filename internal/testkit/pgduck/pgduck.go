// Package pgduck stands in for MotherDuck in tests: an in-memory DuckDB behind
// the Postgres protocol, on loopback. It follows MotherDuck's documentation,
// and has never been compared with the service.
package pgduck

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// Options say how the stand-in behaves.
type Options struct {
	Token       string
	Certificate tls.Certificate
	// IgnoreReadOnly starts an ordinary transaction when asked for a read-only one.
	IgnoreReadOnly bool
	// ColdStart is how long after the first login any is accepted.
	ColdStart time.Duration
}

// Server is a running stand-in, whose one database is my_db.
type Server struct {
	options  Options
	listener net.Listener
	instance *capi.Instance
	serving  sync.WaitGroup
	// started ends with the cold start, which wake begins, or with the server.
	started context.Context
	wake    func()
	hurry   context.CancelFunc
	// Cancels counts the requests to stop a statement.
	Cancels atomic.Int64
	// Startup holds the parameters of the latest login.
	Startup atomic.Pointer[map[string]string]

	mu       sync.Mutex
	sessions map[uint32]*session
	lastID   uint32
}

// Start listens on a free port.
func Start(options Options) (*Server, error) {
	instance, err := capi.Open([]capi.Option{
		{Name: "autoinstall_known_extensions", Value: "false"}, {Name: "autoload_known_extensions", Value: "false"},
		{Name: "enable_external_access", Value: "false"},
	})
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, instance: instance, sessions: map[uint32]*session{}}
	s.started, s.hurry = context.WithCancel(context.Background())
	s.wake = sync.OnceFunc(func() { time.AfterFunc(options.ColdStart, s.hurry) })
	if err = instance.Attach("my_db", ":memory:", nil, true); err == nil {
		s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		instance.Close()
		return nil, err
	}
	s.serving.Go(func() {
		for {
			socket, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.serving.Go(func() {
				_ = s.serve(socket) // the client sees the connection close
				_ = socket.Close()
			})
		}
	})
	return s, nil
}

// Address is the host and port.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Run runs one statement of a test's own.
func (s *Server) Run(sql string) error {
	duck, err := s.instance.Connect()
	if err != nil {
		return err
	}
	defer duck.Close()
	return (&session{server: s, duck: duck, wire: pgproto3.NewBackend(nil, io.Discard)}).execute(sql, nil)
}

// Share attaches a DuckDB file read-only, as a share is.
func (s *Server) Share(name, path string) error {
	s.instance.AllowPath(path)
	s.instance.AllowPath(path + ".wal")
	return s.instance.Attach(name, path, []capi.Option{{Name: "read_only", Value: "true"}}, false)
}

// Runs reports whether DuckDB is working on a statement that contains some text.
func (s *Server) Runs(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.sessions {
		if sql := open.running.Load(); sql != nil && strings.Contains(*sql, text) {
			return true
		}
	}
	return false
}

// Close stops the server.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.hurry()
	s.mu.Lock()
	for _, open := range s.sessions {
		open.duck.Interrupt()
		_ = open.socket.Close()
	}
	s.mu.Unlock()
	s.serving.Wait()
	s.instance.Close()
}

func (s *Server) serve(socket net.Conn) error {
	wire := pgproto3.NewBackend(socket, socket)
	for encrypted := false; ; encrypted = true {
		message, err := wire.ReceiveStartupMessage()
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.SSLRequest:
			if _, err := socket.Write([]byte("S")); err != nil {
				return err
			}
			secure := tls.Server(socket, &tls.Config{Certificates: []tls.Certificate{s.options.Certificate}})
			wire = pgproto3.NewBackend(secure, secure)
		case *pgproto3.CancelRequest:
			s.cancel(message.ProcessID)
			return nil
		case *pgproto3.StartupMessage:
			if !encrypted {
				return refuse(wire, "28000", "TLS is required")
			}
			return s.login(socket, wire, message.Parameters)
		}
	}
}

func (s *Server) cancel(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Cancels.Add(1)
	if open := s.sessions[id]; open != nil {
		open.duck.Interrupt()
	}
}

func refuse(wire *pgproto3.Backend, code, message string) error {
	wire.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: code, Message: message})
	return errors.Join(errors.New(message), wire.Flush())
}

func (s *Server) login(socket net.Conn, wire *pgproto3.Backend, parameters map[string]string) error {
	s.Startup.Store(&parameters)
	wire.Send(&pgproto3.AuthenticationCleartextPassword{})
	if err := errors.Join(wire.SetAuthType(pgproto3.AuthTypeCleartextPassword), wire.Flush()); err != nil {
		return err
	}
	message, err := wire.Receive()
	password, ok := message.(*pgproto3.PasswordMessage)
	switch database := strings.TrimPrefix(parameters["database"], "md:"); {
	case !ok:
		return err
	case password.Password != s.options.Token:
		// A careless service might repeat it.
		return refuse(wire, "28P01", "invalid token "+password.Password)
	case database != "" && database != "my_db":
		return refuse(wire, "3D000", fmt.Sprintf("no database named %q", database))
	}
	s.wake()
	<-s.started.Done()
	duck, err := s.instance.Connect()
	if err != nil {
		return err
	}
	open := &session{server: s, socket: socket, wire: wire, duck: duck}
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.sessions[id] = open
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, id)
		duck.Close()
	}()
	wire.Send(&pgproto3.AuthenticationOk{})
	wire.Send(&pgproto3.BackendKeyData{ProcessID: id, SecretKey: []byte("none")})
	return open.serve()
}
