package tools

import (
	"cmp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

func executeQuery(o Options) Tool {
	tool := Tool{
		Name:        "execute_query",
		Description: "Run " + o.Dialect.Name + " SQL. Read-only.",
		Params:      []param.Param{sqlParam, limitParam, formatParam},
		Writes:      o.ReadWrite || o.WritableMemory || o.Export != nil,
		Run:         func(call *Call) (reply.Content, error) { return call.runSQL(o, call.Args.String("sql"), true) },
		Effect:      func(args param.Args) gate.Effect { return effectOfSQL(args.String("sql")) },
	}
	switch {
	case o.ReadWrite:
		tool.Description = "Run " + o.Dialect.Name + " SQL, writes included. " + o.writeRule()
		tool.Params = append(tool.Params, dryRunParam)
	case o.WritableMemory:
		tool.Description = "Run DuckDB SQL on an in-memory database."
	case o.Dialect.Local:
		tool.Description = "Run " + o.Dialect.Name + " SQL. Read-only; temp tables last between calls."
	}
	return tool
}

// query never writes, so that a client can approve it once, unless it is the
// only way to write to a read-write server.
func query(o Options, writes bool) Tool {
	tool := Tool{Name: "query", Description: "Run read-only " + o.Dialect.Name + " SQL.", Writes: writes}
	if writes {
		tool.Description = "Run " + o.Dialect.Name + " SQL, writes included."
	}
	return takingSQL(o, tool, "query", limitParam, formatParam)
}

// execute is served only by name, for those who come from the duckdb_mcp extension.
func execute(o Options) Tool {
	tool := Tool{Name: "execute", Description: "Run " + o.Dialect.Name + " SQL that changes data or tables. " + o.writeRule(), Writes: true}
	return takingSQL(o, tool, "statement", dryRunParam)
}

// takingSQL completes a tool whose SQL goes by a second name in another server.
func takingSQL(o Options, tool Tool, alias string, more ...param.Param) Tool {
	tool.Params = append([]param.Param{{Name: "sql", Type: param.String}, {Name: alias, Type: param.String, Description: "The same as sql."}}, more...)
	tool.Effect = func(args param.Args) gate.Effect { return effectOfSQL(args.String("sql"), args.String(alias)) }
	tool.Run = func(call *Call) (reply.Content, error) {
		other := call.Args.String(alias)
		sql := cmp.Or(call.Args.String("sql"), other)
		if sql == "" || (other != "" && other != sql) {
			return nil, param.Refuse(tool.Params, `Give the SQL once, as "sql" or as %q.`, alias)
		}
		return call.runSQL(o, sql, tool.Writes)
	}
	return tool
}

// runSQL runs a caller's SQL, with writes under all the rights that the server
// gives, and replies in the format and size that it asked for.
func (c *Call) runSQL(o Options, sql string, writes bool) (reply.Content, error) {
	limit, layout := c.Args.Int("limit"), reply.LayoutOf(c.Args.String("format"))
	query := engine.Query{SQL: sql, Access: engine.Scratch, Budget: c.Limits().Reading(limit)}
	if writes {
		query.Access, query.CopyOut, query.DryRun = o.access(), o.Export != nil, c.Args.Bool("dry_run")
	}
	results, err := c.Query(query)
	if err != nil {
		return nil, c.explain(sql, err)
	}
	defer engine.RemoveStaged(results.Files...)
	for _, file := range results.Files {
		target, err := o.Export.Target(file.Name, false)
		if err == nil {
			_, err = target.Publish(file.Staged)
		}
		if err != nil {
			return nil, err
		}
		c.Tell("Wrote %s.", target.Path())
	}
	if query.DryRun {
		c.Tell("Dry run: no table or file was changed.")
		if layout == (reply.JSON{}) {
			layout = reply.JSON{DryRun: true}
		}
	}
	return reply.Rows{Results: results, Layout: layout, Limit: limit}, nil
}

var fetchMore = Tool{
	Name:        "fetch_more",
	Description: "Get the next rows of a truncated reply, from the same execution.",
	Params:      []param.Param{{Name: "cursor", Type: param.String, Required: true}, {Name: "limit", Type: param.Integer, Minimum: limitParam.Minimum}},
	Light:       true,
	Run: func(call *Call) (reply.Content, error) {
		return reply.More{Cursor: call.Args.String("cursor"), Limit: call.Args.Int("limit")}, nil
	},
}
