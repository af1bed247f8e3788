package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/tokens"
)

// cost is what a job took: tool calls, and o200k tokens of arguments and replies.
type cost struct{ calls, tokens int }

// chat plays a model at one job. It knows the question and the replies so far,
// and fails if the script uses a name that none of them showed.
type chat struct {
	client *client
	log    io.Writer
	// names are the words that a model could not come up with by itself.
	names map[string]bool
	// handwritten says that the catalog is read with SQL, not with the server's tools.
	handwritten bool

	seen  map[string]bool
	reply string
	cost  cost
	err   error
}

var wordPattern = regexp.MustCompile(`\w+`)

func (c *chat) read(text string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		c.seen[word] = true
	}
}

// guess makes a call whose words need no source, such as keywords to look for.
func (c *chat) guess(tool string, arguments object) {
	if err := c.try(tool, arguments); c.err == nil {
		c.err = err
	}
}

// try makes a call that may fail.
func (c *chat) try(tool string, arguments object) error {
	reply, _, err := c.client.callText(tool, arguments)
	var sent bytes.Buffer
	encoder := json.NewEncoder(&sent)
	encoder.SetEscapeHTML(false)
	encodeErr := encoder.Encode(arguments)
	count, countErr := tokens.Count(sent.String() + reply)
	_, _ = fmt.Fprintf(c.log, "> %s %s%s\n(%d tokens)\n", tool, &sent, reply, count) // only a transcript
	c.cost.calls++
	c.cost.tokens += count
	c.reply = reply
	c.read(reply)
	return errors.Join(err, encodeErr, countErr)
}

// call makes a call that must rest on what the chat has shown.
func (c *chat) call(tool string, arguments object) {
	for _, value := range arguments {
		for _, word := range wordPattern.FindAllString(fmt.Sprint(value), -1) {
			if c.names[word] && !c.seen[word] && c.err == nil {
				c.err = fmt.Errorf("%s uses %q, which nothing has shown", tool, word)
			}
		}
	}
	c.guess(tool, arguments)
}

func (c *chat) query(sql string) { c.call("execute_query", object{"sql": sql}) }

// tableFound returns the first table in a search's reply whose name holds a word.
func (c *chat) tableFound(word string) string {
	var reply struct{ Matches []struct{ Table string } }
	_ = json.Unmarshal([]byte(c.reply), &reply) // any other reply has no match
	for _, match := range reply.Matches {
		if strings.Contains(match.Table, word) {
			return match.Table
		}
	}
	c.err = errors.Join(c.err, fmt.Errorf("the search found no %s", word))
	return word
}

// learnColumns finds tables and their columns on a server that has no search.
// The pattern holds the same keywords that a search gets.
func (c *chat) learnColumns(pattern string, tables ...string) {
	if c.handwritten {
		c.guess("execute_query", object{"sql": "SELECT schema_name || '.' || table_name AS t, string_agg(column_name, ', ') AS cols FROM duckdb_columns() " +
			"WHERE NOT internal AND regexp_matches(table_name, '" + pattern + "') GROUP BY ALL"})
		return
	}
	c.call("list_tables", object{})
	for _, table := range tables {
		c.listColumns(table)
	}
}

func (c *chat) listColumns(table string) {
	schema, name, _ := strings.Cut(table, ".")
	if c.handwritten {
		c.query("SELECT string_agg(column_name, ', ') AS cols FROM (DESCRIBE " + table + ")")
	} else {
		c.call("list_columns", object{"schema": schema, "table": name})
	}
}

// wantAnswer checks the last reply: its rows, or else a profile that holds the answer's values in order.
func (c *chat) wantAnswer(db *duckfile.DB, sql string) error {
	want, err := answerTo(db, sql)
	if err != nil || len(want.rows) == 0 {
		return errors.Join(errors.New("the job has no answer"), err)
	}
	profiled := gjson.Get(c.reply, "tables.0.table")
	if !profiled.Exists() {
		return want.match(c.reply, 0)
	}
	rest := c.reply
	for _, value := range want.rows[0] {
		var found bool
		if _, rest, found = strings.Cut(rest, value); !found {
			return fmt.Errorf("the answer %v is not in: %.500s", want.rows, c.reply)
		}
	}
	return hasProfile(profiled.Str)(db, c.reply)
}
