package source

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/sys/loopback"
)

const trinoScheme = "trino://"

// Trino is the address of a cluster.
type Trino struct {
	User string
	// Host includes the port.
	Host            string
	Catalog, Schema string
	TLS             bool
}

// ParseTrino reads trino://user@host:port/catalog/schema. Its errors never repeat the text, which may hold a password.
func ParseTrino(source string) (a Trino, err error) {
	u, err := url.Parse(source)
	if err != nil || !strings.HasPrefix(source, trinoScheme) || u.Hostname() == "" || u.Fragment != "" {
		return a, badTrino("is not a URL with a host")
	}
	if _, has := u.User.Password(); has {
		return a, badTrino("holds a password, which belongs in TRINO_PASSWORD")
	}
	a.User = u.User.Username()
	a.Catalog, a.Schema, _ = strings.Cut(strings.ToLower(strings.Trim(u.Path, "/")), "/")
	switch {
	case a.User == "":
		return a, badTrino("names no user")
	case a.Catalog == "" || strings.Contains(a.Schema, "/"):
		return a, badTrino("must name a catalog, and at most a schema after it")
	}
	a.TLS = !loopback.Is(u.Hostname())
	if u.RawQuery != "" {
		value, isTLS := strings.CutPrefix(u.RawQuery, "tls=")
		a.TLS, err = strconv.ParseBool(value)
		if err != nil || !isTLS {
			return a, badTrino("takes no parameter but tls=true or tls=false")
		}
	}
	port := "8080"
	if a.TLS {
		port = "443"
	}
	a.Host = net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
	return a, nil
}

func badTrino(why string) error {
	return engine.Errorf(engine.ValueError, "The Trino source %s.", why).WithHint("Write it as trino://user@host:port/catalog/schema.")
}
