package duckdb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/walls"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// argument is one parameter of a function, with a bare and a typed value for it.
type argument struct{ name, literal, typed string }

var literals = map[string]string{
	"VARCHAR": "'x'", "ANY": "'x'", "BOOLEAN": "true", "BIGINT": "1", "UBIGINT": "1",
	"VARCHAR[]": "['x']", "MAP(VARCHAR, VARCHAR)": "MAP {'x': 'x'}",
}

// overloads lists a function's parameters as DuckDB declares them, not as the
// engine mirrors them.
func overloads(t *testing.T, plain *duckfile.DB, name string) [][]argument {
	t.Helper()
	var all [][]argument
	for _, row := range plainRows(t, plain, `SELECT coalesce(array_to_string(parameters, '|'), ''), coalesce(array_to_string(parameter_types, '|'), '')
		FROM duckdb_functions() WHERE function_type IN ('table', 'scalar') AND function_name = `+sqltext.String(name)) {
		var arguments []argument
		types := strings.Split(row[1], "|")
		for i, parameter := range strings.FieldsFunc(row[0], func(r rune) bool { return r == '|' }) {
			literal, ok := literals[types[i]]
			if !ok {
				t.Fatalf("%s takes a %s: add one to literals", name, types[i])
			}
			arguments = append(arguments, argument{parameter, literal, literal + "::" + strings.Replace(types[i], "ANY", "VARCHAR", 1)})
		}
		all = append(all, arguments)
	}
	return all
}

// argumentLists passes each number of leading arguments by position, and then
// none, one, two or all of the rest by name.
func argumentLists(arguments []argument) []string {
	lists := []string{"'x'", "['x']"} // for *args
	for _, value := range []func(argument) string{
		func(a argument) string { return a.literal },
		func(a argument) string { return a.typed },
		func(argument) string { return "NULL" },
	} {
		var positional, named []string
		for _, a := range arguments {
			positional, named = append(positional, value(a)), append(named, sqltext.Name(a.name)+" := "+value(a))
		}
		for split := range len(arguments) + 1 {
			add := func(rest ...string) {
				lists = append(lists, strings.Join(slices.Concat(positional[:split], rest), ", "))
			}
			rest := named[split:]
			add()
			add(rest...)
			add(rest[:min(2, len(rest))]...)
			for _, one := range rest {
				add(one)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(lists)))
}

// matchesNoOverload reports whether DuckDB turned a call down for its arguments alone.
func matchesNoOverload(err error) bool {
	return err != nil && slices.ContainsFunc([]string{"No function matches", "Invalid named parameter", "Missing value for parameter"},
		func(text string) bool { return strings.Contains(err.Error(), text) })
}

// The statement check is off, since it sees none of these calls anyway once
// they are in a string or in a view that the database file brought with it.
func TestForbiddenFunctionsCannotBeReachedAfterTheLockdown(t *testing.T) {
	t.Parallel()
	plain, session := openPlain(t), openMemory(t, walls.Without(true, false))
	sameName := func(a, b capi.Signature) bool { return a.Name == b.Name }
	for _, function := range slices.CompactFunc(slices.Clone(check.ForbiddenFunctions), sameName) {
		t.Run(function.Name, func(t *testing.T) {
			refused := 0
			for _, arguments := range overloads(t, plain, function.Name) {
				for _, list := range argumentLists(arguments) {
					query := fmt.Sprintf("FROM %s(%s)", function.Name, list)
					if function.Scalar {
						query = fmt.Sprintf("SELECT %s(%s)", function.Name, list)
					}
					if isRefusedEverywhere(t, session, query) {
						refused++
					}
				}
			}
			if refused == 0 {
				t.Error("no call fitted the function, so nothing was tested")
			}
		})
	}
}

// isRefusedEverywhere fails the test if a query reaches its function by any
// route. It returns false for a query that does not fit the function.
func isRefusedEverywhere(t *testing.T, session *duckdb.Session, query string) bool {
	t.Helper()
	for _, sql := range []string{
		"FROM query(" + sqltext.String(query) + ")",
		"CREATE OR REPLACE TEMP VIEW v AS " + query + "; FROM v",
		"CREATE OR REPLACE TEMP MACRO m() AS TABLE " + query + "; FROM m()",
	} {
		_, err := tryRows(session, sql, engine.Whole)
		if err != nil && engine.AsError(err).Type == engine.PermissionError && strings.Contains(err.Error(), "is not allowed") {
			continue
		}
		if !matchesNoOverload(err) {
			t.Errorf("%s was not refused: %v", sql, err)
		}
		return false
	}
	return true
}
