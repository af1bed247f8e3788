package server

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/source"
)

// sourcesInUse knows the local sources that any caller is served, which no export may change.
type sourcesInUse struct {
	atStart []string

	mu sync.Mutex
	// switched counts the callers on each source.
	switched map[string]int
}

func newSourcesInUse(located []string) *sourcesInUse {
	u := &sourcesInUse{switched: map[string]int{}}
	for _, one := range located {
		if path := source.Address(one); filepath.IsAbs(path) {
			u.atStart = append(u.atStart, path)
		}
	}
	return u
}

// list groups the paths that one caller sees together.
func (u *sourcesInUse) list() [][]string {
	u.mu.Lock()
	defer u.mu.Unlock()
	groups := [][]string{slices.Clone(u.atStart)}
	for path := range u.switched {
		groups = append(groups, []string{path})
	}
	return groups
}

func (u *sourcesInUse) count(path string, change int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.switched[path] += change
	if u.switched[path] == 0 {
		delete(u.switched, path)
	}
}

type opener = func(who engine.Owner, path string, create bool) (gate.Connection, error)

// tracking counts what open connects to, until the connection is released.
func (u *sourcesInUse) tracking(open opener) opener {
	return func(who engine.Owner, path string, create bool) (gate.Connection, error) {
		connection, err := open(who, path, create)
		if err != nil || !filepath.IsAbs(path) {
			return connection, err
		}
		u.count(path, 1)
		release := connection.Release
		connection.Release = sync.OnceFunc(func() {
			release()
			u.count(path, -1)
		})
		return connection, nil
	}
}
