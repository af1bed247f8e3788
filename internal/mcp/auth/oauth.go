package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/sys/loopback"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// The scopes.
const (
	// ScopeRead gives every served tool, and ScopeTool with a name gives one.
	ScopeRead = "duckgate:read"
	ScopeTool = "duckgate:tool:"
	// ScopeWrite lets those tools write.
	ScopeWrite = "duckgate:write"
)

// clockSkew is how far the issuer's clock may be ahead. Expiry gets no grace.
const clockSkew = time.Minute

// algorithms are asymmetric only, so that a public key can never pass for a shared secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// OAuth checks the JWT access tokens of one issuer.
type OAuth struct {
	Issuer   string
	audience string
	// bound names the claims that named tools use.
	bound []string
	keys  *keySet
}

// NewOAuth returns a checker. It first contacts the issuer when a token arrives.
func NewOAuth(issuer, audience string, boundClaims []string) *OAuth {
	return &OAuth{Issuer: issuer, audience: audience, bound: boundClaims, keys: newKeySet(issuer)}
}

func invalid(reason string) error { return fmt.Errorf("%w: %s", ErrInvalidToken, reason) }

func (o *OAuth) verify(ctx context.Context, bearer string) (*policy.Identity, error) {
	signed, err := jose.ParseSignedCompact(bearer, algorithms)
	if err != nil {
		return nil, invalid("it is not a JWT with a public-key signature")
	}
	payload, err := o.keys.verify(ctx, signed)
	if err != nil {
		return nil, err
	}
	var standard jwt.Claims
	var claims map[string]json.RawMessage
	if json.Unmarshal(payload, &standard) != nil || json.Unmarshal(payload, &claims) != nil {
		return nil, invalid("its claims are malformed")
	}
	now := time.Now()
	switch {
	case standard.Issuer != o.Issuer:
		return nil, invalid("it is from another issuer")
	case !standard.Audience.Contains(o.audience):
		return nil, invalid("it is for another audience")
	case standard.Expiry == nil:
		return nil, invalid("it has no expiry")
	case !now.Before(standard.Expiry.Time()):
		return nil, invalid("it has expired")
	case standard.NotBefore.Time().After(now.Add(clockSkew)):
		return nil, invalid("its time has not come")
	}
	return o.identify(standard.Subject, claims)
}

func (o *OAuth) identify(subject string, claims map[string]json.RawMessage) (*policy.Identity, error) {
	client := cmp.Or(words(claims["client_id"]), words(claims["azp"]))
	name := cmp.Or(subject, client)
	if name == "" {
		return nil, invalid("it names no subject")
	}
	// A refreshed token is the same caller; one for another client or tenant is not.
	parts := []string{subject, client}
	for _, claim := range o.bound {
		parts = append(parts, string(claims[claim]))
	}
	scopes := strings.Fields(words(claims["scope"]) + " " + words(claims["scp"]))
	identity := &policy.Identity{ID: fmt.Sprintf("oauth %q", parts), Name: "oauth:" + name, Write: slices.Contains(scopes, ScopeWrite), Claims: claims}
	if slices.Contains(scopes, ScopeRead) {
		return identity, nil
	}
	for _, scope := range scopes {
		if tool, ok := strings.CutPrefix(scope, ScopeTool); ok {
			identity.Tools = append(identity.Tools, tool)
		}
	}
	if identity.Tools == nil {
		return nil, ErrNoScope
	}
	return identity, nil
}

// words reads a claim that issuers write as either a string or a list of them.
func words(claim json.RawMessage) string {
	if jsontext.IsString(claim) {
		return string(jsontext.Text(claim))
	}
	return strings.Join(jsontext.Strings(claim), " ")
}

const (
	// Keys are fetched again after keysFresh, so that a withdrawn one stops working.
	// While the issuer is down they serve until keysUsable.
	keysFresh  = 5 * time.Minute
	keysUsable = time.Hour
	// fetchPause keeps forged tokens from making this server flood the issuer.
	fetchPause   = time.Second
	fetchTimeout = 10 * time.Second
	maxDocument  = 1 << 20
)

// keySet holds an issuer's signing keys.
type keySet struct {
	issuer string
	latest atomic.Pointer[fetch]
	// fetching is held by whoever is asking the issuer.
	fetching chan struct{}
}

