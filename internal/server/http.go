package server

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
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/mcp"
	"github.com/duckgate/duckgate/internal/mcp/auth"
	"github.com/duckgate/duckgate/internal/mcp/metrics"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/sys/loopback"
	"github.com/duckgate/duckgate/internal/tools"
)

// ListenAndServe serves MCP over HTTP until the context ends.
func (s *Server) ListenAndServe(ctx context.Context, info mcp.Info) error {
	c := s.Config.HTTP
	hostname, _ := os.Hostname()
	catalogs := new(catalog.Shared)
	server := &mcp.HTTP{
		Info: info, Hosts: []string{c.Host, hostname}, Origins: c.Origins, Stateless: c.Stateless, JSONResponse: c.JSONResponse,
		Scopes: []string{auth.ScopeRead}, MaxCallers: c.MaxCallers, IdleTimeout: c.IdleTimeout, Metrics: metrics.New(s.Tools.Names()), Health: s.health,
		Connect: func(who *policy.Identity, transient bool) *tools.Client {
			owner := engine.Owner{Token: who.ID, Name: who.Name, Transient: transient}
			return tools.NewClient(s.gate.NewCaller(owner, s.Connect(owner)), s.Tools, catalogs)
		},
	}
	s.gate.Observe = server.Metrics.Observe
	if s.Config.ReadWrite {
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
	if server.Auth, err = s.authenticator(server.URL); err != nil {
		return err
	}
	switch {
	case loopback.Is(c.Host):
	case c.NoAuth:
		slog.Warn("anyone who can reach this port can use every tool (--no-auth)")
	case server.URL.Scheme != "https":
		slog.Warn("tokens and data cross the network unencrypted; use --tls-cert, or a proxy and an https --public-url")
	}
	slog.Info("serving MCP", "url", local.String())
	return server.Serve(ctx, listener)
}

// CheckHTTP fails where ListenAndServe would for its settings, and opens no port.
func (s *Server) CheckHTTP() error {
	_, tlsErr := loadTLS(s.Config.HTTP)
	_, authErr := s.authenticator(&url.URL{})
	return cmp.Or(tlsErr, authErr)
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

func (s *Server) authenticator(resource *url.URL) (*auth.Authenticator, error) {
	c, served := s.Config.HTTP, s.Tools.Names()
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
		owner := policy.Identity{ID: "token " + config.DefaultTokenName, Name: config.DefaultTokenName, Write: true}
		authenticator.Tokens = append(authenticator.Tokens, policy.Token{Identity: owner, Secret: c.AuthToken})
	}
	if c.OAuthIssuer != "" {
		var bound []string
		for _, tool := range s.Config.Tools {
			bound = slices.AppendSeq(bound, maps.Values(tool.Claims))
		}
		authenticator.OAuth = auth.NewOAuth(c.OAuthIssuer, cmp.Or(c.OAuthAudience, resource.String()), bound)
	}
	return authenticator, nil
}

// EnsureToken closes a server for which nothing says who may call it.
func EnsureToken(c *config.HTTP) error {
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

// health asks a backend that can tell whether its sources are still there.
func (s *Server) health(ctx context.Context) error {
	if prober, ok := s.Backend.(interface{ Healthy(context.Context) error }); ok {
		return prober.Healthy(ctx)
	}
	return s.Backend.Ready(ctx)
}
