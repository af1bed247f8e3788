package tools

import (
	"cmp"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// sqlParams declares SQL that goes by a second name in another server's tool.
func sqlParams(alias string) []Param {
	return []Param{{Name: "sql", Type: String}, {Name: alias, Type: String, Description: "The same as sql."}}
}

// givenSQL returns the SQL, under whichever of its two names it came.
func (c *Call) givenSQL(params []Param, alias string) (string, error) {
	sql, other := c.Args.String("sql"), c.Args.String(alias)
	if given := cmp.Or(sql, other); given != "" && (other == "" || other == given) {
		return given, nil
	}
	return "", badArguments(params, `Give the SQL once, as "sql" or as %q.`, alias)
}

// runWithWrites runs a caller's SQL with all the rights that the server gives.
func (c *Call) runWithWrites(o Options, sql string) (reply.Reply, error) {
	request := engine.Request{SQL: sql, Access: o.access(), CopyOut: o.Export != nil}
	if c.Args.Bool("dry_run") {
		request.Mode = engine.DryRun
	}
	rendered, err := c.runSQL(o, request)
	if err != nil && o.guest && strings.Contains(err.Error(), "this call is read-only") {
		engine.AsError(err).Hint = "The caller's token may not write: that takes read_write: true, or the scope duckgate:write."
	}
	return rendered, err
}

// runSQL runs a caller's SQL and replies in the format and size that it asked for.
func (c *Call) runSQL(o Options, request engine.Request) (reply.Reply, error) {
	limit, layout := c.Args.Int("limit"), reply.LayoutOf(c.Args.String("format"))
	response, err := c.Read(request, limit)
	if err != nil {
		return reply.Reply{}, c.Catalog.Explain(c.Call, request.SQL, err)
	}
	defer engine.RemoveStaged(response.Files)
	for _, file := range response.Files {
		target, err := o.Export.Target(file.Name, false)
		if err == nil {
			_, err = target.Publish(file.Staged)
		}
		if err != nil {
			return reply.Reply{}, err
		}
		c.Note("Wrote " + target.Path() + ".")
	}
	if request.Mode == engine.DryRun {
		c.Note("Dry run: no table or file was changed.")
		if layout == (reply.JSON{}) {
			layout = reply.JSON{Members: `"dryRun":true,`}
		}
	}
	return c.Show(response, layout, limit)
}
