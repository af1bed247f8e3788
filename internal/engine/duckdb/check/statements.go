package check

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// Target is an object that a statement makes or alters.
type Target struct {
	// Catalog is the table function that lists such objects, less "duckdb_". It
	// is empty for a target that cannot be an existing temporary object.
	Catalog string
	// Name is the qualified name, in lower case.
	Name []string
}

// catalogs maps the word for a kind of object to Target.Catalog.
var catalogs = map[string]string{
	"table": "tables", "view": "views", "sequence": "sequences", "index": "indexes",
	"type": "types", "macro": "functions", "function": "functions",
}

// outermost classifies a statement by its first words. The parser's type
// cannot do that alone: a dynamic PIVOT turns any statement into a MULTI.
func outermost(parsed capi.StatementType, t tokens) []Action {
	one := func(kind Kind, words int) []Action { return []Action{{Kind: kind, What: t.title(words)}} }
	switch t.word(0) {
	case "select", "from", "values", "table", "(", "show", "describe", "desc", "summarize",
		"pivot", "pivot_wider", "unpivot", "pivot_longer":
		if parsed != capi.SelectStatement && parsed != capi.MultiStatement {
			return one(Forbidden, 1)
		}
		return nil
	case "with", "call", "execute":
		return nil // judged by what they contain
	case "insert", "update", "delete", "truncate", "merge", "copy":
		if t.word(0) == "update" && parsed != capi.UpdateStatement && parsed != capi.MultiStatement {
			return one(Forbidden, 2) // UPDATE EXTENSIONS
		}
		action := dataStatement(t)
		if action.Kind == WriteFile {
			action.Literal = copyDestination(t)
		}
		return []Action{action}
	case "create":
		return []Action{create(t)}
	case "drop", "alter", "comment":
		return []Action{alteration(t)}
	case "set", "reset":
		return []Action{setting(t, 1)}
	case "pragma":
		return pragma(parsed, t)
	case "use":
		return one(SessionState, 1)
	case "deallocate":
		return one(Prepare, 1)
	case "checkpoint":
		return one(Maintenance, 1)
	case "vacuum", "analyze", "analyse":
		return []Action{upkeep(t)}
	case "force":
		if t.word(1) == "checkpoint" {
			return one(Maintenance, 2)
		}
	case "load", "install":
		// Only the bare form, which can be a no-op; FROM would name a repository.
		if len(t) == 2 {
			return []Action{{Kind: Load, What: t.title(1), Name: t.name(1)}}
		}
	case "attach":
		if parsed == capi.AttachStatement {
			return []Action{attach(t)}
		}
	case "detach":
		return []Action{{Kind: Detach, What: "DETACH", Name: t.name(len(t) - 1), IfNeeded: t.word(len(t)-2) == "exists"}}
	case "export":
		return one(WriteFile, 2)
	case "begin", "start":
		return []Action{{Kind: Begin, What: "BEGIN", ReadOnly: t.word(len(t)-1) == "only"}}
	case "commit", "end":
		return one(Commit, 1)
	case "rollback", "abort":
		return one(Rollback, 1)
	}
	return one(Forbidden, 1)
}

// dataStatement classifies the statements that may also stand in a WITH clause.
func dataStatement(t tokens) Action {
	action := Action{Kind: Change, What: t.title(1), OfRows: true}
	at := 1
	switch t.word(0) {
	case "insert":
		if t.word(at) == "or" {
			at += 2
		}
		at++
	case "delete", "merge":
		at++
	case "truncate":
		at = t.skip(at, "table")
	case "copy":
		if t.is(1, "from") {
			return Action{Kind: Change, What: "COPY FROM DATABASE", Targets: []Target{{Name: []string{t.name(5), "main"}}}}
		}
		_, direction := t.qualifiedName(1)
		if t.word(1) == "(" || t.word(t.skipGroup(direction)) != "from" {
			return Action{Kind: WriteFile, What: "COPY ... TO"}
		}
	}
	name, _ := t.qualifiedName(at)
	action.Targets = []Target{{Catalog: "tables", Name: name}}
	return action
}

