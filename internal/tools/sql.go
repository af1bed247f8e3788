package tools

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/result"
)

// runWithWrites runs a caller's SQL with all the rights that the server gives.
func (c *Call) runWithWrites(o Options, sql string) (result.Reply, error) {
	request := engine.Request{SQL: sql, Access: o.access(), CopyOut: o.Export != nil}
	if c.Args.Bool("dry_run") {
		request.Mode = engine.DryRun
	}
	return c.runSQL(o, request)
}

// runSQL runs a caller's SQL and replies in the format and size that it asked for.
func (c *Call) runSQL(o Options, request engine.Request) (result.Reply, error) {
	limit, layout := c.Args.Int("limit"), result.LayoutOf(c.Args.String("format"))
	response, err := c.Read(request, limit)
	if err != nil {
		return result.Reply{}, c.Catalog.Explain(c.Call, request.SQL, err)
	}
	defer engine.RemoveStaged(response.Files)
	for _, file := range response.Files {
		target, err := o.Export.Target(file.Name, false)
		if err == nil {
			_, err = target.Publish(file.Staged)
		}
		if err != nil {
			return result.Reply{}, err
		}
		c.Note("Wrote " + target.Path() + ".")
	}
	if request.Mode == engine.DryRun {
		c.Note("Dry run: nothing was changed.")
		if layout == (result.JSON{}) {
			layout = result.JSON{Members: `"dryRun":true,`}
		}
	}
	return c.Show(response, layout, limit)
}
