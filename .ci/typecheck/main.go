// Command typecheck checks the module's Go code for the system that its
// argument names, such as windows/amd64. It needs no C compiler, and compiles no
// dependency: it reads their declarations, and takes every name of C's on trust.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	DepOnly           bool

	checked map[string]*types.Package
}

// Import implements types.Importer.
func (p *listed) Import(path string) (*types.Package, error) {
	if vendored, ok := p.ImportMap[path]; ok {
		path = vendored
	}
	if imported := p.checked[path]; imported != nil {
		return imported, nil
	}
	return nil, fmt.Errorf("%s was not listed", path)
}

func main() {
	log.SetFlags(0)
	system, processor, _ := strings.Cut(os.Args[1], "/")
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=1", "GOOS="+system, "GOARCH="+processor), os.Stderr
	output, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	checked, positions, problems := map[string]*types.Package{"unsafe": types.Unsafe}, token.NewFileSet(), 0
	// Each package comes after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		p := &listed{checked: checked}
		if err := decoder.Decode(p); err != nil {
			log.Fatal(err)
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		var files []*ast.File
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				log.Fatal(err)
			}
			files = append(files, file)
		}
		config := types.Config{Importer: p, FakeImportC: true, IgnoreFuncBodies: p.DepOnly, Sizes: types.SizesFor("gc", processor)}
		config.Error = func(err error) {
			if !p.DepOnly && !strings.Contains(err.Error(), "invalid type") { // which is one of C's
				log.Print(err)
				problems++
			}
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, files, nil)
	}
	if problems > 0 {
		log.Fatalf("%s: %d problems", os.Args[1], problems)
	}
}
