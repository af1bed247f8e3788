package e2e

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

// route returns a way to send SQL as one argument of a tool.
func (c client) route(tool, argument string, others object) func(*testing.T, string) reply {
	return func(t *testing.T, sql string) reply {
		t.Helper()
		arguments := object{argument: sql}
		maps.Copy(arguments, others)
		return c.call(t, tool, arguments)
	}
}

// These run without the sandbox, so that it cannot cover for the other walls.
func TestGuardsThroughToolsThatReturnRows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags          []string
		tool, argument string
		others         object
		allowed        guardKind
	}{
		"query":                         {flags: []string{"--builtin-tools=query"}, tool: "query", argument: "query"},
		"query on a read-write server":  {flags: []string{"--read-write"}, tool: "query", argument: "sql"},
		"query with everything allowed": {flags: []string{"--read-write", "--allow-attach", "--export-dir=exports"}, tool: "query", argument: "sql"},
		"inline export":                 {flags: []string{"--read-write", "--builtin-tools=export"}, tool: "export", argument: "query", others: object{"format": "json"}},
		"query that writes":             {flags: []string{"--read-write", "--builtin-tools=query"}, tool: "query", argument: "query", allowed: changesData},
		"execute":                       {flags: []string{"--read-write", "--builtin-tools=execute"}, tool: "execute", argument: "sql", allowed: changesData},
		"dry run":                       {flags: []string{"--read-write"}, tool: "execute_query", argument: "sql", others: object{"dry_run": true}, allowed: changesData},
		"with an export folder":         {flags: []string{"--export-dir=exports"}, tool: "execute_query", argument: "sql"},
		"with ATTACH and SET allowed":   {flags: []string{"--allow-attach", "--allow-set"}, tool: "execute_query", argument: "sql", allowed: attaches | changesSetting},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGuardedFolder(t)
			s := start(t, f.args(append(c.flags, "--sandbox=off")...)...)
			f.checkGuards(t, allGuards&^c.allowed, s.route(c.tool, c.argument, c.others))
		})
	}
}

func TestGuardsThroughToolsThatReturnNoRows(t *testing.T) {
	t.Parallel()
	for tool, c := range map[string]struct {
		argument string
		others   object
	}{
		"describe": {argument: "query"},
		"chart":    {argument: "sql"},
		"export":   {"query", object{"output": "rows.csv", "overwrite": true}},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			f, exports := newGuardedFolder(t), filepath.Join(tempDir(t), "exports")
			s := start(t, f.args("--sandbox=off", "--read-write", "--allow-attach", "--allow-set", "--export-dir", exports)...)
			send := func(t *testing.T, sql string) reply {
				t.Helper()
				// Describing read_text of a pattern opens no file, whereas read_csv would show a header.
				if tool == "describe" && strings.Contains(sql, "*.csv") {
					sql = strings.Replace(sql, "read_text", "read_csv", 1)
				}
				return s.route(tool, c.argument, c.others)(t, sql)
			}
			f.checkRefusals(t, allGuards, send, s.query)
			wantText(t, snapshot(t, exports), "")
			harmless := object{c.argument: f.expand("SELECT region, n AS delete FROM '$T/data/sales.csv' WHERE region <> 'drop table'")}
			maps.Copy(harmless, c.others)
			wantContains(t, s.exchange(t, "tools/call", callParams(tool, harmless)).result(t), `\"success\":true`)
		})
	}
}

func TestGuardsAfterASwitch(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			f := newGuardedFolder(t)
			s := start(t, "--sandbox", mode, "--allow-switch-databases", "--allow-dir", f.path("data"))
			s.switchTo(t, f.database).wantSuccess()
			f.checkGuards(t, allGuards, s.query)
		})
	}
}
