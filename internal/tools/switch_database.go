package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/s3"
)

func switchDatabase(o Options) Tool {
	return Tool{
		Name:        "switch_database_connection",
		Description: "Switch to another database, under the same rules. Temp tables are left behind.",
		Params: []Param{
			{Name: "path", Type: String, Required: true, Description: "An absolute path, :memory:, md:name, or an s3:// or trino:// URL."},
			{Name: "create_if_not_exists", Type: Boolean},
		},
		Writes: o.ReadWrite, OpenWorld: true, NoCursors: true,
		Run: func(call *Call) (reply.Reply, error) {
			path, create := call.Args.String("path"), call.Args.Bool("create_if_not_exists")
			located, err := locateForSwitch(path, create, o.ReadWrite)
			if err != nil {
				return reply.Reply{}, err
			}
			previous, dialect := call.ConnectionName(), call.Dialect()
			path = source.Shown(path)
			// Staying put keeps the caller's state, and cannot meet the server's own lock.
			if located != previous || located == source.Memory {
				if dialect, err = call.Switch(func(who gate.Who) (gate.Connection, error) { return o.Open(who, located, create) }); err != nil {
					return reply.Reply{}, err
				}
			}
			members := reply.Member("message", "Switched to database: "+path) + reply.Member("previousDatabase", previous) +
				reply.Member("currentDatabase", path) + fmt.Sprintf(`"readOnly":%t,`, (!o.ReadWrite && path != source.Memory) || s3.IsURL(path))
			if dialect.Name != o.dialect().Name || dialect.Name != call.Dialect().Name { // the tools' descriptions stay as they are
				members += reply.Member("dialect", dialect.Name)
			}
			if path == source.Memory && !o.ReadWrite {
				members += reply.Member("warning", "In-memory databases cannot be read-only (DuckDB limitation)")
			}
			return call.Object(members), nil
		},
	}
}

// locateForSwitch words its errors exactly as MotherDuck's server does.
func locateForSwitch(path string, create, readWrite bool) (string, error) {
	located, err := source.Locate(path, "")
	switch {
	case located == source.Memory || s3.IsURL(path) || source.IsRemote(path) || (err != nil && path != ""):
		return located, err
	case !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/"):
		return "", engine.Errorf(engine.ValueError, "Relative paths are not allowed. Please use an absolute path. Got: %s", path)
	}
	switch _, err := os.Stat(located); {
	case !errors.Is(err, fs.ErrNotExist):
	case !create:
		return "", engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s. Set create_if_not_exists=True to create a new database.", path)
	case !readWrite:
		return "", engine.Errorf(engine.PermissionError,
			"Cannot create new database file in read-only mode. The server must be started with --read-write to create databases.")
	}
	return located, nil
}
