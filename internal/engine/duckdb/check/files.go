package check

import (
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// singleFileOptions are the options of COPY that cannot make it write anywhere
// but to the one file that it names.
var singleFileOptions = []string{
	"format", "header", "delimiter", "delim", "sep", "quote", "escape", "null", "nullstr", "new_line", "force_quote",
	"dateformat", "date_format", "timestampformat", "timestamp_format", "array",
	"compression", "codec", "compression_level", "row_group_size", "parquet_version",
}

// copyDestination returns the file of COPY ... TO 'file' (options).
func copyDestination(t tokens) *capi.Token {
	at := 1
	if t.word(at) != "(" {
		_, at = t.qualifiedName(at)
	}
	at = t.skipGroup(at)
	if t.word(at) != "to" || !t.hasOnlyOptions(t.skip(at+2, "with"), singleFileOptions) {
		return nil
	}
	return t.constant(at + 1)
}

// attach classifies ATTACH 'file' AS name (options).
func attach(t tokens) Action {
	file := t.skipPhrase(1, "if", "not", "exists")
	action := Action{Kind: Attach, What: "ATTACH", IfNeeded: file > 1}
	file = t.skip(file, "database")
	at := file + 1
	if t.word(at) == "as" {
		action.Name, at = sqltext.Unquote(t[at+1].Text), at+2
	}
	if t.hasOnlyOptions(at, []string{"read_only", "readonly"}) {
		action.Literal = t.constant(file)
	}
	for ; at < len(t); at++ {
		if t.is(at-1, "(", ",") && t.is(at, "read_only", "readonly") && t.is(t.skip(at+1, "true"), ",", ")") {
			action.ReadOnly = true
		}
	}
	return action
}

// hasOnlyOptions reports whether the statement ends here, or with a bracketed
// list of options that all have one of the names.
func (t tokens) hasOnlyOptions(at int, names []string) bool {
	if t.skipGroup(at) != len(t) {
		return false
	}
	depth := 0
	for ; at < len(t); at++ {
		switch t[at].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 1 && t.is(at, "(", ",") && !slices.Contains(names, t.name(at+1)) {
			return false
		}
	}
	return true
}
