package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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
