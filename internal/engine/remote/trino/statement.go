package trino

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// lexeme matches a comment, a string, a quoted name, a function's $$body$$, a word,
// a $parameter or any other character, as Trino's grammar has them.
var lexeme = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`--[^\r\n]*|/\*(?s:.*?)(?:\*/|$)|'[^']*(?:''[^']*)*'?|"[^"]*(?:""[^"]*)*"?|` + "`[^`]*`?" + `|\$\$(?s:.*?)(?:\$\$|$)|\$?\w+|\S`)
})

type token struct {
	// word is the text in lower case, with any quotes.
	word       string
	start, end int
}

// effect is what a statement does.
type effect int

const (
	// queries only reads, and can be a subquery. reports only reads, but cannot.
	queries effect = iota
	reports
	// moves chooses the schema or the time zone.
	moves
	changes
)

// statement is one of a call's statements.
type statement struct {
	// sql is that of the whole call.
	sql    string
	tokens []token
	kind   effect
}

// split cuts SQL at its semicolons, since Trino takes one statement and none of those.
func split(sql string) []statement {
	all := []statement{{sql: sql}}
	for _, at := range lexeme().FindAllStringIndex(sql, -1) {
		switch word, last := sqltext.Fold(sql[at[0]:at[1]]), &all[len(all)-1]; {
		case word == ";":
			all = append(all, statement{sql: sql})
		case strings.HasPrefix(word, "--"), len(word) >= len("/**/") && strings.HasPrefix(word, "/*") && strings.HasSuffix(word, "*/"):
		default:
			last.tokens = append(last.tokens, token{word, at[0], at[1]})
		}
	}
	return slices.DeleteFunc(all, func(s statement) bool { return len(s.tokens) == 0 })
}

func (s *statement) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].word
}

func (s *statement) is(i int, words ...string) bool { return slices.Contains(words, s.word(i)) }

// classify finds the kind of the statement that starts at a token, and names it for a message.
func (s *statement) classify(at int) (kind effect, what string, err error) {
	what = strings.ToUpper(s.word(at))
	switch s.word(at) {
	case "select", "with", "values", "table", "(":
		return queries, what, nil
	case "show", "describe", "desc":
		return reports, what, nil
	case "explain":
		kind, what, err = s.classify(s.explained(at + 1))
		if kind != changes {
			kind = reports
		}
		return kind, what, err
	case "use":
		return moves, what, nil
	case "set":
		if s.word(at+1) == "time" {
			return moves, "SET TIME ZONE", nil
		}
	case "insert", "update", "delete", "merge", "truncate", "comment", "analyze", "refresh":
		return changes, what, nil
	case "create", "drop", "alter":
		at++
		if s.word(at) == "or" {
			at += 2
		}
		what += " " + strings.ToUpper(s.word(at))
		if s.is(at, "temp", "temporary") {
			return 0, what, engine.Refuse(what, "Trino has no temporary tables").WithHint("Use a WITH clause.")
		}
		if s.is(at, "table", "view", "materialized", "schema") && !s.setsOwner() {
			return changes, what, nil
		}
	case "start", "begin", "commit", "rollback":
		return 0, what, engine.Refuse(what, "most of Trino's connectors commit each statement by itself").WithHint("Send each write in a call of its own.")
	case "call", "grant", "revoke", "deny", "reset", "prepare", "deallocate", "execute":
	default:
		return 0, what, engine.Errorf(engine.ParserException, "No Trino statement starts with %q.", what).WithHint("This source takes Trino's SQL, not DuckDB's.")
	}
	return 0, what, engine.RefuseOutOfReach(what)
}

// explained steps over the options of EXPLAIN.
func (s *statement) explained(at int) int {
	for s.is(at, "analyze", "verbose") {
		at++
	}
	if s.word(at) == "(" && s.is(at+1, "type", "format") {
		for !s.is(at-1, ")", "") {
			at++
		}
	}
	return at
}

func (s *statement) setsOwner() bool {
	for i := range s.tokens {
		if s.word(i) == "authorization" && (s.is(i-1, "set") || (s.is(0, "create") && s.is(1, "schema") && !s.is(i-1, "schema", "exists", "."))) {
			return true
		}
	}
	return false
}

// setsSession finds WITH SESSION name = value, which is SET SESSION for one query. A WITH clause may also just be named so.
func (s *statement) setsSession() bool {
	for i := range s.tokens {
		if s.word(i) == "with" && s.word(i+1) == "session" && !s.is(i+2, "as", "(") {
			return true
		}
	}
	return false
}

