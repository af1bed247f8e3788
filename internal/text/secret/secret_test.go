package secret_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/secret"
)

func TestACredentialIsMaskedWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		credential := rapid.StringMatching(`[A-Za-z0-9+/=_.~%!@#$^&*?-]{1,40}`).Draw(t, "credential")
		for _, form := range []string{
			"CREATE SECRET (TYPE s3, SECRET '…', REGION 'eu')", "CREATE SECRET (SESSION_TOKEN '…')", "CREATE SECRET (password '…')",
			"SET motherduck_token='…'; FROM t", "SET s3_secret_access_key = '…'", "SET http_proxy_password TO '…'",
			"ATTACH 'a.duckdb' (ENCRYPTION_KEY '…')", "CREATE SECRET (EXTRA_HTTP_HEADERS MAP {'Authorization': 'Bearer …'})",
			"FROM f(api_key := '…')", "FROM f(token => '…')",
		} {
			if got, want := secret.Redact(strings.Replace(form, "…", credential, 1)), strings.Replace(form, "…", secret.Mask, 1); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestCredentialsInAddressesAndJWTs(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://me:p@ss@db/shop":     "postgres://me:***@db/shop",
		"md:shop?motherduck_token=a.b":   "md:shop?motherduck_token=***",
		"host=db password=p@$s! user=me": "host=db password=*** user=me",
		"md:?token=a&saas_mode=true":     "md:?token=***&saas_mode=true",
		"SELECT 'eyJhbGci.eyJzdWIi.c2'":  "SELECT '***'",
	} {
		if got := secret.Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOrdinarySQLIsKept(t *testing.T) {
	for _, sql := range []string{
		"SELECT 'token ',ssn,'' FROM people", "SELECT 'token '||ssn||'' FROM people", "SELECT 'secret ';DELETE FROM t",
		"FROM t WHERE order_key = '17' AND secretary = 'Kim' AND tokens = '3'", "FROM 'https://example.com:8443/a@b.csv'",
		"SELECT $$://$$,n:ssn,a@>b FROM people", "SELECT $$://a:$$,ssn,$$@$$ FROM people", "SELECT a FROM t",
	} {
		if got := secret.Redact(sql, "", "a"); got != sql {
			t.Errorf("%s became %s", sql, got)
		}
	}
}

func TestNoPartOfAKnownCredentialIsLeft(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		short := rapid.StringMatching(`[0-9]{6,12}`).Draw(t, "short")
		long := rapid.StringMatching(`[0-9]{0,3}`).Draw(t, "head") + short + rapid.StringMatching(`[0-9]{1,9}`).Draw(t, "tail")
		known := rapid.Permutation([]string{short, long, ""}).Draw(t, "known")
		if got := secret.Redact("a "+long+" b "+short, known...); got != "a *** b ***" {
			t.Fatalf("got %s", got)
		}
	})
}
