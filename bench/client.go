package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// object is the arguments or parameters of a message.
type object = map[string]any

// client drives one server process over stdio.
type client struct {
	command []string
	db      string
	// tools maps each tool to its arguments' names.
	tools map[string]map[string]json.RawMessage

	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
}

func (c *client) start() (err error) {
	c.cmd = exec.Command(c.command[0], c.command[1:]...)
	if c.in, err = c.cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	c.out = bufio.NewReaderSize(out, 1<<20)
	if err := c.cmd.Start(); err != nil {
		return err
	}
	hello := object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}}
	if _, _, err := c.request("initialize", hello); err != nil {
		return err
	}
	_, err = io.WriteString(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	return err
}

func (c *client) close() {
	if c.cmd == nil || c.cmd.Process == nil {
		return
	}
	_ = c.in.Close()
	process := c.cmd.Process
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
	if _, err := c.in.Write(append(line, '\n')); err != nil {
		return nil, 0, err
	}
	for {
		if line, err = c.out.ReadBytes('\n'); err != nil {
			return nil, 0, fmt.Errorf("the server ended during %s: %w", method, err)
		}
		took := time.Since(started)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		if json.Unmarshal(line, &reply) != nil || reply.ID != c.lastID {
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
	text := result.Content[len(result.Content)-1].Text
	if result.IsError {
		err = fmt.Errorf("%w: %s: %.300s", errToolFailed, tool, text)
	}
	return text, took, err
}

// call times a tool in milliseconds. The reply must contain want, so that a
// wrong answer cannot pass for a fast one.
func (c *client) call(tool string, arguments object, want string) (float64, error) {
	text, took, err := c.callText(tool, arguments)
	if err == nil && !strings.Contains(text, want) {
		err = fmt.Errorf("%s %v: the reply lacks %q: %.300s", tool, arguments, want, text)
	}
	return milliseconds(took), err
}

// query times SQL. A limit above zero is passed to servers that take one.
func (c *client) query(sql string, limit int, want string) (float64, error) {
	tool, arguments := c.firstOf("execute_query", "query"), object{"sql": sql}
	if limit > 0 && c.tools[tool]["limit"] != nil {
		arguments["limit"] = limit
	}
	return c.call(tool, arguments, want)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
