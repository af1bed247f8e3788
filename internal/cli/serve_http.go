package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/mcp"
	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/mcp/metrics"
	"github.com/duckgate/duckgate/internal/tools"
)

func serveHTTP(ctx context.Context, a *app, info mcp.Info) error {
	c := a.config.HTTP
	hostname, _ := os.Hostname()
	catalogs := new(catalog.Shared)
	server := &mcp.HTTP{
		Info: info, Hosts: []string{c.Host, hostname}, Origins: c.Origins, Stateless: c.Stateless, JSONResponse: c.JSONResponse,
		Scopes: []string{auth.ScopeRead}, MaxCallers: c.MaxCallers, IdleTimeout: c.IdleTimeout, Metrics: metrics.New(tools.Names(a.tools)), Health: a.backend.ready,
		Connect: func(who *auth.Identity, transient bool) *tools.Client {
			connection := a.connect(who.ID, who.Name)
			client := tools.NewClient(a.gate.NewCaller(gate.Who{Token: who.ID, Name: who.Name, Transient: transient}, connection), nil)
			client.ShareCatalog(catalogs)
			return client
		},
		Tools: func(who *auth.Identity) []tools.Tool {
			return tools.Restrict(a.tools, a.toolOptions, who.Tools, who.Write)
		},
	}
	a.gate.Observe = server.Metrics.Observe
	if a.config.ReadWrite {
		server.Scopes = append(server.Scopes, auth.ScopeWrite)
	}
	var err error
	if server.TLS, err = loadTLS(c); err != nil {
		return err
	}
	scheme := "http"
	if server.TLS != nil {
		scheme = "https"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(c.Host, strconv.Itoa(c.Port)))
	if err != nil {
		return fmt.Errorf("--host and --port: %w", err)
	}
	defer func() { _ = listener.Close() }() // serving has usually closed it
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	local := &url.URL{Scheme: scheme, Host: net.JoinHostPort(c.Host, port), Path: "/mcp"}
	server.URL = cmp.Or(c.PublicURL, local)
	if server.Auth, err = a.authenticator(server.URL); err != nil {
		return err
	}
	switch {
	case auth.IsLoopback(c.Host):
	case c.NoAuth:
		slog.Warn("anyone who can reach this port can use every tool (--no-auth)")
	case server.URL.Scheme != "https":
		slog.Warn("tokens and data cross the network unencrypted; use --tls-cert, or a proxy and an https --public-url")
	}
	slog.Info("serving MCP", "url", local.String())
	return server.Serve(ctx, listener)
}

// loadTLS returns nil for plain HTTP.
func loadTLS(c config.HTTP) (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func (a *app) authenticator(resource *url.URL) (*auth.Authenticator, error) {
	c, served := a.config.HTTP, tools.Names(a.tools)
	authenticator := &auth.Authenticator{Open: c.NoAuth}
	for _, token := range c.Tokens {
		for _, name := range token.Tools {
			if !slices.Contains(served, name) {
				return nil, fmt.Errorf("%s: token %q: no tool named %q is served", token.Origin, token.Name, name)
			}
		}
		authenticator.Tokens = append(authenticator.Tokens, token.Token)
	}
	if c.AuthToken != "" {
		owner := auth.Identity{ID: "token " + config.DefaultTokenName, Name: config.DefaultTokenName, Write: true}
		authenticator.Tokens = append(authenticator.Tokens, auth.Token{Identity: owner, Secret: c.AuthToken})
	}
	if c.OAuthIssuer != "" {
		var bound []string
		for _, tool := range a.config.Tools {
			bound = slices.AppendSeq(bound, maps.Values(tool.Claims))
		}
		authenticator.OAuth = auth.NewOAuth(c.OAuthIssuer, cmp.Or(c.OAuthAudience, resource.String()), bound)
	}
	return authenticator, nil
}

// ensureToken closes a server for which nothing says who may call it.
func ensureToken(c *config.HTTP) error {
	if c.NoAuth || c.AuthToken != "" || c.OAuthIssuer != "" || len(c.Tokens) > 0 {
		return nil
	}
	path, err := auth.TokenFile()
	if err == nil {
		c.AuthToken, err = auth.StoredToken(path)
	}
	if err != nil {
		return fmt.Errorf("HTTP needs a token, and none could be kept (give one with DUCKGATE_AUTH_TOKEN): %w", err)
	}
	slog.Info("clients must send the bearer token that is in this file", "file", path)
	return nil
}
