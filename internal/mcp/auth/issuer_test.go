package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/duckgate/duckgate/internal/policy"
)

const (
	origin   = "https://localhost"
	audience = "warehouse"
	oauthDoc = "/.well-known/oauth-authorization-server"
	oidcDoc  = "/.well-known/openid-configuration"
)

type object = map[string]any

// issuer answers every request of the process from memory, which lets synctest's clock run.
type issuer struct {
	t          *testing.T
	url        string
	pages      map[string]http.Handler
	published  []any
	down, hung bool
	// fetches counts the requests for the keys.
	fetches int
	log     strings.Builder
	checker Authenticator
}

func newIssuer(t *testing.T, path string) *issuer {
	t.Helper()
	i := &issuer{t: t, url: origin + path}
	i.checker.OAuth = NewOAuth(i.url, audience, []string{"tenant"})
	i.pages = map[string]http.Handler{
		oauthDoc + path: i.metadata(),
		"/keys": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			i.fetches++
			_ = json.NewEncoder(w).Encode(object{"keys": i.published})
		}),
	}
	transport, logger := http.DefaultTransport, slog.Default()
	t.Cleanup(func() {
		http.DefaultTransport = transport
		slog.SetDefault(logger)
	})
	http.DefaultTransport = i
	slog.SetDefault(slog.New(slog.NewTextHandler(&i.log, nil)))
	return i
}

func (i *issuer) RoundTrip(request *http.Request) (*http.Response, error) {
	if i.hung {
		<-request.Context().Done()
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if i.down {
		return nil, errors.New("connection refused")
	}
	handler, recorder := i.pages[request.URL.Path], httptest.NewRecorder()
	if handler == nil {
		handler = http.NotFoundHandler()
	}
	handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

func page(status int, contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func (i *issuer) document(changes object) string {
	document := object{"issuer": i.url, "jwks_uri": origin + "/keys"}
	maps.Copy(document, changes)
	text, err := json.Marshal(document)
	must(i.t, err)
	return string(text)
}

func (i *issuer) metadata() http.Handler {
	return page(http.StatusOK, "application/json; charset=utf-8", i.document(nil))
}

func newKey() jose.JSONWebKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

// rotate publishes a new key in place of all others.
func (i *issuer) rotate() jose.JSONWebKey {
	key := newKey()
	i.published = []any{key.Public()}
	return key
}

func (i *issuer) sign(algorithm jose.SignatureAlgorithm, key jose.JSONWebKey, changes object) string {
	claims := object{"iss": i.url, "aud": audience, "sub": "ann", "exp": time.Now().Add(24 * time.Hour).Unix(), "scope": ScopeRead}
	maps.Copy(claims, changes)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	must(i.t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	must(i.t, err)
	return token
}

func (i *issuer) present(key jose.JSONWebKey, changes object) (*policy.Identity, error) {
	return i.checker.Authenticate(i.t.Context(), i.sign(jose.EdDSA, key, changes))
}

// The outcomes, which a client sees as 200, 401, 403 and 503.
const accepted, refused, unscoped, unchecked = "accepted", "refused", "unscoped", "unchecked"

func outcome(_ *policy.Identity, err error) string {
	switch {
	case err == nil:
		return accepted
	case errors.Is(err, ErrInvalidToken):
		return refused
	case errors.Is(err, ErrNoScope):
		return unscoped
	}
	return unchecked
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
