package exportdir

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// checkAddition refuses a new file that would do more to a source than add a table of its own.
func (t Target) checkAddition() error {
	resolved := paths.Resolve(t.Path())
	for _, group := range t.folder.Served() {
		var roots []string
		for _, served := range group {
			if paths.Resolve(served) == resolved {
				return engine.Errorf(engine.PermissionError, "%s is a source, so it is never written.", t.Path())
			}
			if source.IsData(served) {
				roots = append(roots, paths.Resolve(served))
			}
		}
		for i, root := range roots {
			if !paths.Holds(root, resolved) {
				continue
			}
			table, err := datafile.ChangedBy(paths.Respell(root, resolved), root, roots[i+1:], t.folder.Rules)
			if err != nil {
				return ioError(err)
			}
			if table != "" {
				return engine.Errorf(engine.PermissionError, "Writing %s would change the served table %s.", t.Path(), table).
					WithHint("Choose a name that makes a table of its own, or a folder that is not served.")
			}
		}
	}
	return nil
}
