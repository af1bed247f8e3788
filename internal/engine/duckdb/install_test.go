package duckdb

import (
	"path/filepath"
	"testing"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
)

func TestAnInstallLeavesNoProxyInTheSettings(t *testing.T) {
	instance, err := capi.Open([]capi.Option{{Name: "extension_directory", Value: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	defer instance.Close()
	missing := filepath.Join(t.TempDir(), "missing.duckdb_extension")
	e := &Engine{instance: instance, options: Options{Proxies: map[string]Proxy{missing: {"127.0.0.1:1", "ann", "made-up"}}}}
	err = conn.With(instance, func(c *conn.Conn) error {
		if e.install(c, missing) == nil {
			t.Error("a missing file was installed")
		}
		rows, err := c.Texts(t.Context(), "SELECT name FROM duckdb_settings() WHERE name LIKE 'http_proxy%' AND value <> ''")
		if len(rows) > 0 {
			t.Errorf("SQL can read %v", rows)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
