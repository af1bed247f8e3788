package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/duckgate/duckgate/internal/sys/paths"
)

// TokenFile is where the token is kept that duckgate makes when none is configured.
func TokenFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "duckgate", "token"), err
}

// StoredToken returns the token in a file, making it if need be.
func StoredToken(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = makeToken(path)
	case err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		err = fmt.Errorf("other users can read %s; delete it to get a new token", path)
	}
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it to get a new token", path)
	}
	return token, err
}

// makeToken lets the first of several servers that start together win.
func makeToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	draft := paths.HiddenName()
	defer func() { _ = root.Remove(draft) }()
	if err := root.WriteFile(draft, []byte(rand.Text()+rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	if err := paths.PlaceNew(root, draft, filepath.Base(path)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
