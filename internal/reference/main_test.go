package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDocsMatchTheDeclarations(t *testing.T) {
	generated, err := pages()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range generated {
		if got, _ := os.ReadFile(filepath.Join(docs, name)); string(got) != want {
			t.Errorf("docs/%s is out of date; run: %s", name, command)
		}
	}
}
