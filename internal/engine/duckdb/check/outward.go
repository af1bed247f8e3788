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
	// settingNames would show the token, as a view or as a setting.
	settingNames = []string{"pg_settings", "duckdb_settings", "motherduck_token"}
)

// Outward names the first part of a statement that would reach beyond the
// databases of the DuckDB that runs it, or returns "".
func Outward(conn *capi.Conn, statement Statement) (string, error) {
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
