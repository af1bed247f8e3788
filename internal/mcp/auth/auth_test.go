package auth

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/duckgate/duckgate/internal/policy"
)

func TestFixedTokensMustMatchExactly(t *testing.T) {
	a := Authenticator{Tokens: []policy.Token{{Identity: policy.Identity{Name: "ann"}, Secret: "first"}, {Identity: policy.Identity{Name: "bob"}, Secret: "second"}, {Identity: policy.Identity{Name: "unset"}, Secret: ""}}}
	for bearer, name := range map[string]string{"first": "ann", "second": "bob"} {
		got, err := a.Authenticate(t.Context(), bearer)
		must(t, err)
		want(t, bearer, got.Name, name)
	}
	for bearer, wantErr := range map[string]error{"": ErrNoToken, "firs": ErrInvalidToken, "firsts": ErrInvalidToken, "FIRST": ErrInvalidToken} {
		if got, err := a.Authenticate(t.Context(), bearer); got != nil || !errors.Is(err, wantErr) {
			t.Errorf("%q gave %v, %v", bearer, got, err)
		}
	}
}

func TestAFixedTokenNeedsNoIssuer(t *testing.T) {
	i := newIssuer(t, "")
	i.down, i.checker.Tokens = true, []policy.Token{{Secret: "fixed"}}
	want(t, "outcome", outcome(i.checker.Authenticate(t.Context(), "fixed")), accepted)
}

func TestOnlyAnOpenAuthenticatorLetsAnyoneIn(t *testing.T) {
	want(t, "the zero value", outcome(new(Authenticator).Authenticate(t.Context(), "any")), refused)
	want(t, "open", outcome((&Authenticator{Open: true}).Authenticate(t.Context(), "")), accepted)
}

func TestServersThatStartTogetherShareOneToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "token")
	tokens, errs := make([]string, 8), make([]error, 8)
	var servers sync.WaitGroup
	for n := range tokens {
		servers.Go(func() { tokens[n], errs[n] = StoredToken(path) })
	}
	servers.Wait()
	must(t, errors.Join(errs...))
	// The loser of a race comes here after the winner has made the file.
	must(t, makeToken(path))
	kept, err := StoredToken(path)
	must(t, err)
	for _, token := range tokens {
		want(t, "token", token, kept)
	}
	files, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	want(t, "files", len(files), 1)
	other, err := StoredToken(path + "2")
	must(t, err)
	want(t, "long and unlike another", len(kept) >= 32 && kept != other, true)
}

func TestATokenFileMustBePrivateAndNotEmpty(t *testing.T) {
	for _, c := range []struct {
		text   string
		mode   os.FileMode
		reason string
	}{
		{" \n", 0o600, "is empty"},
		{"secret", 0o640, "other users can read"},
		{"secret", 0o604, "other users can read"},
	} {
		if runtime.GOOS == "windows" && c.mode != 0o600 {
			continue
		}
		path := filepath.Join(t.TempDir(), "token")
		must(t, errors.Join(os.WriteFile(path, []byte(c.text), c.mode), os.Chmod(path, c.mode)))
		if token, err := StoredToken(path); token != "" || err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%q with mode %v gave %q, %v", c.text, c.mode, token, err)
		}
	}
}
