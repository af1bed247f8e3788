package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// References are what some SQL may lead to once it is bound. They err on the side of too many.
type References struct {
	// Names holds every dotted name, in lower case.
	Names [][]string
	// Calls says that a name may be a macro's.
	Calls bool
	// HasAliases says that a view lists the names of its columns.
	HasAliases bool
	// ComputesSQL says that query() is given SQL that cannot be read here, and ComputesName the same of a table's name.
	ComputesSQL, ComputesName bool
	// Effect names a call that may change a file whatever the transaction allows.
	Effect string
	// Sequences holds the names of those that it advances; one that is computed is nil.
	Sequences [][]string
	// Paths are the plain strings that name a file by a relative path. OtherPaths says that there may be more.
	Paths      []capi.Token
	OtherPaths bool
	// GivenPaths says that a path starts with a name, such as a macro's parameter, and so comes from whoever uses the SQL.
	GivenPaths bool
}

// HasPaths reports whether the working folder can matter to the SQL itself.
func (r *References) HasPaths() bool { return len(r.Paths) > 0 || r.OtherPaths || r.GivenPaths }

// ReferencesOf reads the SQL of a view, a macro or a string.
func ReferencesOf(conn *capi.Conn, sql string) *References {
	r := new(References)
	r.read(conn, sql, false)
	return r
}

// References leaves out the effects that are among the statement's Actions.
func (s *Statement) References(conn *capi.Conn) *References {
	r := new(References)
	r.read(conn, s.Text, true)
	p := &prober{conn: conn, statement: s.Statement}
	// A string after FROM may be a value, as in IS DISTINCT FROM. Then a number can take its place.
	r.Paths = slices.DeleteFunc(r.Paths, func(path capi.Token) bool {
		before, after := s.Text[:path.Start], s.Text[path.Start+len(path.Text):]
		followsFrom := strings.HasSuffix(sqltext.Fold(strings.TrimSpace(before[max(len(before)-100, 0):])), "from")
		return followsFrom && p.probes < maxProbes && p.parses(before+" 1 "+after)
	})
	return r
}

func (r *References) read(conn *capi.Conn, sql string, classified bool) {
	all, _ := conn.Tokens(sql) // what has no tokens cannot run
	t := tokens(all)
	nameEnd := 0
	for i, token := range t {
		isName := token.Kind == capi.Identifier || token.Kind == capi.Keyword || token.Kind == capi.StringLiteral
		if isName && i >= nameEnd {
			var name []string
			name, nameEnd = t.qualifiedName(i)
			r.Names = append(r.Names, name)
			r.HasAliases = r.HasAliases || (i > 0 && t.word(i-1) == "view" && t.word(nameEnd) == "(")
		}
		if isName && t.word(i+1) == "(" {
			r.Calls = r.Calls || !t.is(i, "as", "in", "from", "join", "and", "or", "not", "on", "using", "where", "select", "values", "cast")
			r.readCall(conn, t, i, classified)
		}
	}
	for _, at := range t.tableStarts() {
		name, end := t.qualifiedName(at)
		_, isPlain := t.plainString(at)
		switch path := strings.Join(name, "."); {
		case t.word(end) == "(" && t.word(0) != "copy":
			if strings.HasPrefix(name[len(name)-1], "histogram") {
				r.readTableName(t, end+1)
			}
		case !isRelative(path) || (!hasDataEnding(path) && (t.word(0) != "copy" || !isPlain)):
		case isPlain:
			r.Paths = append(r.Paths, t[at])
		default:
			r.OtherPaths = true
		}
	}
}

func (r *References) readCall(conn *capi.Conn, t tokens, at int, classified bool) {
	name, first := t.name(at), at+2
	text, isPlain := t.plainString(first)
	isPlain = isPlain && t.is(first+1, ",", ")")
	switch {
	case EffectfulFunctions[name] == Maintenance && !classified:
		r.Effect = name + "()"
	case EffectfulFunctions[name] == Sequence && isPlain && t.word(at-1) != ".":
		r.Sequences = append(r.Sequences, sqltext.SplitName(sqltext.Fold(text)))
	case EffectfulFunctions[name] == Sequence:
		r.Sequences = append(r.Sequences, nil)
	case name == "query" && isPlain:
		r.readString(conn, text)
	case name == "query":
		r.ComputesSQL = true
		if t.word(at-1) == "." { // this goes round the macro that looks at computed SQL
			r.Effect = "A qualified query() of computed SQL"
		}
	case name == "query_table", name == "pragma_table_info", name == "pragma_show", t.word(at-1) == "pragma" && (name == "table_info" || name == "show"):
		r.readTableName(t, first)
	case readsFiles(name):
		r.readPaths(t, first)
	}
}

