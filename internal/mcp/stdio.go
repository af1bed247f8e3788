package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/jsontext"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/tools"
)

const (
	// maxMessageBytes holds the longest SQL even if every byte of it is escaped.
	maxMessageBytes = 8 << 20
	// drainTime is how long calls in flight may take once the input has ended.
	drainTime = 1500 * time.Millisecond
)

// ServeStdio serves one client until its input or the context ends.
func ServeStdio(ctx context.Context, info Info, client *tools.Client, in io.Reader, out io.Writer) error {
	open, stop := context.WithCancel(ctx)
	defer stop()
	conn := &lineConn{in: bufio.NewReaderSize(in, 64<<10), out: out, client: client, inFlight: map[jsonrpc.ID]*inFlight{}, stop: stop}
	theOnlyClient := func(ctx context.Context, _ sdk.Request) (context.Context, *tools.Client, func(), error) {
		return ctx, client, func() {}, nil
	}
	if _, err := newServer(info, theOnlyClient).Connect(ctx, conn, nil); err != nil {
		return err
	}
	<-open.Done()
	return nil
}

// lineConn carries one JSON-RPC message, or batch, a line. It stands in for the
// SDK's stdio transport, which ends the server on a bad line and drops the
// replies that are in flight when the input ends.
type lineConn struct {
	client *tools.Client
	in     *bufio.Reader
	// queue holds the rest of a batch. Only Read uses it.
	queue []jsonrpc.Message

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	inFlight map[jsonrpc.ID]*inFlight

	// stop makes ServeStdio return.
	stop func()
}

// inFlight is a request that has not been answered.
type inFlight struct {
	request   *jsonrpc.Request
	batch     *batch
	place     *gate.Place
	cancelled bool
}

// batch collects replies that must go out together.
type batch struct {
	pending int
	replies [][]byte
}

func (c *lineConn) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.stop()
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		line, tooLong, err := c.readLine()
		switch {
		case tooLong:
			c.writeLine(refusal(findID(line), jsonrpc.CodeInvalidRequest,
				fmt.Sprintf("the message is longer than %d MiB (SQL is limited to 1 MiB)", maxMessageBytes>>20)))
		case len(line) > 0:
			c.accept(line)
		case err != nil:
			c.drain()
			c.stop()
			return nil, err
		}
	}
	next := c.queue[0]
	c.queue = c.queue[1:]
	return next, nil
}

// readLine returns the next line, or the two ends of one that is too long.
func (c *lineConn) readLine() (line []byte, tooLong bool, err error) {
	const kept = 4096
	for {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxMessageBytes {
			line, tooLong = append(line[:kept], line[len(line)-kept:]...), true
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))), tooLong, err
		}
	}
}

func (c *lineConn) accept(line []byte) {
	if !json.Valid(line) {
		c.writeLine(refusal(nil, jsonrpc.CodeParseError, "the line is not valid JSON"))
		return
	}
	members, err := splitBatch(line)
	if err != nil {
		c.writeLine(refusal(nil, jsonrpc.CodeInvalidRequest, err.Error()))
		return
	}
	if len(members) == 0 {
		if reply := c.enqueue(line, nil); reply != nil {
			c.writeLine(reply)
		}
		return
	}
	group := &batch{}
	for _, member := range members {
		if reply := c.enqueue(member, group); reply != nil {
			group.replies = append(group.replies, reply)
		}
	}
	if group.pending == 0 {
		c.writeLine(group.join())
	}
}

// enqueue queues a message for the SDK, or returns the reply that refuses it.
func (c *lineConn) enqueue(text []byte, group *batch) []byte {
	message, err := jsonrpc.DecodeMessage(text)
	if err != nil {
		return refusal(findID(text), jsonrpc.CodeInvalidRequest, "not a JSON-RPC 2.0 message: "+err.Error())
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.inFlight[request.ID] != nil {
			// With its id, the client would take this for the first request's reply.
			return refusal(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the id %v is already in use", request.ID.Raw()))
		}
		call := &inFlight{request: request, batch: group}
		c.inFlight[request.ID] = call
		if isToolCall(request) {
			call.place = c.client.NextPlace()
			request.Extra = carrying(call.place)
		}
		if group != nil {
			group.pending++
		}
	}
	c.queue = append(c.queue, message)
	return nil
}

// drain waits a moment for the replies that a client who closed its end may still read.
func (c *lineConn) drain() {
	for until := time.Now().Add(drainTime); time.Now().Before(until) && c.owesReply(); {
		time.Sleep(time.Millisecond)
	}
	c.writing.Lock() // lets the last reply finish
	defer c.writing.Unlock()
}

func (c *lineConn) owesReply() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.inFlight {
		if call.request.Method != "subscriptions/listen" { // never answered while the client lives
			return true
		}
	}
	return false
}

// DropResponse is how the SDK says that the client cancelled a request. Since
// protocol 2026-07-28, whose requests name their version, it then gets no reply.
func (c *lineConn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.inFlight[id]
	if call == nil {
		return
	}
	var params struct {
		Meta struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	}
	call.cancelled = json.Unmarshal(call.request.Params, &params) == nil && params.Meta.Version >= sessionless
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := encode(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		line = c.settle(response.ID, line)
	}
	return c.writeLocked(line)
}

// settle marks a request answered and returns what to write now, if anything.
func (c *lineConn) settle(id jsonrpc.ID, reply []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.inFlight[id]
	delete(c.inFlight, id)
	if call == nil {
		return reply
	}
	call.place.Abandon() // the SDK may have answered by itself
	switch {
	case call.batch != nil:
		call.batch.replies = append(call.batch.replies, reply)
		call.batch.pending--
		return call.batch.join()
	case call.cancelled:
		return nil
	}
	return reply
}

// join returns nothing until the last reply is in.
func (b *batch) join() []byte {
	if b.pending > 0 || len(b.replies) == 0 {
		return nil
	}
	return append(append([]byte{'['}, bytes.Join(b.replies, []byte{','})...), ']')
}

// writeLine can ignore a failure, since that closes the connection.
func (c *lineConn) writeLine(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.writeLocked(line)
}

func (c *lineConn) writeLocked(line []byte) error {
	if len(line) == 0 {
		return nil
	}
	_, err := c.out.Write(append(line, '\n'))
	if err != nil {
		c.stop()
	}
	return err
}

// encode spares a result, which is compact JSON already, the SDK's second scan.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw())
	line := make([]byte, 0, len(response.Result)+len(id)+64)
	line = append(append(line, `{"jsonrpc":"2.0","id":`...), id...)
	line = append(append(line, `,"result":`...), response.Result...)
	return append(line, '}'), err
}

// refusal is the error reply to a message that the SDK never sees.
func refusal(id json.RawMessage, code int, reason string) []byte {
	if id == nil || !utf8.Valid(id) {
		id = json.RawMessage("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, jsontext.AppendString(nil, reason))
}

// trailingID matches an id that is a message's last member, or next to last before "jsonrpc".
var trailingID = regexp.MustCompile(`,\s*"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-\[\]-~]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?}$`)

// findID looks for the id at either end of a broken or shortened message, so
// that its client stops waiting. It returns nil if there is none.
func findID(message []byte) json.RawMessage {
	if match := trailingID.FindSubmatch(message[max(len(message)-512, 0):]); match != nil {
		return match[1]
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" && (jsontext.IsString(value) || value[0] == '-' || ('0' <= value[0] && value[0] <= '9')) {
			return value
		}
	}
}