// upkeep classifies VACUUM and ANALYZE.
func upkeep(t tokens) Action {
	at := t.skipGroup(1)
	for t.is(at, "full", "freeze", "verbose", "analyze", "analyse") {
		at++
	}
	if at >= len(t) {
		return Action{Kind: Maintenance, What: t.title(1)}
	}
	name, _ := t.qualifiedName(at)
	return Action{Kind: Change, What: t.title(1), Targets: []Target{{Catalog: "tables", Name: name}}, OfRows: true, OfStatistics: true}
}

func create(t tokens) Action {
	at := t.skipPhrase(1, "or", "replace")
	temp := t.is(at, "temp", "temporary")
	at = t.skip(at, "temp", "temporary", "persistent")
	at = t.skip(t.skip(t.skip(at, "secure"), "recursive"), "unique")
	object := t.word(at)
	action := Action{Kind: Change, What: "CREATE " + strings.ToUpper(object)}
	name, _ := t.qualifiedName(t.skipPhrase(at+1, "if", "not", "exists"))
	action.Targets = []Target{{Name: name}}
	switch object {
	case "table", "view", "macro", "function", "sequence", "type":
		// DuckDB itself refuses a TEMP object that names another database.
		if temp || (len(name) > 1 && name[0] == "temp") {
			action.Kind, action.What = CreateTemp, "CREATE TEMP "+strings.ToUpper(object)
		}
	case "index":
		action.Targets = []Target{{Catalog: "tables", Name: t.nameAfter("on")}}
	case "trigger":
		action.Targets = []Target{{Name: t.nameAfter("on")}}
	case "schema":
	default: // secrets, extension repositories, external resources
		action.Kind = Forbidden
	}
	return action
}

// alteration classifies DROP, ALTER and COMMENT ON.
func alteration(t tokens) Action {
	at := t.skip(1, "on")
	object := t.word(at)
	action := Action{Kind: Change, What: t.title(at + 1)}
	catalog, known := catalogs[object]
	switch {
	case object == "column":
		name, _ := t.qualifiedName(at + 1)
		if len(name) > 1 {
			action.Targets = []Target{{Catalog: "tables", Name: name[:len(name)-1]}}
		}
	case known, object == "schema":
		if catalog == "functions" {
			at = t.skip(at+1, "table") - 1
		}
		action.IfNeeded = t.skipPhrase(at+1, "if", "exists") > at+1
		for at = t.skipPhrase(at+1, "if", "exists"); ; at++ {
			var name []string
			name, at = t.qualifiedName(at)
			action.Targets = append(action.Targets, Target{Catalog: catalog, Name: name})
			if at = t.skipGroup(at); t.word(0) != "drop" || t.word(at) != "," {
				break
			}
		}
	case object == "trigger":
		action.Targets = []Target{{Name: t.nameAfter("on")}}
	default: // secrets, extension repositories, database aliases
		action.Kind = Forbidden
	}
	return action
}

// setting classifies SET, RESET and PRAGMA name = value, from the token after the verb.
func setting(t tokens, at int) Action {
	if t.word(at) == "variable" && !t.is(at+1, "=", "to", "") {
		return Action{Kind: Variable, What: t.title(2)}
	}
	if t.word(at) == "global" {
		return Action{Kind: Forbidden, What: t.title(2)}
	}
	at = t.skip(at, "session", "local")
	name := t.name(at)
	if t.word(at) == "time" && t.word(at+1) == "zone" {
		name = "timezone"
	}
	action := Action{Kind: Setting, What: t.title(1) + " " + name, Name: name}
	if len(t) == at+3 && t.word(0) != "reset" {
		action.Literal = t.constant(at + 2)
	}
	if name == "timezone" || name == "schema" || name == "search_path" {
		action.Kind = SessionState
	}
	return action
}

// ReadingPragmas are the pragmas that only report.
var ReadingPragmas = []string{
	"collations", "database_list", "database_size", "extension_versions", "functions", "metadata_info",
	"platform", "show", "show_databases", "show_tables", "show_tables_expanded", "storage_info",
	"table_info", "tpcds", "tpch", "user_agent", "version",
}

func pragma(parsed capi.StatementType, t tokens) []Action {
	switch {
	case parsed == capi.SetStatement:
		return []Action{setting(t, 1)}
	case parsed == capi.PragmaStatement && slices.Contains(ReadingPragmas, t.name(1)):
		return nil
	default:
		return forbid("PRAGMA " + t.name(1))
	}
}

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
