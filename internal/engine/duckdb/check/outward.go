package check

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// A DuckDB that runs elsewhere cannot be locked down from here, so what the
// lockdown would stop must be found in the statement.
var (
	// outwardPrefixes start the names of functions that reach files, other
	// systems or language models, or manage a MotherDuck account.
	outwardPrefixes = []string{
		"read_", "parquet_", "iceberg_", "delta_", "ducklake_", "postgres_", "mysql_", "sqlite_", "odbc_", "http_", "st_read",
		"md_", "__md_", "prompt",
	}
	// outwardFunctions do the same, or run SQL that the check cannot see.
	outwardFunctions = []string{"glob", "sniff_csv", "query", "query_table", "embedding", "getenv", "load_aws_credentials", "duckdb_settings"}
	// inwardTableFunctions are the only table functions that pass: any other may be new to
	// the service, or a macro that, like histogram, takes a URL for the name of a table.
	inwardTableFunctions = []string{
		"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary", "test_all_types",
		"icu_calendar_names", "pg_timezone_names",
		"duckdb_columns", "duckdb_constraints", "duckdb_databases", "duckdb_dependencies", "duckdb_extensions", "duckdb_functions", "duckdb_indexes",
		"duckdb_keywords", "duckdb_schemas", "duckdb_sequences", "duckdb_tables", "duckdb_types", "duckdb_views",
		"pragma_collations", "pragma_database_size", "pragma_metadata_info", "pragma_platform", "pragma_show", "pragma_storage_info",
		"pragma_table_info", "pragma_user_agent", "pragma_version",
	}
	// settingNames would show the token, as a view or as a setting.
	settingNames = []string{"pg_settings", "duckdb_settings", "motherduck_token"}
)

// Functions holds the names of DuckDB's own functions, and whether each can give a table.
type Functions map[string]bool

// Outward names the first part of a statement that would reach beyond the
// databases of the DuckDB that runs it, or returns "".
func Outward(conn *capi.Conn, statement Statement, known Functions) (string, error) {
	all, err := conn.Tokens(statement.Text)
	if err != nil {
		return "", err
	}
	t := tokens(all)
	p := &prober{conn: conn, statement: statement.Statement, tokens: t}
	for i, token := range t {
		name := t.name(i)
		switch {
		case token.Kind == capi.StringLiteral && t.word(i+1) != "(":
		case slices.Contains(settingNames, name):
			return name, nil
		case strings.Contains(name, "://") || strings.HasPrefix(t.word(i), `u&"`) || (name == "u" && t.word(i+1) == "&"):
			return "A name that may be a URL", nil
		case t.word(i+1) != "(":
		case name == "current_setting":
			if !t.is(i+2, "'timezone'", "'search_path'") || t.word(i+3) != ")" {
				return "current_setting()", nil
			}
		case isOutward(name) && !p.isColumnList(i+1):
			return name + "()", nil
		case !slices.Contains(inwardTableFunctions, name) && p.isTableFunction(i, known):
			return "The table function " + name + "()", nil
		}
	}
	if t.word(0) != "comment" && p.readsURL() {
		return "Reading a URL", nil
	}
	return "", nil
}

func isOutward(function string) bool {
	return slices.Contains(outwardFunctions, function) ||
		slices.ContainsFunc(outwardPrefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// isTableFunction asks of a name before a bracket whether WITH ORDINALITY can follow, as it can only there.
func (p *prober) isTableFunction(at int, known Functions) bool {
	t := p.tokens
	givesTable, isKnown := known[t.name(at)]
	isName := t[at].Kind == capi.Identifier || t[at].Kind == capi.StringLiteral
	if !givesTable && (isKnown || !isName) {
		return false
	}
	first, end := at, t.skipGroup(at+1)
	for t.word(first-1) == "." {
		first -= 2
	}
	if t.word(first-1) == "call" || t.skipPhrase(end, "with", "ordinality") > end || p.probes >= maxProbes {
		return true
	}
	text, after := p.statement.Text, t[end-1].Start+len(")")
	return p.parses(text[:after] + " WITH ORDINALITY " + text[after:])
}

// readsURL puts a number in the place of each string that may be a URL. Where
// those are values the statement still parses, and where one is a table it does not.
func (p *prober) readsURL() bool {
	var changed strings.Builder
	done := 0
	for i, token := range p.tokens {
		plain := token.Text[0] == '\'' && !strings.Contains(token.Text, "://") && !strings.ContainsAny(token.Text, "\r\n")
		continued := i+1 < len(p.tokens) && p.tokens[i+1].Kind == capi.StringLiteral
		if token.Kind == capi.StringLiteral && (!plain || continued) {
			changed.WriteString(p.statement.Text[done:token.Start] + " 1 ")
			done = token.Start + len(token.Text)
		}
	}
	return done > 0 && !p.parses(changed.String()+p.statement.Text[done:])
}