func (r *References) readString(conn *capi.Conn, sql string) {
	own := len(r.Paths)
	// DuckDB's parser takes Unicode's spaces for spaces, and its tokenizer alone does not.
	parsed, err := conn.Parse(sql)
	if err != nil {
		return
	}
	defer parsed.Close()
	for _, statement := range parsed {
		r.read(conn, statement.Text, false)
	}
	r.Paths, r.OtherPaths = r.Paths[:own], r.OtherPaths || len(r.Paths) > own
}

func (r *References) readTableName(t tokens, at int) {
	found, isPlain := t.plainStrings(at)
	_, end := t.qualifiedName(at)
	isBareName := at < len(t) && t[at].Kind != capi.StringLiteral && t.is(end, ",", ")")
	// A bare name may be a macro's parameter, but histogram() hardly ever has anything else.
	r.ComputesName = r.ComputesName || (!isPlain && (!isBareName || !strings.HasPrefix(t.name(at-2), "histogram")))
	for _, token := range found {
		name := sqltext.Fold(sqltext.Unquote(token.Text))
		r.Names = append(r.Names, sqltext.SplitName(name))
		r.OtherPaths = r.OtherPaths || (hasDataEnding(name) && isRelative(name))
	}
}

func (r *References) readPaths(t tokens, at int) {
	found, isPlain := t.plainStrings(at)
	for t.is(at, "(", "[") {
		at++
	}
	isName := at < len(t) && (t[at].Kind == capi.Identifier || t[at].Kind == capi.Keyword) && t.is(at+1, ",", ")", "]", "||")
	isGiven := isName || t.word(at) == "getvariable" || strings.HasPrefix(t.word(at), "$")
	r.GivenPaths, r.OtherPaths = r.GivenPaths || isGiven, r.OtherPaths || (!isPlain && !isGiven)
	for _, token := range found {
		if isRelative(sqltext.Unquote(token.Text)) {
			r.Paths = append(r.Paths, token)
		}
	}
}

// plainString returns the content of a string that has no escapes, and is in one piece.
func (t tokens) plainString(at int) (string, bool) {
	if at >= len(t) || t[at].Kind != capi.StringLiteral {
		return "", false
	}
	text := sqltext.Unquote(t[at].Text)
	return text, sqltext.String(text) == t[at].Text
}

// plainStrings reads an argument that is a plain string, or a list of them, also as a stored view spells one.
func (t tokens) plainStrings(at int) (found []capi.Token, ok bool) {
	open := t.skipPhrase(t.skipPhrase(at, "main", "."), "list_value")
	isList := t.word(open) == "[" || (open > at && t.word(open) == "(")
	if isList {
		at = open + 1
	}
	for ; ; at += 2 {
		if _, isPlain := t.plainString(at); !isPlain {
			return nil, false
		}
		found = append(found, t[at])
		if !isList || t.word(at+1) != "," {
			break
		}
	}
	if isList {
		if !t.is(at+1, "]", ")") {
			return nil, false
		}
		at++
	}
	if !t.is(at+1, ",", ")") {
		return nil, false
	}
	return found, true
}

func readsFiles(function string) bool {
	return function == "glob" || function == "sniff_csv" || slices.ContainsFunc([]string{"read_", "parquet_", "st_read", "iceberg_", "delta_"},
		func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// hasDataEnding reports whether DuckDB would take a table's name for a file's.
func hasDataEnding(name string) bool {
	ending := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"))
	return slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".avro", ".duckdb", ".db", ".ddb"}, ending)
}

func isRelative(path string) bool {
	return path != "" && !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], `/~`) && !strings.Contains(path, "://")
}
