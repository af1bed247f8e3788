package tools

import (
	"encoding/json"
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
)

// Options are the settings that shape the tools.
type Options struct {
	// Dialect is that of the sources given at start.
	Dialect   *engine.Dialect
	ReadWrite bool
	// WritableMemory says that a source is an in-memory database that starts empty.
	WritableMemory bool
	// DataFiles says that a caller can reach tables that are made from data files.
	DataFiles bool
	// Export is nil without an export folder.
	Export *exportdir.Folder
	// Open is nil unless callers may switch. It connects to a source, creating a missing file if told to.
	Open func(who engine.Owner, path string, create bool) (gate.Connection, error)
	// Builtin names the built-in tools to serve. Nil means the default ones.
	Builtin []string

	// guest is a caller who may not write to a server that others can.
	guest bool
}

// writeRule tells how a call's changes take effect.
func (o Options) writeRule() string {
	if o.Dialect.Atomic {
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
		{Tool: reread, Served: "with data files", byDefault: o.DataFiles},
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

var (
	sqlParam    = param.Param{Name: "sql", Type: param.String, Required: true}
	limitParam  = param.Param{Name: "limit", Type: param.Integer, Minimum: json.RawMessage("1"), Description: "Rows wanted; without it, a short preview."}
	formatParam = param.Param{Name: "format", Type: param.String, Enum: param.Choices(config.Formats...)}
	dryRunParam = param.Param{Name: "dry_run", Type: param.Boolean, Description: "Count the rows that would change, and roll back."}
)
