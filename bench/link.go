package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// The ways of reaching a server.
const (
	viaStdio = "stdio"
	viaHTTP  = "http"
	// viaCall starts duckgate anew for each tool call.
	viaCall = "call"
)

// link carries JSON-RPC messages to a server.
type link interface {
	send(message []byte) error
	// receive returns the next message that answers what was sent.
	receive() ([]byte, error)
	// hangUp makes the server exit.
	hangUp(server *os.Process)
}

type pipes struct {
	in  io.WriteCloser
	out *bufio.Reader
}

func startOnPipes(cmd *exec.Cmd) (link, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &pipes{in, bufio.NewReaderSize(out, 1<<20)}, cmd.Start()
}

func (p *pipes) send(message []byte) error {
	_, err := p.in.Write(append(message, '\n'))
	return err
}

func (p *pipes) receive() ([]byte, error) { return p.out.ReadBytes('\n') }

func (p *pipes) hangUp(*os.Process) { _ = p.in.Close() }

const benchToken = "made-up-benchmark-token"

// httpSession is one MCP session on a connection of its own. It does without
// http.Client, whose goroutines would take CPU from the server under test.
type httpSession struct {
	address  *net.TCPAddr
	id       string
	conn     net.Conn
	in       *bufio.Reader
	unread   [][]byte
	lastUsed time.Time
}

func (s *httpSession) dial() error {
	conn, err := net.DialTCP("tcp", nil, s.address)
	if err == nil {
		s.conn, s.in = conn, bufio.NewReader(conn)
	}
	return err
}

func (s *httpSession) disconnect() {
	if s.conn != nil {
		_ = s.conn.Close() // nothing is in flight
		s.conn = nil
	}
}

// startOnHTTP uses the flags that duckgate and MotherDuck's server share.
func startOnHTTP(cmd *exec.Cmd) (link, error) {
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	address, _ := probe.Addr().(*net.TCPAddr)
	cmd.Args = append(cmd.Args, "--transport", "http", "--port", strconv.Itoa(address.Port))
	cmd.Env = append(os.Environ(), "DUCKGATE_AUTH_TOKEN="+benchToken)
	if err := errors.Join(probe.Close(), cmd.Start()); err != nil {
		return nil, err
	}
	session := &httpSession{address: address}
	for until := time.Now().Add(10 * time.Second); time.Now().Before(until); time.Sleep(time.Millisecond) {
		if session.dial() == nil {
			return session, nil
		}
	}
	return session, errors.New("the server does not listen")
}

func (s *httpSession) send(message []byte) error {
	// One server closes a connection that has been idle for five seconds.
	if time.Since(s.lastUsed) > time.Second {
		s.disconnect()
	}
	if s.conn == nil {
		if err := s.dial(); err != nil {
			return err
		}
	}
	err := s.exchange(message)
	if s.lastUsed = time.Now(); err != nil {
		s.disconnect()
	}
	return err
}

func (s *httpSession) exchange(message []byte) error {
	request := fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
		"Accept: application/json, text/event-stream\r\nAuthorization: Bearer %s\r\nMcp-Protocol-Version: %s\r\n", s.address, len(message), benchToken, protocol)
	if s.id != "" {
		request = fmt.Appendf(request, "Mcp-Session-Id: %s\r\n", s.id)
	}
	if err := s.conn.SetDeadline(time.Now().Add(10 * time.Minute)); err != nil {
		return err
	}
	if _, err := s.conn.Write(append(append(request, "\r\n"...), message...)); err != nil {
		return err
	}
	response, err := http.ReadResponse(s.in, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s: %.200s", response.Status, body)
	}
	if s.id == "" {
		s.id = response.Header.Get("Mcp-Session-Id")
	}
	s.unread = bytes.Split(body, []byte("\n"))
	return err
}

func (s *httpSession) receive() ([]byte, error) {
	if len(s.unread) == 0 {
		return nil, errors.New("the response holds no reply")
	}
	line := s.unread[0]
	s.unread = s.unread[1:]
	return bytes.TrimPrefix(line, []byte("data: ")), nil
}

func (s *httpSession) hangUp(server *os.Process) {
	s.disconnect()
	_ = server.Signal(syscall.SIGTERM) // failing that, it is killed
}
