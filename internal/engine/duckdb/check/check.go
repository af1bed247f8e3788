// Package check works out what SQL would do, from DuckDB's own parser and
// tokenizer and before anything is bound. What it does not know is Forbidden.
package check

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// Kind is a kind of effect beyond reading.
type Kind int

// The kinds of effect.
const (
	// Forbidden is never allowed to a caller.
	Forbidden Kind = iota
	// SessionState sets the schema or the time zone.
	SessionState
	// Variable sets or resets a variable.
	Variable
	// Prepare prepares a read, or drops a prepared one.
	Prepare
	// CreateTemp makes a temporary object.
	CreateTemp
	// Change alters data or the catalog.
	Change
	// Sequence advances a sequence, which may be a temporary one.
	Sequence
	// Maintenance is CHECKPOINT, or a VACUUM or ANALYZE that names no table.
	Maintenance
	// WriteFile is COPY ... TO or EXPORT DATABASE.
	WriteFile
	// Attach is ATTACH, with any alias in Action.Name.
	Attach
	// Detach is DETACH of the database in Action.Name.
	Detach
	// Setting changes the setting in Action.Name.
	Setting
	// Load installs or loads the extension in Action.Name.
	Load
	// Begin starts a transaction.
	Begin
	// Commit ends a transaction.
	Commit
	// Rollback abandons a transaction.
	Rollback
)

// Action is one effect of a statement.
type Action struct {
	Kind Kind
	// What names the action for a message, as in "DELETE".
	What string
	Name string
	// Targets are the objects that a Change makes or alters, where it names them.
	Targets []Target
	// Literal is the file of a WriteFile or an Attach, or the value of a Setting.
	// It is nil unless the statement has the plain form, with a constant there.
	Literal *capi.Token
	// IfNeeded marks IF EXISTS and IF NOT EXISTS.
	IfNeeded bool
	// ReadOnly marks BEGIN READ ONLY, and an ATTACH for reading.
	ReadOnly bool
	// OfRows marks a Change that leaves the catalog as it is.
	OfRows bool
	// OfStatistics marks a Change that is the VACUUM or ANALYZE of one table.
	OfStatistics bool
}

// Statement is a parsed statement and its effects. A plain read has none.
type Statement struct {
	*capi.Statement
	Actions []Action
}

// Has reports whether the statement has an effect of any of the kinds.
func (s *Statement) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(s.Actions, func(a Action) bool { return slices.Contains(kinds, a.Kind) })
}

// IsQuery reports whether the statement can stand as a subquery.
func (s *Statement) IsQuery() bool {
	return s.Type == capi.SelectStatement || s.Type == capi.MultiStatement
}

// ChangesNames reports whether a name may mean something else after the statement.
func (s *Statement) ChangesNames() bool {
	return s.Has(CreateTemp, SessionState, Variable, Prepare, Attach, Detach) ||
		slices.ContainsFunc(s.Actions, func(a Action) bool { return a.Kind == Change && !a.OfRows })
}

// Redefines reports whether the action may change which views, macros, sequences and prepared statements there are.
func (a Action) Redefines() bool {
	if a.Kind == Change || a.Kind == CreateTemp {
		return !a.OfRows && !strings.HasSuffix(a.What, " TABLE")
	}
	return slices.Contains([]Kind{Prepare, Rollback, Attach, Detach}, a.Kind)
}

// MakesDefinition reports whether the action creates a view or a macro.
func (a Action) MakesDefinition() bool {
	words := strings.Fields(a.What)
	return len(a.Targets) > 0 && words[0] == "CREATE" && slices.Contains([]string{"VIEW", "MACRO", "FUNCTION"}, words[len(words)-1])
}

// Script is a call's statements.
type Script []Statement

// Has reports whether any statement has an effect of any of the kinds.
func (s Script) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(s, func(one Statement) bool { return one.Has(kinds...) })
}

// OnlyReads reports whether no statement has an effect.
func (s Script) OnlyReads() bool {
	return !slices.ContainsFunc(s, func(one Statement) bool { return len(one.Actions) > 0 })
}

// Close frees the parsed statements.
func (s Script) Close() {
	for _, statement := range s {
		statement.Close()
	}
}

// Parse splits SQL into statements and classifies each.
func Parse(conn *capi.Conn, sql string) (Script, error) {
	parsed, err := conn.Parse(sql)
	if err != nil {
		return nil, err
	}
	script := make(Script, len(parsed))
	for i, statement := range parsed {
		script[i].Statement = statement
		if script[i].Actions, err = classify(conn, statement); err != nil {
			parsed.Close()
			return nil, err
		}
	}
	return script, nil
}

