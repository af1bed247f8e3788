package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/sys/loopback"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// checkOrigin keeps out web pages, which can reach a private address by a
// cross-origin request or by pointing a name of their own at it.
func (h *HTTP) checkOrigin(listening net.Addr, next http.Handler) http.Handler {
	bound, _, _ := net.SplitHostPort(listening.String())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		isHost := func(name string) bool { return strings.EqualFold(name, host) }
		byAddress := net.ParseIP(host) != nil && !loopback.Is(bound)
		if !loopback.Is(host) && !byAddress && !isHost(h.URL.Hostname()) && !slices.ContainsFunc(h.Hosts, isHost) {
			http.Error(w, "This Host is not one of the server's; --public-url adds one.", http.StatusForbidden)
			return
		}
		origin := strings.ToLower(r.Header.Get("Origin"))
		_, originHost, _ := strings.Cut(origin, "://")
		switch {
		case origin == "" || strings.EqualFold(originHost, r.Host) || strings.EqualFold(originHost, h.URL.Host):
		case !slices.Contains(h.Origins, origin):
			http.Error(w, "This Origin is not allowed; --allow-origin adds one.", http.StatusForbidden)
			return
		case answerPreflight(w, r):
			return
		}
		next.ServeHTTP(w, r)
	})
}

// answerPreflight lets an allowed page read the response, and reports whether that was all it asked.
func answerPreflight(w http.ResponseWriter, r *http.Request) bool {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
	header.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true
}

type identityKey struct{}

func identityOf(r *http.Request) *policy.Identity {
	identity, _ := r.Context().Value(identityKey{}).(*policy.Identity)
	return identity
}

func (h *HTTP) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			bearer = ""
		}
		identity, err := h.Auth.Authenticate(r.Context(), strings.TrimSpace(bearer))
		switch {
		case err == nil:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), identityKey{}, identity)))
		case errors.Is(err, auth.ErrNoToken):
			h.challenge(w, err, http.StatusUnauthorized, "")
		case errors.Is(err, auth.ErrInvalidToken):
			h.challenge(w, err, http.StatusUnauthorized, "invalid_token")
		case errors.Is(err, auth.ErrNoScope):
			h.challenge(w, err, http.StatusForbidden, "insufficient_scope")
		default:
			w.Header().Set("Retry-After", "5")
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
}

// challenge answers as RFC 6750 and RFC 9728 ask.
func (h *HTTP) challenge(w http.ResponseWriter, cause error, status int, code string) {
	challenge := `Bearer realm="duckgate"`
	if code != "" {
		challenge += fmt.Sprintf(", error=%q, error_description=%q", code, cause)
	}
	if h.Auth.OAuth != nil {
		metadata := url.URL{Scheme: h.URL.Scheme, Host: h.URL.Host, Path: metadataPath + h.URL.Path}
		challenge += fmt.Sprintf(", resource_metadata=%q, scope=%q", metadata.String(), strings.Join(h.Scopes, " "))
	}
	w.Header().Set("WWW-Authenticate", challenge)
	http.Error(w, cause.Error(), status)
}

func (h *HTTP) resourceMetadata() http.Handler {
	return sdkauth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: h.URL.String(), ResourceName: "duckgate", AuthorizationServers: []string{h.Auth.OAuth.Issuer},
		ScopesSupported: h.Scopes, BearerMethodsSupported: []string{"header"},
	})
}

const visitKey = "request"

// withVisit hands the HTTP request to the SDK's handlers. Its token information
// is the only way there, and also makes the SDK tie a session to its identity.
func withVisit(next http.Handler) http.Handler {
	inject := sdkauth.RequireBearerToken(func(_ context.Context, _ string, r *http.Request) (*sdkauth.TokenInfo, error) {
		return &sdkauth.TokenInfo{UserID: identityOf(r).ID, Extra: map[string]any{visitKey: r}}, nil
	}, &sdkauth.RequireBearerTokenOptions{AllowMissingExpiration: true})(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer checked")
		inject.ServeHTTP(w, r)
	})
}
