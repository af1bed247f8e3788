package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Program returns the absolute path by which a client can start this binary.
func Program() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The go command links into a temporary folder, or into its cache.
	if temporary, _ := regexp.MatchString(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/`, filepath.ToSlash(path)); temporary {
		return "", errors.New("this binary was made by go run, and will be deleted; run go install ./cmd/duckgate, and then duckgate install")
	}
	// The link that the user called outlasts an upgrade, which its target may not.
	if called, err := exec.LookPath(os.Args[0]); err == nil {
		if called, err := filepath.Abs(called); err == nil && paths.Resolve(called) == paths.Resolve(path) {
			return called, nil
		}
	}
	return path, nil
}

// Write puts the entry in a config file, and reports whether that changed it.
func (c *Client) Write(path string, entry Entry) (changed bool, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s was left as it is: %w", path, err)
		}
	}()
	target := paths.Resolve(path) // so that a link to the file stays a link
	if to, err := os.Readlink(target); err == nil {
		return false, fmt.Errorf("it is a link to %s, which does not exist", to)
	}
	old, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	text, err := c.Render(string(old), entry)
	if err != nil || text == string(old) {
		return false, err
	}
	return true, replace(target, text)
}

// replace swaps a file's content in one step, keeping its mode and owner. A new file is private.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".duckgate-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // gone already if it was renamed
	_, err = draft.WriteString(text)
	if old, missing := os.Stat(path); missing == nil && old.Mode().Perm()&0o200 == 0 {
		err = errors.New("it is read-only")
	} else if missing == nil {
		err = errors.Join(err, keepOwner(draft, old), draft.Chmod(old.Mode().Perm()))
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
