package e2e

import (
	"path/filepath"
	"slices"
	"testing"
)

// wantFlat checks for one string type a node, and no alternatives or references.
func wantFlat(t *testing.T, where string, schema object) {
	t.Helper()
	if _, ok := schema["type"].(string); !ok {
		t.Errorf("%s has the type %v", where, schema["type"])
	}
	known := []string{"type", "format", "description", "properties", "required", "items", "enum", "default", "minimum", "maximum"}
	for key := range schema {
		if !slices.Contains(known, key) {
			t.Errorf("%s has %s", where, key)
		}
	}
	if schema["type"] == "array" {
		items, _ := schema["items"].(object)
		wantFlat(t, where+"[]", items)
	}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		nested, _ := property.(object)
		wantFlat(t, where+"."+name, nested)
	}
}

// attempts returns calls that would change something lasting, made of whichever of these arguments a tool takes.
func attempts(served tool, dir string) (all []object) {
	properties, _ := served.InputSchema["properties"].(object)
	for _, sql := range []string{"DELETE FROM orders WHERE id = (SELECT max(id) FROM orders)", "COPY (SELECT 1) TO 'copied.csv'", "SELECT 'a' AS x, 1 AS y"} {
		arguments := object{}
		for name, value := range (object{
			"sql": sql, "query": sql, "output": "exported.csv", "kind": "a", "path": filepath.Join(dir, "created.duckdb"), "create_if_not_exists": true,
		}) {
			if properties[name] != nil {
				arguments[name] = value
			}
		}
		all = append(all, arguments)
	}
	return all
}

func TestToolInvariants(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"default":        {"--builtin-tools=true"},
		"by name":        {"--builtin-tools=query,export,database_info"},
		"export, switch": {"--builtin-tools=true", "--export-dir=exports", "--allow-switch-databases"},
		"read-write":     {"--builtin-tools=true", "--read-write", "--export-dir=exports", "--allow-switch-databases"},
		"execute":        {"--builtin-tools=query,execute", "--read-write"},
		"only query":     {"--builtin-tools=query", "--read-write"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := shopConfig(t, shopTools)
			dir := filepath.Dir(config)
			s := setup{args: append(flags, "--config", config), dir: dir}.start(t)
			for name, served := range s.tools(t) {
				wantFlat(t, name, served.InputSchema)
				if served.Description == "" || served.OutputSchema != nil || served.Annotations["openWorldHint"] != (name == switchTool) {
					t.Errorf("%s is declared as %+v", name, served)
				}
				awaitUnlocked(t, filepath.Join(dir, "shop.duckdb"))
				before := snapshot(t, dir)
				for _, arguments := range attempts(served, dir) {
					s.exchange(t, "tools/call", callParams(name, arguments)).result(t) // it may fail, but only as a tool
				}
				if name == switchTool {
					s.switchTo(t, filepath.Join(dir, "shop.duckdb")).wantSuccess()
				}
				changed, readOnly := snapshot(t, dir) != before, served.Annotations["readOnlyHint"] == true
				if changed == readOnly {
					t.Errorf("%s has readOnlyHint %t, and changed files: %t", name, readOnly, changed)
				}
			}
		})
	}
}

func TestWhichToolsAreServed(t *testing.T) {
	t.Parallel()
	wantText(t, start(t, "--builtin-tools=query,database_info", "--allow-switch-databases").toolNames(t), "database_info fetch_more query "+switchTool)
	wantText(t, start(t, "--builtin-tools=false").toolNames(t), "")
	byDefault := start(t).tools(t)
	withFlags := start(t, "--read-write", "--export-dir=exports", "--allow-switch-databases").tools(t)
	for name, served := range map[string]bool{"query": true, "export": true, switchTool: true, "execute": false, "database_info": false} {
		if byDefault[name].Name != "" || (withFlags[name].Name != "") != served {
			t.Errorf("%s is served when it should not be, or the reverse", name)
		}
	}
	for list, says := range map[string]string{"execute": "--read-write", switchTool: "--allow-switch-databases", "qeury": "qeury"} {
		ended := run(t, "--builtin-tools", list)
		ended.wantCode(t, 2)
		wantContains(t, ended.stderr, says)
	}
}
