package tools

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source"
)

func switchDatabase(o Options) Tool {
	return Tool{
		Name:        "switch_database_connection",
		Description: "Switch to another database, under the same rules. Temp tables are left behind.",
		Params: []param.Param{
			{Name: "path", Type: param.String, Required: true, Description: "An absolute path, :memory:, md:name, or an s3:// or trino:// URL."},
			{Name: "create_if_not_exists", Type: param.Boolean},
		},
		Writes: o.ReadWrite, OpenWorld: true, NoCursors: true, Effect: fixedEffect(gate.ChangesAside),
		Run: func(call *Call) (reply.Content, error) {
			path, create := call.Args.String("path"), call.Args.Bool("create_if_not_exists")
			located, err := locateForSwitch(path, create, o.ReadWrite)
			if err != nil {
				return nil, err
			}
			previous, dialect := call.ConnectionName(), call.Dialect()
			path = source.Shown(path)
			// Staying put keeps the caller's state, and cannot meet the server's own lock.
			if located != previous || located == source.Memory {
				dialect, err = call.Switch(func(who engine.Owner) (gate.Connection, error) { return o.Open(who, located, create) })
				if err != nil {
					return nil, err
				}
			}
			done := switched{Message: "Switched to database: " + path, Previous: previous, Current: path, ReadOnly: (!o.ReadWrite && path != source.Memory) || source.IsS3(path)}
			if dialect.Name != o.Dialect.Name || dialect.Name != call.Dialect().Name { // the tools' descriptions stay as they are
				done.Dialect = dialect.Name
			}
			if path == source.Memory && !o.ReadWrite {
				done.Warning = "In-memory databases cannot be read-only (DuckDB limitation)"
			}
			return reply.Object[switched]{Value: done}, nil
		},
	}
}

type switched struct {
	Message  string `json:"message"`
	Previous string `json:"previousDatabase"`
	Current  string `json:"currentDatabase"`
	ReadOnly bool   `json:"readOnly"`
	Dialect  string `json:"dialect,omitempty"`
	Warning  string `json:"warning,omitempty"`
}

// locateForSwitch words its errors exactly as MotherDuck's server does.
func locateForSwitch(path string, create, readWrite bool) (string, error) {
	located, err := source.Locate(path, "")
	switch {
	case located == source.Memory || source.IsS3(path) || source.IsRemote(path) || (err != nil && path != ""):
		return located, err
	case source.Address(located) != located:
		return "", engine.Errorf(engine.ValueError, "A source can be given a name only when the server starts. Give the path alone.")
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
