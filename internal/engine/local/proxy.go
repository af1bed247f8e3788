package local

import (
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/duckgate/duckgate/internal/engine/duckdb"
)

// repository is where DuckDB gets an extension that is given by name.
var repository = &url.URL{Scheme: "http", Host: "extensions.duckdb.org"}

// proxiesFor says which proxy the environment names for each extension. DuckDB itself
// reads only HTTP_PROXY, and fails on one with credentials or a closing slash.
func proxiesFor(extensions []string) map[string]duckdb.Proxy {
	proxies := map[string]duckdb.Proxy{}
	for _, name := range extensions {
		from, err := url.Parse(name)
		if err != nil || from.Host == "" {
			from = repository
		}
		proxy, err := httpproxy.FromEnvironment().ProxyFunc()(from)
		if err == nil && proxy != nil && proxy.Scheme == "http" { // DuckDB speaks to no other kind
			password, _ := proxy.User.Password()
			proxies[name] = duckdb.Proxy{Address: proxy.Host, User: proxy.User.Username(), Password: password}
		}
	}
	return proxies
}
