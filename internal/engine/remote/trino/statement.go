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

// statement is one of a call's statements.
type statement struct {
	// sql is that of the whole call.
	sql    string
	tokens []token
	kind   engine.StepKind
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
func (s *statement) classify(at int) (kind engine.StepKind, what string, err error) {
	what = strings.ToUpper(s.word(at))
	switch s.word(at) {
	case "select", "with", "values", "table", "(":
		return engine.QueryStep, what, nil
	case "show", "describe", "desc":
		return engine.ReportStep, what, nil
	case "explain":
		if kind, what, err = s.classify(s.explained(at + 1)); kind == engine.ChangeStep {
			return kind, what, err
		}
		return engine.ReportStep, what, err
	case "use":
		return engine.SettingStep, what, nil
	case "set":
		if s.word(at+1) == "time" {
			return engine.SettingStep, "SET TIME ZONE", nil
		}
	case "insert", "update", "delete", "merge", "truncate", "comment", "analyze", "refresh":
		return engine.ChangeStep, what, nil
	case "create", "drop", "alter":
		if at++; s.word(at) == "or" {
			at += 2
		}
		what += " " + strings.ToUpper(s.word(at))
		if s.is(at, "temp", "temporary") {
			return 0, what, refuse(what, "Trino has no temporary tables").WithHint("Use a WITH clause.")
		}
		if s.is(at, "table", "view", "materialized", "schema") && !s.setsOwner() {
			return engine.ChangeStep, what, nil
		}
	case "start", "begin", "commit", "rollback":
		return 0, what, refuse(what, "most of Trino's connectors commit each statement by itself").WithHint("Send each write in a call of its own.")
	case "call", "grant", "revoke", "deny", "reset", "prepare", "deallocate", "execute":
	default:
		return 0, what, engine.Errorf("ParserException", "No Trino statement starts with %q.", what).WithHint("This source takes Trino's SQL, not DuckDB's.")
	}
	return 0, what, refuse(what, "it could reach beyond the served data")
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

func refuse(what, reason string) *engine.Error {
	return engine.Errorf(engine.PermissionError, "%s is not allowed: %s.", what, reason)
}

// check returns a request's statements if all of them are allowed.
func check(request *engine.Request, readWrite bool) ([]statement, error) {
	script := split(request.SQL)
	if len(script) == 0 {
		return nil, engine.Errorf(engine.ValueError, "The SQL holds no statement.")
	}
	for i := range script {
		s := &script[i]
		kind, what, err := s.classify(0)
		if err != nil {
			return nil, err
		}
		if s.setsSession() {
			return nil, refuse("WITH SESSION", "it could lift the cluster's limits")
		}
		s.kind = kind
		if (request.Mode == engine.Describe || request.Mode == engine.Export) && (len(script) > 1 || kind != engine.QueryStep) {
			return nil, engine.Errorf(engine.ValueError, "This takes exactly one query, such as a SELECT.")
		}
		if function := s.passThrough(); function != "" {
			s.kind, what = engine.ChangeStep, function+", which could write,"
		}
		if err := permit(s.kind, what, request, readWrite); err != nil {
			return nil, err
		}
		if s.kind == engine.ChangeStep && i < len(script)-1 {
			return nil, engine.Errorf(engine.TransactionException, "Trino cannot undo a write if a later statement fails, so %s must come last in its call. Nothing was changed.", what).
				WithHint("Send each write in a call of its own.")
		}
	}
	return script, nil
}

func permit(kind engine.StepKind, what string, request *engine.Request, readWrite bool) error {
	switch {
	case kind == engine.ChangeStep && !readWrite:
		return refuse(what, "the server is read-only").WithHint("Start the server with --read-write to allow changes.")
	case kind == engine.ChangeStep && request.Access < engine.Write, kind == engine.SettingStep && request.Access == engine.ReadOnly:
		return refuse(what, "this call is read-only").WithHint("Use a tool that can make changes, such as execute_query.")
	case kind == engine.ChangeStep && request.Mode == engine.DryRun:
		return refuse(what, "Trino cannot be relied on to roll it back, so it has no dry run").WithHint("Count the rows with a SELECT.")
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
