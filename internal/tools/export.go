package tools

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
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
		Name: "export", Description: description, Writes: o.Export != nil, Effect: effectOfExport,
		Params: []param.Param{
			{Name: "query", Type: param.String, Required: true},
			{Name: "output", Type: param.String, Description: "File name."},
			{Name: "format", Type: param.String, Enum: param.Choices("csv", "parquet", "xlsx", "json", "jsonl", "markdown"), Description: "Default: by the file's ending."},
			{Name: "overwrite", Type: param.Boolean},
			{Name: "exact", Type: param.Boolean, Description: "In CSV, leave text that looks like a formula as it is."},
		},
		Run: func(call *Call) (reply.Content, error) {
			if call.Args.String("output") == "" {
				return exportInline(call)
			}
			return exportFile(call, o)
		},
	}
}

func exportInline(call *Call) (reply.Content, error) {
	format := cmp.Or(call.Args.String("format"), "csv")
	if !slices.Contains(config.Formats, format) {
		return nil, engine.Errorf(engine.ValueError, "%s is not text, so it needs an output file.", format)
	}
	limit := call.Limits().MaxRows
	results, err := call.Query(engine.Query{SQL: call.Args.String("query"), Budget: call.Limits().Reading(limit)})
	if err != nil {
		return nil, err
	}
	layout := reply.LayoutOf(format)
	if format == "csv" && !call.Args.Bool("exact") {
		layout = reply.CSV{Defuse: true}
		if cells := reply.CountFormulas(results.Last()); cells > 0 {
			call.Tell("escapedCells: %d. %s", cells, defusedNotice)
		}
	}
	return reply.Rows{Results: results, Layout: layout, Limit: limit}, nil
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

func exportFile(call *Call, o Options) (reply.Content, error) {
	if o.Export == nil {
		return nil, engine.Errorf(engine.PermissionError, "This server cannot write files.").
			WithHint("Start it with --export-dir, or leave output out to get the rows as text.")
	}
	output := call.Args.String("output")
	target, err := o.Export.Target(output, call.Args.Bool("overwrite"))
	if err != nil {
		return nil, err
	}
	plain, compression := splitCompression(output)
	format, err := fileFormat(plain, call.Args.String("format"))
	if err != nil {
		return nil, err
	}
	if compression != "" && !slices.Contains([]string{"csv", "json", "jsonl"}, format) {
		return nil, engine.Errorf(engine.ValueError, "%s is compressed already, so its name cannot end in %s.", format, compression)
	}
	file, err := call.Export(engine.Export{SQL: call.Args.String("query"), Format: format, Compression: compression, Exact: call.Args.Bool("exact")})
	if err != nil {
		return nil, call.explain(call.Args.String("query"), err)
	}
	defer engine.RemoveStaged(file)
	size, err := target.Publish(file.Staged)
	if err != nil {
		return nil, err
	}
	if file.Defused > 0 {
		call.Tell(defusedNotice)
	}
	return reply.Object[exported]{Value: exported{target.Path(), format, file.Rows, size, file.Defused}, Rows: int(file.Rows)}, nil
}

type exported struct {
	Path         string `json:"path"`
	Format       string `json:"format"`
	Rows         int64  `json:"rows"`
	Bytes        int64  `json:"bytes"`
	EscapedCells int64  `json:"escapedCells,omitempty"`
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
