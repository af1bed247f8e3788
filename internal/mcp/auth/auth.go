// Package auth turns a bearer token into a caller and its rights.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/duckgate/duckgate/internal/sys/paths"

	"github.com/duckgate/duckgate/internal/policy"
)

// Why a request is turned away. Any other error means that the token could not be checked.
var (
	ErrNoToken      = errors.New("a bearer token is needed")
	ErrInvalidToken = errors.New("the token is not valid")
	ErrNoScope      = errors.New("the token has no scope of this server")
)

// Authenticator checks tokens. Its zero value refuses all of them.
type Authenticator struct {
	Tokens []policy.Token
	OAuth  *OAuth
	// Open lets everyone in, as one caller.
	Open bool
}

// Authenticate returns the identity of a bearer token, which is empty if there was none.
func (a *Authenticator) Authenticate(ctx context.Context, bearer string) (*policy.Identity, error) {
	if a.Open {
		return &policy.Identity{ID: "anonymous", Name: "anonymous", Write: true}, nil
	}
	if bearer == "" {
		return nil, ErrNoToken
	}
	// Digests have one length, and every token is compared, so the time tells nothing.
	given := sha256.Sum256([]byte(bearer))
	var found *policy.Identity
	for i := range a.Tokens {
		known := sha256.Sum256([]byte(a.Tokens[i].Secret))
		if subtle.ConstantTimeCompare(given[:], known[:]) == 1 {
			found = &a.Tokens[i].Identity
		}
	}
	switch {
	case found != nil:
		return found, nil
	case a.OAuth != nil:
		return a.OAuth.verify(ctx, bearer)
	}
	return nil, ErrInvalidToken
}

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
