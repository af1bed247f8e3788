package auth

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
)

func TestAWithdrawnKeyLastsFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := newIssuer(t, "")
		old := i.rotate()
		want(t, "at first", outcome(i.present(old, nil)), accepted)
		i.rotate()
		time.Sleep(5*time.Minute - time.Second)
		want(t, "while cached", outcome(i.present(old, nil)), accepted)
		want(t, "fetches", i.fetches, 1)
		time.Sleep(time.Second)
		want(t, "afterwards", outcome(i.present(old, nil)), refused)
	})
}

func TestANewKeyWorksAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := newIssuer(t, "")
		old := i.rotate()
		want(t, "the first key", outcome(i.present(old, nil)), accepted)
		want(t, "the second key", outcome(i.present(i.rotate(), nil)), accepted)
		want(t, "the first key again", outcome(i.present(old, nil)), refused)
	})
}

func TestKeysOutlastAnOutageByAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := newIssuer(t, "")
		key := i.rotate()
		want(t, "at first", outcome(i.present(key, nil)), accepted)
		i.down = true
		time.Sleep(59 * time.Minute)
		want(t, "a known key", outcome(i.present(key, nil)), accepted)
		want(t, "an unknown key", outcome(i.present(newKey(), nil)), unchecked)
		time.Sleep(time.Minute)
		want(t, "after an hour", outcome(i.present(key, nil)), unchecked)
		i.down = false
		want(t, "once it is back", outcome(i.present(key, nil)), accepted)
	})
}

func TestASilentIssuerIsGivenTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, start := newIssuer(t, ""), time.Now()
		i.hung = true
		want(t, "outcome", outcome(i.present(i.rotate(), nil)), unchecked)
		want(t, "wait", time.Since(start), 10*time.Second)
	})
}

func TestAFetchOutlivesTheRequestThatBeganIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := newIssuer(t, "")
		want(t, "at first", outcome(i.present(i.rotate(), nil)), accepted)
		ctx, cancel := context.WithTimeout(t.Context(), fetchPause/2)
		defer cancel()
		_, _ = i.checker.Authenticate(ctx, i.sign(jose.EdDSA, i.rotate(), nil))
		want(t, "fetches", i.fetches, 2)
	})
}

func TestUnknownKeysShareOneFetchASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, start := newIssuer(t, ""), time.Now()
		want(t, "at first", outcome(i.present(i.rotate(), nil)), accepted)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { want(t, "an unknown key", outcome(i.present(newKey(), nil)), refused) })
		}
		callers.Wait()
		want(t, "fetches", i.fetches, 2)
		want(t, "wait", time.Since(start), time.Second)
	})
}

func TestAKeyServesOnlyAsPublished(t *testing.T) {
	key := newKey()
	public, unnamed := key.Public().Key, jose.JSONWebKey{Key: key.Key}
	for name, c := range map[string]struct {
		signer, published jose.JSONWebKey
		want              string
	}{
		"for signing":           {key, jose.JSONWebKey{Key: public, KeyID: key.KeyID, Use: "sig", Algorithm: "EdDSA"}, accepted},
		"a token without an id": {unnamed, key.Public(), accepted},
		"another id":            {key, jose.JSONWebKey{Key: public, KeyID: "other"}, refused},
		"for encryption":        {key, jose.JSONWebKey{Key: public, KeyID: key.KeyID, Use: "enc"}, refused},
		"another algorithm":     {key, jose.JSONWebKey{Key: public, KeyID: key.KeyID, Algorithm: "ES256"}, refused},
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t, "")
			i.published = []any{object{"kty": "unheard-of"}, c.published}
			want(t, "outcome", outcome(i.present(c.signer, nil)), c.want)
		})
	}
}

func TestDiscoveryTriesEveryAddress(t *testing.T) {
	for name, c := range map[string]struct{ path, address string }{
		"no path":          {"", oidcDoc},
		"a trailing slash": {"/", oidcDoc},
		"OAuth, inserted":  {"/oauth2/default", oauthDoc + "/oauth2/default"},
		"OpenID, inserted": {"/realm", oidcDoc + "/realm"},
		"OpenID, appended": {"/tenant/v2.0", "/tenant/v2.0" + oidcDoc},
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t, c.path)
			delete(i.pages, oauthDoc+c.path)
			i.pages[c.address] = i.metadata()
			want(t, "outcome", outcome(i.present(i.rotate(), nil)), accepted)
		})
	}
}

func TestDiscoveryPassesOverAnUnusableAddress(t *testing.T) {
	for name, first := range map[string]http.Handler{
		"a server error": page(http.StatusBadGateway, "text/plain", ""),
		"a login page":   page(http.StatusOK, "text/html", "<html>"),
		"another issuer": page(http.StatusOK, "application/json", `{"issuer":"https://localhost/other","jwks_uri":"https://localhost/none"}`),
		"no keys":        page(http.StatusOK, "application/json", `{"issuer":"https://localhost"}`),
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t, "")
			i.pages[oauthDoc], i.pages[oidcDoc] = first, i.metadata()
			want(t, "outcome", outcome(i.present(i.rotate(), nil)), accepted)
		})
	}
}

func TestDiscoveryNeedsOnlyTheIssuerAndItsKeys(t *testing.T) {
	for name, c := range map[string]struct {
		contentType string
		others      object
	}{
		"a static file":       {"application/octet-stream", nil},
		"a field's odd type":  {"application/json", object{"scopes_supported": "openid"}},
		"an unused http link": {"application/json", object{"token_endpoint": "http://issuer.invalid/token"}},
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t, "")
			i.pages[oauthDoc] = page(http.StatusOK, c.contentType, i.document(c.others))
			want(t, "outcome", outcome(i.present(i.rotate(), nil)), accepted)
		})
	}
}

func TestDiscoveryFollowsASecureRedirect(t *testing.T) {
	i := newIssuer(t, "")
	i.pages[oauthDoc], i.pages["/moved"] = http.RedirectHandler(origin+"/moved", http.StatusFound), i.metadata()
	want(t, "outcome", outcome(i.present(i.rotate(), nil)), accepted)
}

func TestTheLogSaysWhyDiscoveryFailed(t *testing.T) {
	for reason, first := range map[string]http.Handler{
		"must match exactly":           page(http.StatusOK, "application/json", `{"issuer":"https://localhost/","jwks_uri":"https://localhost/keys"}`),
		"has no jwks_uri":              page(http.StatusOK, "application/json", `{"issuer":"https://localhost"}`),
		"invalid/keys is neither http": page(http.StatusOK, "application/json", `{"issuer":"https://localhost","jwks_uri":"http://issuer.invalid/keys"}`),
		"invalid/new is neither http":  http.RedirectHandler("http://issuer.invalid/new", http.StatusFound),
		oauthDoc + ": 403 Forbidden":   page(http.StatusForbidden, "text/plain", ""),
	} {
		t.Run(reason, func(t *testing.T) {
			i := newIssuer(t, "")
			i.pages[oauthDoc], i.pages["/new"] = first, i.metadata()
			want(t, "outcome", outcome(i.present(i.rotate(), nil)), unchecked)
			if !strings.Contains(i.log.String(), reason) {
				t.Errorf("the log says: %s", &i.log)
			}
		})
	}
}
