package duckdb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A read-only transaction lets two effects through. A checkpoint is no part of a transaction,
// and DuckDB works out a constant such as range(nextval('s')) before it looks at the mode.

// disableCheckpoints settles the first for an engine on which no call may write.
func (e *Engine) disableCheckpoints(admin *conn.Conn) error {
	if e.mayWrite(engine.Write) {
		return nil
	}
	for _, function := range check.CheckpointFunctions {
		if err := admin.Disable(function); err != nil {
			return err
		}
	}
	return nil
}

// mustGuard reports whether the engine holds something that these could change, and the call may not.
func (e *Engine) mustGuard(query *engine.Query) bool {
	if e.walls.BeginRead != conn.BeginReadOnly { // the guard is the rest of that wall
		return false
	}
	if e.options.ReadWrite {
		return query.Access < engine.Write || query.DryRun
	}
	return (e.writableMemory || e.initSequences) && !e.mayWrite(query.Access)
}

// guardEffects refuses a statement that may have such an effect. SQL that it computes is looked at as it is bound, until unguard is called.
func (e *Engine) guardEffects(r inspected, query *engine.Query) (unguard func(), err error) {
	d := r.definitions
	keepSequences := len(d.Lasting) > 0 && !query.DryRun // a dry run may use up values
	effectOf := func(sql *check.References) string {
		if sql.Effect == "" && keepSequences && slices.ContainsFunc(sql.Sequences, func(name []string) bool { return mayLast(d, name) }) {
			return "Advancing a sequence"
		}
		return sql.Effect
	}
	key := fmt.Sprint("effects ", keepSequences)
	effectful := d.LeadingTo(key, func(sql *check.References) bool { return effectOf(sql) != "" })
	if len(effectful) > 0 {
		effectful = d.LeadingTo(key+" or names", func(sql *check.References) bool { return effectOf(sql) != "" || sql.ComputesName })
	}
	what, name := effectOf(r.own), r.named(effectful)
	switch {
	case what != "":
	case name != "":
		what = name + ", which may checkpoint or advance a sequence,"
	case r.own.ComputesName && len(effectful) > 0:
		what = "A computed name, which may be that of a view with an effect,"
	}
	if what != "" && query.DryRun {
		return nil, engine.Refuse(what, "it cannot be rolled back, so it has no dry run")
	} else if what != "" {
		return nil, e.readOnly(what, query.Access)
	}
	computes := func(sql *check.References) bool { return sql.ComputesSQL || sql.ComputesName }
	if !computes(r.own) && r.named(d.LeadingTo("computed", computes)) == "" {
		return func() {}, nil
	}
	// A failure to drop it means that the transaction is lost, and the macro with it.
	return func() { _ = r.conn.Exec("DROP MACRO TABLE temp.main.query") }, r.conn.Exec(queryGuard(effectful, keepSequences))
}

// mayLast reports whether a name, which is nil if computed, may be that of a sequence which is not temporary.
func mayLast(d *conn.Definitions, name []string) bool {
	if name == nil {
		return true
	}
	last := name[len(name)-1]
	return d.Lasting[last] && (!d.Temporary[last] || (len(name) > 1 && name[0] != conn.Temp))
}

// queryGuard makes a macro that stands in front of query(), for views and macros too. It swaps
// suspect SQL for some that fails, and uses its argument once, as that may differ each time.
func queryGuard(effectful map[string]bool, keepSequences bool) string {
	functions := "checkpoint|query"
	if keepSequences {
		functions += "|nextval|setval"
	}
	if len(effectful) > 0 {
		functions += `|query_table|histogram\w*|pragma_\w+`
	}
	// A call is a name, and then a bracket or a comment. U& starts a name with escapes.
	suspects := []string{`(` + functions + `)[^\w(,]*(\(|/\*|--)`, `\bu&`}
	for name := range effectful {
		suspects = append(suspects, `(^|\W)`+strings.NewReplacer(`"`, `"+`, `'`, `'+`).Replace(regexp.QuoteMeta(name))+`(\W|$)`)
	}
	return fmt.Sprintf("CREATE TEMP MACRO query(sql) AS TABLE FROM system.main.query(system.main.regexp_replace(sql, %s, 'FROM %s'))",
		sqltext.String(`(?is)^.*(`+strings.Join(suspects, "|")+`).*$`), dialect.EffectMark)
}
