package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// issuer is an authorization server on loopback that grants whatever is asked.
type issuer struct {
	url string
	key atomic.Pointer[jose.JSONWebKey]
	// granted is the form of the last authorization.
	granted atomic.Pointer[url.Values]
	down    atomic.Bool
}

func startIssuer(t *testing.T) *issuer {
	t.Helper()
	i, mux := &issuer{}, http.NewServeMux()
	i.rotate(t)
	serve := func(pattern string, document func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("Content-Type", "application/json"); i.down.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
			_ = json.NewEncoder(w).Encode(document(r))
		})
	}
	serve("/.well-known/oauth-authorization-server", func(*http.Request) any {
		return object{
			"issuer": i.url, "jwks_uri": i.url + "/keys", "authorization_endpoint": i.url + "/authorize", "token_endpoint": i.url + "/token",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		}
	})
	serve("/keys", func(*http.Request) any {
		return object{"keys": []any{object{"kty": "unheard-of"}, i.key.Load().Public()}}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		form := r.URL.Query()
		i.granted.Store(&form)
		http.Redirect(w, r, form.Get("redirect_uri")+"?code=c&state="+url.QueryEscape(form.Get("state")), http.StatusFound)
	})
	serve("/token", func(*http.Request) any {
		form := *i.granted.Load()
		return object{"token_type": "Bearer", "expires_in": 3600, "access_token": i.mint(t, form.Get("resource"), object{"scope": form.Get("scope")})}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	i.url = server.URL
	return i
}

func (i *issuer) rotate(t *testing.T) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text()})
}

func (i *issuer) claims(audience string, changes object) object {
	claims := object{"iss": i.url, "aud": audience, "sub": "user-1", "exp": time.Now().Add(time.Hour).Unix(), "scope": "openid duckgate:read"}
	maps.Copy(claims, changes)
	return claims
}

func (i *issuer) mint(t *testing.T, audience string, changes object) string {
	t.Helper()
	return sign(t, jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, i.claims(audience, changes))
}

func sign(t *testing.T, key jose.SigningKey, claims object) string {
	t.Helper()
	signer, err := jose.NewSigner(key, nil)
	must(t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	must(t, err)
	return token
}

func TestTheGoSDKsClientDiscoversTheIssuerAndCalls(t *testing.T) {
	t.Parallel()
	s := setup{args: []string{"--oauth-issuer", startIssuer(t).url, newShop(t)}}.startHTTP(t)
	handler, err := sdkauth.NewAuthorizationCodeHandler(&sdkauth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: "e2e"}, RedirectURL: "http://127.0.0.1/unvisited",
		AuthorizationCodeFetcher: followAuthorization,
	})
	must(t, err)
	transport := &mcp.StreamableClientTransport{Endpoint: s.url, OAuthHandler: handler, HTTPClient: s.http}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	defer func() { _ = session.Close() }()
	got, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute_query", Arguments: object{"sql": "SELECT count(*) FROM orders"}})
	must(t, err)
	wantContains(t, toJSON(t, got), `[[3]]`)
}

func TestBadAccessTokensAreRefused(t *testing.T) {
	t.Parallel()
	i, stranger := startIssuer(t), startIssuer(t)
	s := setup{args: []string{"--oauth-issuer", i.url}}.startHTTP(t)
	encode := base64.RawURLEncoding.EncodeToString
	for reason, token := range map[string]string{
		"expired":           i.mint(t, s.url, object{"exp": time.Now().Add(-time.Second).Unix()}),
		"no expiry":         i.mint(t, s.url, object{"exp": nil}),
		"has not come":      i.mint(t, s.url, object{"nbf": time.Now().Add(time.Hour).Unix()}),
		"another audience":  i.mint(t, "https://other.example/mcp", nil),
		"another issuer":    i.mint(t, s.url, object{"iss": stranger.url}),
		"did not sign":      stranger.mint(t, s.url, object{"iss": i.url}),
		"no subject":        i.mint(t, s.url, object{"sub": nil}),
		"not a JWT":         encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(toJSON(t, i.claims(s.url, nil)))) + ".",
		"public-key signat": sign(t, jose.SigningKey{Algorithm: jose.HS256, Key: []byte(toJSON(t, i.key.Load().Public()))}, i.claims(s.url, nil)),
	} {
		refusal := s.wantStatus(t, http.StatusUnauthorized, "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+token)
		wantContains(t, refusal.header.Get("WWW-Authenticate"), `error="invalid_token"`, reason, "/.well-known/oauth-protected-resource/mcp")
	}
	refusal := s.wantStatus(t, http.StatusForbidden, "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+i.mint(t, s.url, object{"scope": "openid"}))
	wantContains(t, refusal.header.Get("WWW-Authenticate"), `error="insufficient_scope"`, `scope="duckgate:read"`)
}

func TestKeysRotateAndOutlastAnOutage(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	i.down.Store(true)
	s := setup{args: []string{"--oauth-issuer", i.url, "--oauth-audience", "warehouse"}}.startHTTP(t)
	old := i.mint(t, "warehouse", nil)
	s.wantStatus(t, http.StatusServiceUnavailable, "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+old)
	i.down.Store(false)
	c := s.connect(t, old, defaultProtocol)
	c.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()

	i.rotate(t)
	c.token = i.mint(t, "warehouse", nil)
	c.query(t, "FROM kept").wantRows(`[[1]]`)
	s.wantStatus(t, http.StatusUnauthorized, "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+old)
	i.down.Store(true)
	c.wantAlive(t)
}

func TestScopesAndClaimsGiveRights(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	tools, _, _ := strings.Cut(teamConfig, "tokens:")
	config := writeFile(t, filepath.Join(t.TempDir(), "c.yaml"), tools)
	s := setup{args: []string{"--oauth-issuer", i.url, "--config", config, "--read-write", "--max-rows", "1", newShop(t)}}.startHTTP(t)
	with := func(claims object) *httpClient { return s.connect(t, i.mint(t, s.url, claims), statelessProtocol) }

	with(nil).query(t, "DELETE FROM orders").wantError("PermissionError", "duckgate:write")
	with(nil).call(t, "my_orders", object{}).wantError("PermissionError", "tenant")
	cursor := with(object{"tenant": "a"}).call(t, "my_orders", object{}).wantCut().Cursor
	with(object{"tenant": "b"}).call(t, "fetch_more", object{"cursor": cursor}).wantError("ValueError")
	with(object{"tenant": "a"}).call(t, "fetch_more", object{"cursor": cursor}).wantRows(`[[3]]`)

	narrow := with(object{"scope": nil, "scp": []string{"duckgate:tool:add_order", "duckgate:write"}})
	wantNotServed(t, narrow.client, "execute_query")
	narrow.call(t, "add_order", object{}).wantSuccess()
	with(object{"scope": "duckgate:read duckgate:write"}).query(t, "DELETE FROM orders").wantRows(`[[4]]`)
}

// followAuthorization plays a user's browser, up to the redirect back to the client.
func followAuthorization(ctx context.Context, args *sdkauth.AuthorizationArgs) (*sdkauth.AuthorizationResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	back, err := response.Location()
	if err != nil {
		return nil, err
	}
	return &sdkauth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state")}, nil
}