// fetch is the state after one attempt. A failed one keeps the earlier keys.
type fetch struct {
	keys             []jose.JSONWebKey
	tried, succeeded time.Time
	err              error
}

func newKeySet(issuer string) *keySet {
	k := &keySet{issuer: issuer, fetching: make(chan struct{}, 1)}
	k.latest.Store(&fetch{})
	return k
}

// verify returns the payload if one of the issuer's keys signed it.
func (k *keySet) verify(ctx context.Context, signed *jose.JSONWebSignature) ([]byte, error) {
	asked := time.Now()
	state := k.latest.Load()
	if payload, ok := state.verify(signed); ok && asked.Sub(state.tried) < keysFresh {
		return payload, nil
	}
	state, err := k.fetchedSince(ctx, asked)
	if err != nil {
		return nil, err
	}
	if payload, ok := state.verify(signed); ok {
		return payload, nil
	}
	if state.err != nil {
		return nil, errors.New("the issuer's keys cannot be fetched")
	}
	return nil, invalid("the issuer did not sign it")
}

func (f *fetch) verify(signed *jose.JSONWebSignature) ([]byte, bool) {
	header := signed.Signatures[0].Header
	for _, key := range f.keys {
		fits := (header.KeyID == "" || key.KeyID == header.KeyID) && key.Use != "enc" && (key.Algorithm == "" || key.Algorithm == header.Algorithm)
		if !fits || time.Since(f.succeeded) > keysUsable {
			continue
		}
		if payload, err := signed.Verify(key); err == nil {
			return payload, true
		}
	}
	return nil, false
}

// fetchedSince returns the outcome of an attempt that began after a moment.
func (k *keySet) fetchedSince(ctx context.Context, moment time.Time) (*fetch, error) {
	select {
	case k.fetching <- struct{}{}:
		defer func() { <-k.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	next := *k.latest.Load()
	if next.tried.After(moment) {
		return &next, nil
	}
	time.Sleep(fetchPause - time.Since(next.tried))
	// Others wait for this attempt, so it outlives the request that began it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	next.tried = time.Now()
	keys, err := k.download(ctx)
	next.err = err
	if err == nil {
		next.keys, next.succeeded = keys, next.tried
	} else {
		slog.Error("fetching the OAuth issuer's keys failed", "issuer", k.issuer, "error", err)
	}
	k.latest.Store(&next)
	return &next, nil
}

func (k *keySet) download(ctx context.Context) ([]jose.JSONWebKey, error) {
	address, err := k.discover(ctx)
	if err != nil {
		return nil, err
	}
	set, err := getJSON[struct{ Keys []json.RawMessage }](ctx, address)
	var keys []jose.JSONWebKey
	for _, text := range set.Keys {
		// A key of an unknown type must not cost the others.
		if key := new(jose.JSONWebKey); key.UnmarshalJSON(text) == nil && key.IsPublic() {
			keys = append(keys, *key)
		}
	}
	return keys, err
}

// discover finds the keys' address in the places that the MCP specification lists.
// The SDK's discovery is for clients: it refuses private IP addresses, stops at the first
// bad answer, and judges content types and fields that finding the keys does not need.
func (k *keySet) discover(ctx context.Context) (string, error) {
	issuer, err := url.Parse(k.issuer)
	if err != nil {
		return "", err
	}
	origin, path := issuer.Scheme+"://"+issuer.Host, strings.TrimSuffix(issuer.EscapedPath(), "/")
	var failures []error
	for _, address := range []string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
		origin + path + "/.well-known/openid-configuration",
	} {
		metadata, err := getJSON[struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}](ctx, address)
		switch {
		case err != nil:
		case metadata.Issuer != k.issuer:
			err = fmt.Errorf("%s names the issuer %q, which --oauth-issuer must match exactly", address, metadata.Issuer)
		case metadata.Keys == "":
			err = fmt.Errorf("%s has no jwks_uri", address)
		default:
			return metadata.Keys, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// secureOnly applies CheckSecure to redirects too.
type secureOnly struct{}

func (secureOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := loopback.CheckSecure(request.URL); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

func getJSON[T any](ctx context.Context, address string) (document T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return document, err
	}
	response, err := (&http.Client{Transport: secureOnly{}}).Do(request)
	if err != nil {
		return document, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return document, fmt.Errorf("%s: %s", address, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&document); err != nil {
		return document, fmt.Errorf("%s: %w", address, err)
	}
	return document, nil
}
