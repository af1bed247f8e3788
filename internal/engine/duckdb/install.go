package duckdb

import (
	"cmp"
	"fmt"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Proxy is an HTTP proxy. Its zero value is none.
type Proxy struct{ Address, User, Password string }

// install downloads and loads an extension. Its proxy is set only meanwhile, since SQL can read settings.
func (e *Engine) install(admin *conn.Conn, name string) error {
	err := e.useProxy(e.options.Proxies[name])
	if err == nil {
		err = admin.Exec(fmt.Sprintf("INSTALL %[1]s; LOAD %[1]s", sqltext.String(name)))
	}
	return cmp.Or(err, e.useProxy(Proxy{}))
}

func (e *Engine) useProxy(proxy Proxy) error {
	return cmp.Or(
		e.instance.Set(capi.Option{Name: "http_proxy", Value: proxy.Address}),
		e.instance.Set(capi.Option{Name: "http_proxy_username", Value: proxy.User}),
		e.instance.Set(capi.Option{Name: "http_proxy_password", Value: proxy.Password}),
	)
}
