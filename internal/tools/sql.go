package tools

import (
	"cmp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

// sqlParams declares SQL that goes by a second name in another server's tool.
func sqlParams(alias string) []param.Param {
	return []param.Param{{Name: "sql", Type: param.String}, {Name: alias, Type: param.String, Description: "The same as sql."}}
}

// givenSQL returns the SQL, under whichever of its two names it came.
func (c *Call) givenSQL(params []param.Param, alias string) (string, error) {
	sql, other := c.Args.String("sql"), c.Args.String(alias)
	if given := cmp.Or(sql, other); given != "" && (other == "" || other == given) {
		return given, nil
	}
	return "", param.Refuse(params, `Give the SQL once, as "sql" or as %q.`, alias)
}

// runWithWrites runs a caller's SQL with all the rights that the server gives.
func (c *Call) runWithWrites(o Options, sql string) (reply.Content, error) {
	return c.runSQL(o, engine.Query{SQL: sql, Access: o.access(), CopyOut: o.Export != nil, DryRun: c.Args.Bool("dry_run")})
}

// runSQL runs a caller's SQL and replies in the format and size that it asked for.
func (c *Call) runSQL(o Options, query engine.Query) (reply.Content, error) {
	limit, layout := c.Args.Int("limit"), reply.LayoutOf(c.Args.String("format"))
	query.Budget = c.Limits().Reading(limit)
	results, err := c.Query(query)
	if err != nil {
		return nil, c.explain(query.SQL, err)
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
