package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/server"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// rehearsal is a set-up that runs as configured, but changes nothing outside a folder of its own.
type rehearsal struct {
	*server.Server
	// notes tell how it differs from a real start.
	notes []string
}

const skippedWrites = "Whatever --init-sql would write to files is skipped here, so what depends on that can fail until the server has run once."

func rehearse(ctx context.Context, configured *config.Config) (*rehearsal, error) {
	if err := checkAuditLog(configured.AuditLog); err != nil {
		return nil, fmt.Errorf("--audit-log: %w", err)
	}
	if info, err := os.Stat(configured.ExportDir); (err == nil && !info.IsDir()) || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("--export-dir: %s cannot be a folder", configured.ExportDir)
	}
	dir, err := os.MkdirTemp("", "duckgate-check-")
	if err != nil {
		return nil, err
	}
	r, c := &rehearsal{}, *configured
	c.Rehearsal, c.AuditLog, c.Sources = paths.Resolve(dir), "", slices.Clone(c.Sources)
	if c.ExportDir != "" {
		c.ExportDir = filepath.Join(c.Rehearsal, "export")
	}
	for i, path := range c.Sources {
		if _, err := os.Stat(path); c.ReadWrite && source.IsLocal(path) && path != source.Memory && !source.IsData(path) && errors.Is(err, fs.ErrNotExist) {
			c.Sources[i] = filepath.Join(c.Rehearsal, strconv.Itoa(i), filepath.Base(path))
			r.notes = append(r.notes, path+" does not exist, and the server would create it. An empty database stood in.")
		}
	}
	if c.InitSQL != "" {
		r.notes = append(r.notes, skippedWrites)
	}
	if r.Server, err = server.Start(ctx, &c); err != nil {
		if c.InitSQL != "" && c.ReadWrite {
			err = fmt.Errorf("%w\n%s", err, skippedWrites)
		}
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return r, nil
}

func (r *rehearsal) close() {
	r.Close()
	_ = os.RemoveAll(r.Config.Rehearsal) // it holds nothing of the user's
}

// checkAuditLog fails where a real start would, without making the file or adding to it.
func checkAuditLog(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return err
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Validate starts a set-up once, less what would take the network. It warns on stderr of one that cannot be tried now.
func Validate(ctx context.Context, c *config.Config) error {
	if local := slices.DeleteFunc(slices.Clone(c.Sources), func(name string) bool { return !source.IsLocal(name) }); len(local) < len(c.Sources) || len(c.Extensions) > 0 {
		offline := *c
		offline.Sources, offline.Extensions, offline.InitSQL, offline.Tools = local, nil, "", nil
		c = &offline
	}
	r, err := rehearse(ctx, c)
	if err != nil {
		return err
	}
	defer r.close()
	err = r.Backend.Ready(ctx)
	if err == nil {
		if failure := sqlCaller(r.Server, server.Limits(c), "execute_query")(ctx, "SELECT 1").Failure; failure != nil {
			err = failure
		}
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case engine.AsError(err).LockHolder != 0:
		fmt.Fprintln(os.Stderr, "The set-up could not be tried:", err)
	case c.InitSQL != "" && c.ReadWrite && engine.AsError(err).Type == engine.CatalogException:
		fmt.Fprintf(os.Stderr, "The set-up could not be tried: %v\n%s\n", err, skippedWrites)
	default:
		return err
	}
	return nil
}
