package server

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// privateFiles lists the files that SQL must never read or overwrite.
func privateFiles(c *config.Config) []string {
	files := []string{c.File, c.AuditLog, c.HTTP.TLSKey}
	if path, err := auth.TokenFile(); err == nil {
		if _, err := os.Stat(path); err == nil || c.HTTP.On {
			files = append(files, path)
		}
	}
	files = append(files, privateS3Files(c)...)
	return slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

// trustedFiles lists the files that decide what the next start allows, so no export may replace them.
func trustedFiles(c *config.Config) []string {
	if c.InitFile == "" {
		return privateFiles(c)
	}
	return append(privateFiles(c), c.InitFile)
}

// CheckPrivacy refuses a set-up in which SQL could read the server's own files.
func CheckPrivacy(c *config.Config) error {
	if runtime.GOOS == "linux" && slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return dir == "/" || paths.In("/proc", dir) }) {
		return errors.New("--allow-dir: SQL could read the server's environment and tokens under /proc; allow a narrower folder")
	}
	if c.HTTP.TokenCount() > 1 && slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return paths.Holds(dir, paths.Resolve(os.TempDir())) }) {
		return fmt.Errorf("--allow-dir: SQL could read what other tokens spill to %s; allow a narrower folder, or set TMPDIR to another", os.TempDir())
	}
	for _, path := range privateFiles(c) {
		resolved := paths.Resolve(path)
		if slices.ContainsFunc(c.AllowDirs, func(dir string) bool { return paths.Holds(dir, resolved) || paths.Holds(resolved, dir) }) {
			return fmt.Errorf("SQL could read %s, because it is in a folder given with --allow-dir; move it, or allow a narrower folder", path)
		}
		if slices.ContainsFunc(c.Sources, func(s string) bool {
			data := paths.Resolve(source.Address(s))
			return source.Source{Data: data}.MayServe(paths.Respell(data, resolved), c.Files)
		}) {
			return fmt.Errorf("SQL could read %s, because it would be served as a data file; move it out of the source", path)
		}
	}
	return nil
}

// privateS3Files lists the cache, which holds other sources' objects too, and the credentials in use.
func privateS3Files(c *config.Config) (files []string) {
	inUse := slices.ContainsFunc(c.Sources, source.InS3)
	if inUse {
		files = s3.CredentialFiles()
	}
	if dir, err := s3.CacheDir(); err == nil {
		if _, err := os.Stat(dir); err == nil || inUse {
			files = append(files, dir)
		}
	}
	return files
}
