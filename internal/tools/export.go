package tools

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// fileFormats maps file endings to formats.
var fileFormats = map[string]string{".csv": "csv", ".parquet": "parquet", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}

func exportTool(o Options) Tool {
	description := "Return a query's rows as text."
	if o.Export != nil {
		description = "Write all of a query's rows to a file in the export folder. Without output, return the rows as text."
	}
	return Tool{
		Name: "export", Description: description, Writes: o.Export != nil,
		Params: []Param{
			{Name: "query", Type: String, Required: true},
			{Name: "output", Type: String, Description: "File name."},
			{Name: "format", Type: String, Enum: choices("csv", "parquet", "xlsx", "json", "jsonl", "markdown"), Description: "Default: by the file's ending."},
			{Name: "overwrite", Type: Boolean},
			{Name: "exact", Type: Boolean, Description: "In CSV, leave text that looks like a formula as it is."},
		},
		Run: func(call *Call) (reply.Reply, error) {
			if call.Args.String("output") == "" {
				return exportInline(call)
			}
			return exportFile(call, o)
		},
	}
}

func exportInline(call *Call) (reply.Reply, error) {
	var layout reply.Layout
	switch format := cmp.Or(call.Args.String("format"), "csv"); format {
	case "csv":
		layout = reply.CSV{Defuse: !call.Args.Bool("exact")}
	case "json", "jsonl", "markdown":
		layout = reply.LayoutOf(format)
	default:
		return reply.Reply{}, engine.Errorf(engine.ValueError, "%s is not text, so it needs an output file.", format)
	}
	limit := call.Budget(0).MaxRows
	response, err := call.Read(engine.Request{SQL: call.Args.String("query")}, limit)
	if err != nil {
		return reply.Reply{}, err
	}
	if csv, _ := layout.(reply.CSV); csv.Defuse {
		if cells := reply.CountFormulas(response.Last()); cells > 0 {
			call.Note(fmt.Sprintf("escapedCells: %d. %s", cells, defusedNotice))
		}
	}
	return call.Show(response, layout, limit)
}

const defusedNotice = "Cells that a spreadsheet would run as formulas start with an added apostrophe; exact: true leaves them as they are."

// splitCompression takes the ending that asks for compression off a file's name.
func splitCompression(output string) (plain, compression string) {
	ending := filepath.Ext(output)
	if lower := strings.ToLower(ending); lower == ".gz" || lower == ".zst" {
		return strings.TrimSuffix(output, ending), lower
	}
	return output, ""
}

func exportFile(call *Call, o Options) (reply.Reply, error) {
	if o.Export == nil {
		return reply.Reply{}, engine.Errorf(engine.PermissionError, "This server cannot write files.").
			WithHint("Start it with --export-dir, or leave output out to get the rows as text.")
	}
	output := call.Args.String("output")
	target, err := o.Export.Sparing(call.ConnectionName()).Target(output, call.Args.Bool("overwrite"))
	if err != nil {
		return reply.Reply{}, err
	}
	plain, compression := splitCompression(output)
	format, err := fileFormat(plain, call.Args.String("format"))
	if err != nil {
		return reply.Reply{}, err
	}
	if compression != "" && !slices.Contains([]string{"csv", "json", "jsonl"}, format) {
		return reply.Reply{}, engine.Errorf(engine.ValueError, "%s is compressed already, so its name cannot end in %s.", format, compression)
	}
	response, err := call.Run(engine.Request{
		SQL: call.Args.String("query"), Mode: engine.Export,
		Export: engine.ExportOptions{Format: format, Compression: compression, Exact: call.Args.Bool("exact")},
	})
	if err != nil {
		return reply.Reply{}, call.Catalog.Explain(call.Call, call.Args.String("query"), err)
	}
	defer engine.RemoveStaged(response.Files)
	file := response.Files[0]
	size, err := target.Publish(file.Staged)
	if err != nil {
		return reply.Reply{}, err
	}
	members := reply.Member("path", target.Path()) + reply.Member("format", format) + fmt.Sprintf(`"rows":%d,"bytes":%d,`, file.Rows, size)
	if file.Defused > 0 {
		members += fmt.Sprintf(`"escapedCells":%d,`, file.Defused)
		call.Note(defusedNotice)
	}
	call.Note(file.Notice)
	rendered := call.Object(members)
	rendered.Rows = int(file.Rows)
	return rendered, nil
}

// fileFormat refuses a format that the file's name would belie.
func fileFormat(output, asked string) (string, error) {
	ending := strings.ToLower(filepath.Ext(output))
	named := fileFormats[ending]
	switch {
	case asked == "markdown":
		return "", engine.Errorf(engine.ValueError, "markdown is for replies, not files.").WithHint("Leave output out, or choose another format.")
	case asked == "" && named == "":
		return "", engine.Errorf(engine.ValueError, "The ending of %q names no format.", output).WithHint("End it in .csv, .parquet, .xlsx, .json or .jsonl, or give format.")
	case asked != "" && named != "" && asked != named && (asked != "jsonl" || named != "json"):
		return "", engine.Errorf(engine.ValueError, "The format %s does not match the ending %s.", asked, ending)
	}
	return cmp.Or(asked, named), nil
}
