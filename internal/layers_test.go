// Package internal_test holds the packages to the layers that docs/architecture.md describes.
package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const prefix = "github.com/duckgate/duckgate/internal/"

// layers goes from the top down. A package is in the layer of the longest entry that it is or lies under.
var layers = []string{
	"reference", "cli", "server", "mcp", "tools", "catalog", "gate", "reply", "config",
	"engine/remote", "engine/local", "engine/duckdb", "source", "param", "policy", "engine", "sys", "text",
}

func layerOf(t *testing.T, path string) int {
	t.Helper()
	for name := strings.TrimPrefix(path, prefix); name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
		if at := slices.Index(layers, name); at >= 0 {
			return at
		}
	}
	t.Fatalf("%s is in no layer", path)
	return 0
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsPointDown(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		if strings.HasPrefix(paths[0], prefix+"testkit") {
			continue
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, prefix) && layerOf(t, imported) < layerOf(t, paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

func TestTheUpperLayersDoNotLinkDuckDB(t *testing.T) {
	for path := range strings.FieldsSeq(goList(t, "-deps", "./config", "./tools/...", "./catalog", "./mcp/...")) {
		if strings.HasPrefix(path, prefix+"engine/duckdb") || strings.HasPrefix(path, prefix+"sys/filehook") {
			t.Errorf("%s is among their dependencies", path)
		}
	}
}