// passThrough names a table function that is not Trino's own. A connector's,
// such as system.query, hands text to another database, out of the transaction's reach.
func (s *statement) passThrough() string {
	for i := range s.tokens {
		if s.word(i) != "table" || s.word(i+1) != "(" {
			continue
		}
		name, at := s.word(i+2), i+3
		for ; s.word(at) == "."; at += 2 {
			name += "." + s.word(at+1)
		}
		own := slices.Contains([]string{"sequence", "exclude_columns", "select", "with", "values"}, strings.TrimPrefix(name, "system.builtin."))
		if s.word(at) == "(" && !own {
			return "The table function " + name
		}
	}
	return ""
}

// check returns a query's statements if all of them are allowed; see remote.Output for single.
func check(query engine.Query, single, readWrite bool) ([]statement, error) {
	script := split(query.SQL)
	for i := range script {
		s := &script[i]
		kind, what, err := s.classify(0)
		if err != nil {
			return nil, err
		}
		if s.setsSession() {
			return nil, engine.Refuse("WITH SESSION", "it could lift the cluster's limits")
		}
		s.kind = kind
		if err := engine.CheckCount(len(script), kind == queries, single); err != nil {
			return nil, err
		}
		if function := s.passThrough(); function != "" {
			s.kind, what = changes, function+", which could write,"
		}
		if err := permit(s.kind, what, query, readWrite); err != nil {
			return nil, err
		}
		if s.kind == changes && i < len(script)-1 {
			return nil, engine.Errorf(engine.TransactionException, "Trino cannot undo a write if a later statement fails, so %s must come last in its call. Nothing was changed.", what).
				WithHint("Send each write in a call of its own.")
		}
	}
	return script, engine.CheckCount(len(script), true, single)
}

func permit(kind effect, what string, query engine.Query, readWrite bool) error {
	switch {
	case kind == changes && !readWrite:
		return engine.RefuseChange(what, false)
	case kind == changes && query.Access < engine.Write, kind == moves && query.Access == engine.ReadOnly:
		return engine.RefuseChange(what, true)
	case kind == changes && query.DryRun:
		return engine.Refuse(what, "Trino cannot be relied on to roll it back, so it has no dry run").WithHint("Count the rows with a SELECT.")
	}
	return nil
}

// parameters lists the $names, in order and in lower case.
func (s *statement) parameters() (names []string) {
	for _, t := range s.tokens {
		if name, ok := strings.CutPrefix(t.word, "$"); ok && name != "" && name[0] != '$' {
			names = append(names, name)
		}
	}
	return names
}

// text returns what to send: the statement between a prefix and a suffix. Values
// stay out of it, and go in USING, which is how Trino's protocol binds them.
func (s *statement) text(prefix, suffix string, params []engine.Param) string {
	var sql strings.Builder
	var values []string
	done := s.tokens[0].start
	for _, t := range s.tokens {
		if at := slices.IndexFunc(params, func(p engine.Param) bool { return t.word == "$"+sqltext.Fold(p.Name) }); at >= 0 {
			sql.WriteString(s.sql[done:t.start] + "?")
			done, values = t.end, append(values, constant(params[at]))
		}
	}
	whole := prefix + sql.String() + s.sql[done:s.tokens[len(s.tokens)-1].end] + suffix
	if values == nil {
		return whole
	}
	return "EXECUTE IMMEDIATE " + sqltext.String(whole) + " USING " + strings.Join(values, ", ")
}

var paramTypes = map[string]string{"HUGEINT": "DECIMAL(38, 0)", "TIMESTAMP": "TIMESTAMP(6)", "TIMESTAMPTZ": "TIMESTAMP(6) WITH TIME ZONE"}

func constant(p engine.Param) string {
	quoted := func(text string) string {
		if strings.HasPrefix(p.Type, "TIMESTAMP") {
			text = strings.NewReplacer("T", " ", "t", " ", "Z", "+00:00", "z", "+00:00").Replace(text)
		}
		return sqltext.String(text)
	}
	value, sqlType := quoted(p.Text), cmp.Or(paramTypes[p.Type], p.Type)
	if p.List {
		items := make([]string, len(p.Items))
		for i, item := range p.Items {
			items[i] = quoted(item)
		}
		value, sqlType = "ARRAY["+strings.Join(items, ", ")+"]", "ARRAY("+sqlType+")"
	}
	if p.Null {
		value = "NULL"
	}
	return "CAST(" + value + " AS " + sqlType + ")"
}
