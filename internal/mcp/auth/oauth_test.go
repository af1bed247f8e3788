package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/duckgate/duckgate/internal/policy"
)

func TestOnlyPublicKeyAlgorithmsAreAccepted(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	onCurve := func(curve elliptic.Curve) any {
		key, err := ecdsa.GenerateKey(curve, rand.Reader)
		must(t, err)
		return key
	}
	for algorithm, private := range map[jose.SignatureAlgorithm]any{
		jose.RS256: rsaKey, jose.RS384: rsaKey, jose.RS512: rsaKey, jose.PS256: rsaKey, jose.PS384: rsaKey, jose.PS512: rsaKey,
		jose.ES256: onCurve(elliptic.P256()), jose.ES384: onCurve(elliptic.P384()), jose.ES512: onCurve(elliptic.P521()),
	} {
		i, key := newIssuer(t, ""), jose.JSONWebKey{Key: private}
		i.published = []any{key.Public()}
		want(t, string(algorithm), outcome(i.checker.Authenticate(t.Context(), i.sign(algorithm, key, nil))), accepted)
	}
	i, secret := newIssuer(t, ""), jose.JSONWebKey{Key: []byte(strings.Repeat("s", 32))}
	i.published = []any{secret}
	want(t, "HS256", outcome(i.checker.Authenticate(t.Context(), i.sign(jose.HS256, secret, nil))), refused)
	want(t, "fetches for HS256", i.fetches, 0)
}

func TestStandardClaimsAtTheirEdges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, now := newIssuer(t, ""), time.Now().Unix()
		key := i.rotate()
		for name, c := range map[string]struct {
			claims object
			want   string
		}{
			"a second left":         {object{"exp": now + 1}, accepted},
			"expiring now":          {object{"exp": now}, refused},
			"a minute early":        {object{"nbf": now + 60}, accepted},
			"earlier":               {object{"nbf": now + 61}, refused},
			"a malformed time":      {object{"nbf": "soon"}, refused},
			"one of two audiences":  {object{"aud": []string{"other", audience}}, accepted},
			"no audience":           {object{"aud": nil}, refused},
			"the issuer, and slash": {object{"iss": i.url + "/"}, refused},
		} {
			want(t, name, outcome(i.present(key, c.claims)), c.want)
		}
	})
}

func TestScopesGiveToolsAndWrites(t *testing.T) {
	i := newIssuer(t, "")
	key := i.rotate()
	for _, c := range []struct {
		claims object
		tools  []string
		write  bool
	}{
		{object{"scope": "openid duckgate:read"}, nil, false},
		{object{"scope": "duckgate:tool:a duckgate:read"}, nil, false},
		{object{"scope": []string{"duckgate:read", "duckgate:write"}}, nil, true},
		{object{"scope": "duckgate:tool:a", "scp": "duckgate:tool:b duckgate:write"}, []string{"a", "b"}, true},
		{object{"scope": 7, "scp": []string{"duckgate:tool:a", "duckgate:writer"}}, []string{"a"}, false},
	} {
		got, err := i.present(key, c.claims)
		if err != nil || !reflect.DeepEqual(got.Tools, c.tools) || got.Write != c.write {
			t.Errorf("%v gave %+v, %v", c.claims, got, err)
		}
	}
	for _, scope := range []any{nil, "duckgate:write", "duckgate:reader", "DUCKGATE:READ", object{"duckgate:read": true}} {
		if _, err := i.present(key, object{"scope": scope}); !errors.Is(err, ErrNoScope) {
			t.Errorf("the scope %v gave %v", scope, err)
		}
	}
}

func TestClaimsSayWhoTheCallerIs(t *testing.T) {
	i := newIssuer(t, "")
	key := i.rotate()
	identify := func(claims object) *policy.Identity {
		identity, err := i.present(key, claims)
		must(t, err)
		return identity
	}
	ann := identify(object{"client_id": "app", "tenant": 1})
	want(t, "name", ann.Name, "oauth:ann")
	want(t, "claim", string(ann.Claims["tenant"]), "1")
	want(t, "name without a subject", identify(object{"sub": nil, "azp": "robot"}).Name, "oauth:robot")
	for name, c := range map[string]struct {
		claims object
		same   bool
	}{
		"refreshed":        {object{"client_id": "app", "tenant": 1, "jti": "next"}, true},
		"client as azp":    {object{"azp": "app", "tenant": 1}, true},
		"another subject":  {object{"client_id": "app", "tenant": 1, "sub": "bob"}, false},
		"another client":   {object{"client_id": "other", "tenant": 1}, false},
		"another tenant":   {object{"client_id": "app", "tenant": 2}, false},
		"the same letters": {object{"client_id": "pp", "tenant": 1, "sub": "anna"}, false},
	} {
		want(t, name+" is the same caller", identify(c.claims).ID == ann.ID, c.same)
	}
}
