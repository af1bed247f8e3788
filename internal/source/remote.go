package source

import (
	"strings"

	"github.com/duckgate/duckgate/internal/engine/remote/motherduck"
	"github.com/duckgate/duckgate/internal/engine/remote/trino"
)

// IsRemote reports whether a source has an engine of its own, which runs the SQL.
func IsRemote(name string) bool {
	return motherduck.IsSource(name) || strings.HasPrefix(name, trino.Scheme)
}

func checkRemote(name string) (err error) {
	if motherduck.IsSource(name) {
		_, err = motherduck.Parse(name)
	} else {
		_, err = trino.Parse(name)
	}
	return err
}

// Shown is a source's name for replies and logs: without MotherDuck's parameters, which may hold a token.
func Shown(name string) string {
	if motherduck.IsSource(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	return name
}