func classify(conn *capi.Conn, statement *capi.Statement) ([]Action, error) {
	// The parser's text, not the caller's: the tokenizer alone does not treat
	// Unicode spaces as spaces, so a keyword could hide behind one.
	all, err := conn.Tokens(statement.Text)
	if err != nil {
		return nil, err
	}
	t := tokens(all)
	switch t.word(0) {
	case "explain":
		return classifyExplain(conn, statement.Text, t)
	case "prepare":
		return classifyPrepare(conn, statement.Text, t)
	}
	p := &prober{conn: conn, statement: statement, tokens: t}
	actions := slices.Concat(outermost(statement.Type, t), p.nested(), p.calls())
	if t.word(0) == "with" && statement.Type != capi.SelectStatement && statement.Type != capi.MultiStatement && len(actions) == 0 {
		return forbid("This form of WITH"), nil
	}
	return actions, nil
}

// classifyExplain judges EXPLAIN by what it wraps, since ANALYZE runs that and
// even planning can have effects.
func classifyExplain(conn *capi.Conn, text string, t tokens) ([]Action, error) {
	at := t.skip(1, "analyze", "analyse")
	actions, err := classifyFrom(conn, text, t, t.skipGroup(at))
	if err != nil && t.word(at) == "(" {
		// The brackets held the query, not options.
		actions, err = classifyFrom(conn, text, t, at)
	}
	for _, action := range actions {
		if !slices.Contains([]Kind{Forbidden, Change, CreateTemp, Sequence}, action.Kind) || action.OfStatistics {
			return forbid("EXPLAIN of " + action.What), nil
		}
	}
	return actions, err
}

// classifyPrepare allows only reads, so that EXECUTE is always a read.
func classifyPrepare(conn *capi.Conn, text string, t tokens) ([]Action, error) {
	as := t.skipGroup(2)
	if t.word(as) != "as" {
		return forbid("This form of PREPARE"), nil
	}
	actions, err := classifyFrom(conn, text, t, as+1)
	if len(actions) > 0 {
		return forbid("PREPARE of " + actions[0].What), nil
	}
	return []Action{{Kind: Prepare, What: "PREPARE"}}, err
}

// classifyFrom classifies the statement that starts at a token.
func classifyFrom(conn *capi.Conn, text string, t tokens, at int) ([]Action, error) {
	if at >= len(t) {
		return nil, engine.Errorf(engine.ParserException, "Parser Error: a statement is missing")
	}
	inner, err := Parse(conn, text[t[at].Start:])
	if err != nil {
		return nil, err
	}
	defer inner.Close()
	if len(inner) != 1 {
		return forbid("This statement"), nil
	}
	return inner[0].Actions, nil
}

func forbid(what string) []Action { return []Action{{Kind: Forbidden, What: what}} }

// SplitAttachments separates the ATTACH and DETACH statements at either end of a script.
func (s Script) SplitAttachments() (before, body, after Script) {
	start, end := 0, len(s)
	for start < end && s[start].Has(Attach, Detach) {
		start++
	}
	for start < end && s[end-1].Has(Attach, Detach) {
		end--
	}
	return s[:start], s[start:end], s[end:]
}

// Shape refuses statements that are each allowed but cannot go together.
func (s Script) Shape() error {
	switch _, body, _ := s.SplitAttachments(); {
	case body.Has(Attach, Detach):
		return engine.Errorf(engine.TransactionException, "ATTACH and DETACH cannot run in a transaction, so they must come first or last in a call.")
	case body.Has(WriteFile) && body.Has(Change):
		return engine.Errorf(engine.TransactionException, "A file cannot be committed together with changes to tables. Run COPY ... TO in a call of its own.")
	}
	return checkTransactions(s)
}

// checkTransactions makes sure that a caller's BEGIN, COMMIT and ROLLBACK can be
// honoured inside the one transaction that the whole call runs in.
func checkTransactions(script Script) error {
	problem := func(message string) *engine.Error {
		return engine.Errorf(engine.TransactionException, "%s Nothing was changed.", message).
			WithHint("Each call is one transaction: its statements take effect together or not at all.")
	}
	var open, readOnly, changedOutside, changedInside bool
	for _, statement := range script {
		changes := statement.Has(Change, CreateTemp)
		switch {
		case statement.Has(Maintenance) && len(script) > 1:
			return problem(statement.Actions[0].What + " cannot run in a transaction, so it must be the only statement of its call.")
		case statement.Has(Begin):
			if open {
				return problem("BEGIN was given inside a transaction.")
			}
			open, readOnly = true, statement.Actions[0].ReadOnly
		case statement.Has(Commit, Rollback) && !open:
			return problem(statement.Actions[0].What + " was given with no transaction open in this call.")
		case statement.Has(Commit):
			open, changedOutside, changedInside = false, changedOutside || changedInside, false
		case statement.Has(Rollback):
			if changedOutside {
				return problem("ROLLBACK would also undo the changes that this call made before BEGIN.")
			}
			open, changedInside = false, false
		case open && readOnly && statement.Has(Change):
			return problem(statement.Actions[0].What + " was given inside a read-only transaction.")
		case open:
			changedInside = changedInside || changes
		default:
			changedOutside = changedOutside || changes
		}
	}
	if open {
		return problem("The transaction was still open at the end of the call, so it was rolled back.")
	}
	return nil
}
