package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
)

// Options are the settings that shape the tools.
type Options struct {
	// Dialect is that of the sources given at start. Nil is DuckDB's.
	Dialect   *engine.Dialect
	ReadWrite bool
	// WritableMemory says that a source is an in-memory database that starts empty.
	WritableMemory bool
	// Export is nil without an export folder.
	Export *exportdir.Folder
	// Open is nil unless callers may switch. It connects to a source, creating a missing file if told to.
	Open func(who gate.Who, path string, create bool) (gate.Connection, error)
	// Builtin names the built-in tools to serve. Nil means the default ones.
	Builtin []string

	// guest is a caller who may not write to a server that others can.
	guest bool
}

func (o Options) dialect() *engine.Dialect { return cmp.Or(o.Dialect, duckdb.Dialect) }

// writeRule tells how a call's changes take effect.
func (o Options) writeRule() string {
	if o.dialect().Atomic {
		return "A call's statements commit together or not at all."
	}
	return "One write a call, as its last statement."
}

// access is the most that a tool which can write may do.
func (o Options) access() engine.Access {
	switch {
	case o.guest:
		return engine.Scratch
	case o.ReadWrite:
		return engine.Write
	default:
		return engine.Memory
	}
}

// Builtin is a built-in tool and when it is served.
type Builtin struct {
	Tool
	// Served says when, for the reference.
	Served    string
	byDefault bool
	// lacks names a flag that the tool needs and that was not given.
	lacks string
}

// Builtins returns every built-in tool, in the order in which they are listed.
func Builtins(o Options) []Builtin {
	unless := func(given bool, flag string) string {
		if given {
			return ""
		}
		return flag
	}
	always := func(tool Tool) Builtin { return Builtin{Tool: tool, Served: "by default", byDefault: true} }
	onlySQLTool := o.Builtin != nil && !slices.Contains(o.Builtin, "execute_query") && !slices.Contains(o.Builtin, "execute")
	return []Builtin{
		always(executeQuery(o)),
		{Tool: query(o, onlySQLTool && o.ReadWrite), Served: "with `--read-write`, or by name", byDefault: o.ReadWrite},
		{Tool: execute(o), Served: "by name, with `--read-write`", lacks: unless(o.ReadWrite, "--read-write")},
		always(light(searchCatalog)),
		always(light(describe)),
		always(light(listDatabases)),
		always(light(listTables)),
		always(light(listColumns)),
		always(chartTool),
		{Tool: light(databaseInfo), Served: "by name"},
		{Tool: exportTool(o), Served: "with `--export-dir`, or by name", byDefault: o.Export != nil},
		{Tool: switchDatabase(o), Served: "with `--allow-switch-databases`", byDefault: o.Open != nil, lacks: unless(o.Open != nil, "--allow-switch-databases")},
		{Tool: fetchMore, Served: "beside any tool that returns cursors"},
	}
}

func light(tool Tool) Tool {
	tool.Light = true
	return tool
}

// Served returns the tools to serve: the chosen built-in ones and the named ones.
func Served(o Options, named []Tool) ([]Tool, error) {
	all := Builtins(o)
	names := make([]string, len(all))
	var served []Tool
	for i, b := range all {
		names[i] = b.Name
		chosen := slices.Contains(o.Builtin, b.Name)
		// The switch has a flag of its own, which a list need not repeat.
		implied := b.byDefault && (o.Builtin == nil || (b.OpenWorld && len(o.Builtin) > 0))
		switch {
		case chosen && b.lacks != "":
			return nil, fmt.Errorf("--builtin-tools: %s needs %s", b.Name, b.lacks)
		case (chosen || implied) && b.Name != fetchMore.Name:
			served = append(served, b.Tool)
		}
	}
	for _, name := range o.Builtin {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--builtin-tools: there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
		}
	}
	for _, tool := range named {
		if tool.Name == fetchMore.Name || slices.ContainsFunc(served, func(t Tool) bool { return t.Name == tool.Name }) {
			return nil, fmt.Errorf("two tools are named %q; rename one, or leave the built-in one out with --builtin-tools", tool.Name)
		}
		served = append(served, tool)
	}
	return WithFetchMore(served), nil
}

// WithFetchMore adds fetch_more if any of the tools returns cursors.
func WithFetchMore(served []Tool) []Tool {
	if slices.ContainsFunc(served, func(t Tool) bool { return !t.NoCursors }) {
		return append(served, fetchMore)
	}
	return served
}

var (
	sqlParam    = Param{Name: "sql", Type: String, Required: true}
	limitParam  = Param{Name: "limit", Type: Integer, Minimum: json.RawMessage("1"), Description: "Rows wanted; without it, a short preview."}
	formatParam = Param{Name: "format", Type: String, Enum: choices(reply.Formats...)}
	dryRunParam = Param{Name: "dry_run", Type: Boolean, Description: "Count the rows that would change, and roll back."}
)
