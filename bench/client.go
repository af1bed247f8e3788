package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// object is the arguments or parameters of a message.
type object = map[string]any

const protocol = "2025-06-18"

// client drives one server process.
type client struct {
	command []string
	db, via string
	// env, unless nil, is the whole environment.
	env []string
	// tools maps each tool to its arguments' names.
	tools map[string]map[string]json.RawMessage

	cmd    *exec.Cmd
	link   link
	lastID int
	// pending checks wait for the last round, so that they take no core or cache from a timed call.
	pending []func(*duckfile.DB) error
}

func (c *client) start() (err error) {
	c.cmd = exec.Command(c.command[0], c.command[1:]...)
	c.cmd.Env = c.env
	if c.via == viaHTTP {
		c.link, err = startOnHTTP(c.cmd)
	} else {
		c.link, err = startOnPipes(c.cmd)
	}
	if err != nil {
		return err
	}
	return c.greet()
}

func (c *client) greet() error {
	hello := object{"protocolVersion": protocol, "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}}
	if _, _, err := c.request("initialize", hello); err != nil {
		return err
	}
	return c.link.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
}

func (c *client) close() {
	if c.cmd == nil || c.cmd.Process == nil {
		return
	}
	process := c.cmd.Process
	c.link.hangUp(process)
	defer time.AfterFunc(10*time.Second, func() { _ = process.Kill() }).Stop()
	_ = c.cmd.Wait() // how a server exits is not under test
	c.cmd = nil
}

// request returns a result and the time until its last byte, which leaves out
// the client's own parsing.
func (c *client) request(method string, params object) (json.RawMessage, time.Duration, error) {
	c.lastID++
	line, err := json.Marshal(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	if err != nil {
		return nil, 0, err
	}
	started := time.Now()
	if err := c.link.send(line); err != nil {
		return nil, 0, err
	}
	for {
		if line, err = c.link.receive(); err != nil {
			return nil, 0, fmt.Errorf("the server ended during %s: %w", method, err)
		}
		took := time.Since(started)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		if !bytes.HasPrefix(line, []byte("{")) || json.Unmarshal(line, &reply) != nil || reply.ID != c.lastID {
			continue
		}
		if reply.Error != nil {
			return nil, 0, fmt.Errorf("%s: %s", method, reply.Error)
		}
		return reply.Result, took, nil
	}
}

func (c *client) listTools() error {
	raw, _, err := c.request("tools/list", object{})
	if err != nil {
		return err
	}
	var list struct {
		Tools []struct {
			Name        string
			InputSchema struct{ Properties map[string]json.RawMessage }
		}
	}
	err = json.Unmarshal(raw, &list)
	c.tools = map[string]map[string]json.RawMessage{}
	for _, tool := range list.Tools {
		c.tools[tool.Name] = tool.InputSchema.Properties
	}
	return err
}

func (c *client) has(tool string) bool {
	_, ok := c.tools[tool]
	return ok
}

// firstOf returns the first of the tools that the server has.
func (c *client) firstOf(tools ...string) string {
	for _, tool := range tools {
		if c.has(tool) {
			return tool
		}
	}
	return tools[0]
}

var errToolFailed = errors.New("the tool failed")

// callText calls a tool and returns the text of its reply.
func (c *client) callText(tool string, arguments object) (string, time.Duration, error) {
	if c.via == viaCall {
		return c.callAsCommand(tool, arguments)
	}
	raw, took, err := c.request("tools/call", object{"name": tool, "arguments": arguments})
	if err != nil {
		return "", 0, err
	}
	var result struct {
		IsError bool
		Content []struct{ Text string }
	}
	if err := json.Unmarshal(raw, &result); err != nil || len(result.Content) == 0 {
		return "", 0, fmt.Errorf("%s: not a tool result: %.200s", tool, raw)
	}
	text := result.Content[0].Text
	if result.IsError {
		err = fmt.Errorf("%w: %s: %.300s", errToolFailed, tool, text)
	}
	return text, took, err
}

func (c *client) callAsCommand(tool string, arguments object) (string, time.Duration, error) {
	words := append(slices.Clone(c.command[1:]), "call", tool)
	for name, value := range arguments {
		if _, isText := value.(string); !isText {
			encoded, _ := json.Marshal(value) // the benchmark's own values
			value = string(encoded)
		}
		words = append(words, fmt.Sprint(name, "=", value))
	}
	started := time.Now()
	text, err := exec.Command(c.command[0], words...).Output()
	if err != nil {
		err = fmt.Errorf("%w: %s: %.300s", errToolFailed, tool, text)
	}
	return string(text), time.Since(started), err
}

// call times a tool in milliseconds, and keeps its reply for verify.
func (c *client) call(tool string, arguments object, want check) (float64, error) {
	reply, took, err := c.callText(tool, arguments)
	if err != nil {
		return 0, err
	}
	c.pending = append(c.pending, func(db *duckfile.DB) error {
		if err := want(db, reply); err != nil {
			return fmt.Errorf("%s %v: %w, in: %.300s", tool, arguments, err, reply)
		}
		return nil
	})
	return milliseconds(took), nil
}

func (c *client) queryTool() string { return c.firstOf("execute_query", "query") }

// query times SQL. A limit above zero is passed to servers that take one.
func (c *client) query(sql string, limit int) (float64, error) {
	arguments := object{"sql": sql}
	if limit > 0 && c.tools[c.queryTool()]["limit"] != nil {
		arguments["limit"] = limit
	}
	return c.call(c.queryTool(), arguments, hasRows(sql, limit))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
