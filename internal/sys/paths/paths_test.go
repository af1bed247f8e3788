package paths_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/duckgate/duckgate/internal/sys/paths"
)

func TestHoldsKnowsAFolderByAnyName(t *testing.T) {
	folder, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	if err := os.Symlink(folder, alias); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		filepath.Join(alias, "not", "yet.log"): true, alias: true,
		filepath.Dir(alias): false, folder + "-beside": false,
	} {
		if got := paths.Holds(folder, path); got != want {
			t.Errorf("Holds(%s, %s) = %t", folder, path, got)
		}
	}
}
