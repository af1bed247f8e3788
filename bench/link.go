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

// httpSession is one MCP session on a connection of its own.
type httpSession struct {
	url, id string
	client  *http.Client
	unread  [][]byte
}

func newSession(url string) *httpSession {
	return &httpSession{url: url, client: &http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Minute}}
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
	session := newSession("http://" + address.String() + "/mcp")
	for until := time.Now().Add(10 * time.Second); time.Now().Before(until); time.Sleep(time.Millisecond) {
		if conn, err := net.DialTCP("tcp", nil, address); err == nil {
			return session, conn.Close()
		}
	}
	return session, errors.New("the server does not listen")
}

func (s *httpSession) send(message []byte) error {
	request, err := http.NewRequest(http.MethodPost, s.url, bytes.NewReader(message))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Authorization": {"Bearer " + benchToken}, "Mcp-Protocol-Version": {protocol},
	}
	if s.id != "" {
		request.Header.Set("Mcp-Session-Id", s.id)
	}
	response, err := s.client.Do(request)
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
	s.client.CloseIdleConnections()
	_ = server.Signal(syscall.SIGTERM) // failing that, it is killed
}
