package check

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// maxProbes bounds the extra parses of one statement. Past it, a doubtful word
// counts as the dangerous thing that it looks like.
const maxProbes = 32

// prober finds effects inside a statement. A word that looks like one may be
// only a name, so it asks the parser about a throwaway copy with that word changed.
type prober struct {
	conn      *capi.Conn
	statement *capi.Statement
	tokens    tokens
	probes    int
}

// parses reports whether text is one statement of the original's type.
func (p *prober) parses(text string) bool {
	p.probes++
	again, err := p.conn.Parse(text)
	same := err == nil && len(again) == 1 && again[0].Type == p.statement.Type
	again.Close()
	return same
}

// nested finds the statements that a WITH clause holds or precedes.
func (p *prober) nested() []Action {
	t := p.tokens
	var suspects []int
	for i := 1; i < len(t); i++ {
		if before := t[i-1].Text; (before == "(" || before == ")") && t.is(i, "insert", "update", "delete", "truncate", "merge", "copy") {
			suspects = append(suspects, i)
		}
	}
	if len(suspects) == 0 || p.areNames(suspects) {
		return nil
	}
	var actions []Action
	for _, i := range suspects {
		if len(suspects) == 1 || !p.areNames([]int{i}) {
			actions = append(actions, dataStatement(t[i:]))
		}
	}
	return actions
}

// areNames puts words in quotes: with names the statement still parses, and with keywords it does not.
func (p *prober) areNames(indexes []int) bool {
	if p.probes >= maxProbes {
		return false
	}
	var quoted strings.Builder
	done := 0
	for _, i := range indexes {
		token := p.tokens[i]
		quoted.WriteString(p.statement.Text[done:token.Start] + ` "` + token.Text + `" `)
		done = token.Start + len(token.Text)
	}
	return p.parses(quoted.String() + p.statement.Text[done:])
}

// calls classifies the functions that the statement calls.
func (p *prober) calls() []Action {
	t := p.tokens
	var actions []Action
	for i := range len(t) - 1 {
		if t[i+1].Text != "(" || t[i].Kind == capi.StringLiteral {
			continue
		}
		name := t.name(i)
		kind, found := EffectfulFunctions[name]
		if slices.ContainsFunc(ForbiddenFunctions, func(f capi.Signature) bool { return f.Name == name }) {
			kind, found = Forbidden, true
		}
		isNew := !slices.ContainsFunc(actions, func(a Action) bool { return a.What == name+"()" })
		if found && isNew && !p.isColumnList(i+1) {
			actions = append(actions, Action{Kind: kind, What: name + "()"})
		}
	}
	return actions
}

// isColumnList tells a bracket that lists a table's columns from one that holds
// a call's arguments: only the latter can hold a number.
func (p *prober) isColumnList(open int) bool {
	t := p.tokens
	if t.word(0) == "create" && (t.is(1, "index") || t.is(2, "index")) && t.word(open-2) == "on" {
		return true // an index's columns may be expressions
	}
	if p.probes >= maxProbes || t.word(open+1) == ")" {
		return false
	}
	text := p.statement.Text
	return !p.parses(text[:t[open].Start] + "(1" + text[t[t.skipGroup(open)-1].Start:])
}

func positional(name, sqlType string) capi.Parameter {
	return capi.Parameter{Name: name, Type: sqlType, Passing: capi.ByPosition}
}

func optional(name, sqlType string, passing capi.Passing) capi.Parameter {
	return capi.Parameter{Name: name, Type: sqlType, Passing: passing, Optional: true}
}

func function(name string, parameters ...capi.Parameter) capi.Signature {
	return capi.Signature{Name: name, Parameters: parameters}
}

var options = capi.Parameter{Name: "options", Type: "ANY", Passing: capi.OtherNames}

// ForbiddenFunctions change the engine, run SQL outside the call's transaction,
// or show secrets or other callers' work. Each mirrors DuckDB's own signature,
// so that the engine can also disable it where this check cannot see: inside
// views, macros and query().
var ForbiddenFunctions = []capi.Signature{
	function("add_grammar_extension", positional("name", "VARCHAR")),
	function("remove_grammar_extension", positional("name", "VARCHAR")),
	function("create_external_resource", positional("type", "VARCHAR"), options),
	function("register_external_resource",
		positional("type", "VARCHAR"), positional("name", "VARCHAR"), positional("handle", "MAP(VARCHAR, VARCHAR)"), options),
	function("register_external_resource_type", positional("name", "VARCHAR"),
		capi.Parameter{Name: "kind", Type: "VARCHAR", Passing: capi.ByName},
		capi.Parameter{Name: "create_function", Type: "VARCHAR", Passing: capi.ByName}, options),
	function("deregister_external_resource", positional("name", "VARCHAR")),
	function("destroy_external_resource", positional("deleter_function", "VARCHAR"), positional("payload", "ANY")),
	function("duckdb_external_resources", options),
	function("duckdb_live_query_metrics"),
	function("duckdb_secrets", options),
	function("which_secret", positional("path", "VARCHAR"), positional("type", "VARCHAR")),
	function("enable_logging", capi.Parameter{Name: "args", Type: "ANY", Passing: capi.OtherPositions},
		optional("level", "VARCHAR", capi.ByName), options),
	function("disable_logging"),
	function("truncate_duckdb_logs"),
	function("enable_profiling", optional("metrics", "VARCHAR", capi.ByPositionOrName), options),
	function("enable_profiling", capi.Parameter{Name: "metrics", Type: "VARCHAR[]", Passing: capi.ByPositionOrName}, options),
	function("disable_profiling"),
	function("json_execute_serialized_sql", positional("serialized_sql", "VARCHAR")),
	{Name: "json_serialize_plan", Scalar: true, Parameters: []capi.Parameter{
		{Name: "sql", Type: "VARCHAR", Passing: capi.ByPositionOrName},
		optional("skip_null", "BOOLEAN", capi.ByPositionOrName),
		optional("skip_empty", "BOOLEAN", capi.ByPositionOrName),
		optional("skip_default", "BOOLEAN", capi.ByPositionOrName),
		optional("format", "BOOLEAN", capi.ByPositionOrName),
		optional("optimize", "BOOLEAN", capi.ByPositionOrName),
	}},
}

// CheckpointFunctions can be disabled only where no call may write, as CHECKPOINT itself calls them.
var CheckpointFunctions = []capi.Signature{
	function("checkpoint"), function("checkpoint", positional("database", "VARCHAR")),
	function("force_checkpoint"), function("force_checkpoint", positional("database", "VARCHAR")),
}

// EffectfulFunctions write to a database. A read-only transaction stops a Change wherever
// it hides. It does not stop a checkpoint, nor a sequence that is used while DuckDB binds; see References.
var EffectfulFunctions = map[string]Kind{
	"dbgen": Change, "dsdgen": Change,
	"checkpoint": Maintenance, "force_checkpoint": Maintenance,
	"nextval": Sequence, "setval": Sequence,
}
