package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/sys/loopback"
)

// HTTP is how to serve over HTTP.
type HTTP struct {
	On                      bool
	Host                    string
	Port                    int
	Stateless, JSONResponse bool
	PublicURL               *url.URL
	Origins                 []string
	TLSCert, TLSKey         string
	MaxCallers              int
	IdleTimeout             time.Duration

	NoAuth                     bool
	AuthToken                  string
	OAuthIssuer, OAuthAudience string
	// Tokens come from the config file.
	Tokens []Token
}

// Token is an entry of the config file's tokens. Its secret is empty if its variable is unset.
type Token struct {
	policy.Token
	Variable string
	// Origin says where it was declared, for error messages.
	Origin string
}

var httpSettings = []Setting{
	{
		Name: "transport", OtherVariables: []string{"MCP_TRANSPORT"}, Placeholder: "NAME", Default: "stdio",
		Help:  "stdio, or http to serve /mcp, /health and /metrics.",
		apply: one(func(c *Config) *bool { return &c.HTTP.On }, parseIsHTTP),
	},
	{
		Name: "host", OtherVariables: []string{"MCP_HOST"}, Placeholder: "ADDRESS", Default: "127.0.0.1",
		Help:  "The address to listen on.",
		apply: one(func(c *Config) *string { return &c.HTTP.Host }, parseText),
	},
	{
		Name: "port", OtherVariables: []string{"MCP_PORT"}, Kind: Number, Placeholder: "N", Default: "8000",
		Help:  "The port to listen on; 0 takes a free one.",
		apply: one(func(c *Config) *int { return &c.HTTP.Port }, parseIntIn(0, 65535)),
	},
	{
		Name: "stateless-http", OtherVariables: []string{"MCP_STATELESS_HTTP"}, Kind: Switch,
		Help:  "Keep no MCP sessions, so that any replica can answer.",
		apply: one(func(c *Config) *bool { return &c.HTTP.Stateless }, parseBool),
	},
	{
		Name: "json-response", Kind: Switch,
		Help:  "Answer with plain JSON instead of an event stream, and so without progress.",
		apply: one(func(c *Config) *bool { return &c.HTTP.JSONResponse }, parseBool),
	},
	{
		Name: "auth-token", Placeholder: "TOKEN", DefaultText: "one that is made once, and kept in a private file",
		Help:  "A bearer token with all the rights that the server gives.",
		apply: one(func(c *Config) *string { return &c.HTTP.AuthToken }, parseText),
	},
	{
		Name: "oauth-issuer", Placeholder: "URL",
		Help:  "Accept this issuer's JWT access tokens.",
		apply: one(func(c *Config) *string { return &c.HTTP.OAuthIssuer }, parseIssuer),
	},
	{
		Name: "oauth-audience", Placeholder: "TEXT", DefaultText: "the address of /mcp",
		Help:  "The audience that those tokens must name.",
		apply: one(func(c *Config) *string { return &c.HTTP.OAuthAudience }, parseText),
	},
	{
		Name: "no-auth", Kind: Switch,
		Help:  "Serve HTTP to anyone who can reach the port.",
		apply: one(func(c *Config) *bool { return &c.HTTP.NoAuth }, parseBool),
	},
	{
		Name: "tls-cert", Placeholder: "FILE",
		Help:  "A PEM certificate chain, to serve HTTPS.",
		apply: one(func(c *Config) *string { return &c.HTTP.TLSCert }, parseFile),
	},
	{
		Name: "tls-key", Placeholder: "FILE",
		Help:  "Its private key.",
		apply: one(func(c *Config) *string { return &c.HTTP.TLSKey }, parseFile),
	},
	{
		Name: "public-url", Placeholder: "URL",
		Help:  "The address that clients use, such as https://data.example.com.",
		apply: one(func(c *Config) **url.URL { return &c.HTTP.PublicURL }, parsePublicURL),
	},
	{
		Name: "allow-origin", Kind: List, Placeholder: "URL", separator: ',',
		Help:  "A web page's origin that may call the server.",
		apply: list(func(c *Config) *[]string { return &c.HTTP.Origins }, parseOrigin),
	},
	{
		Name: "max-callers", Kind: Number, Placeholder: "N", Default: "1024",
		Help:  "The most HTTP callers that hold state at once.",
		apply: one(func(c *Config) *int { return &c.HTTP.MaxCallers }, parseIntFrom(1)),
	},
	{
		Name: "idle-timeout", Placeholder: "TIME", Default: "30m",
		Help:  "How long an idle HTTP caller's state lasts.",
		apply: one(func(c *Config) *time.Duration { return &c.HTTP.IdleTimeout }, parseDuration),
	},
}

func parseIsHTTP(v Value) (bool, error) {
	switch v.Text {
	case "stdio":
		return false, nil
	case "http", "stream": // MotherDuck's server has both names
		return true, nil
	}
	return false, fmt.Errorf("%q is neither stdio nor http", v.Text)
}

func parseURL(v Value) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(v.Text))
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" ||
		address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("the value is not a plain http or https address, such as https://data.example.com")
	}
	return address, nil
}

func parseIssuer(v Value) (string, error) {
	address, err := parseURL(v)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(v.Text), loopback.CheckSecure(address)
}

func parsePublicURL(v Value) (*url.URL, error) {
	address, err := parseURL(v)
	if err == nil {
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), "/mcp") + "/mcp"
	}
	return address, err
}

func parseOrigin(v Value) (string, error) {
	address, err := parseURL(v)
	if err != nil {
		return "", err
	}
	// Browsers leave out the default port.
	host := strings.TrimSuffix(address.Host, map[string]string{"http": ":80", "https": ":443"}[address.Scheme])
	return strings.ToLower(address.Scheme + "://" + host), nil
}

func tokenShape(token *Token) shape {
	token.Claims = map[string]json.RawMessage{}
	toolName := func(name *string) shape { return textInto(name, "") }
	claim := func(value *json.RawMessage) shape { return jsonInto(value, "") }
	return object(keys{
		"name":       textInto(&token.Name, "What the audit log calls it."),
		"token_env":  textInto(&token.Variable, "The environment variable that holds the token."),
		"tools":      listInto(&token.Tools, "The tools that it may use; by default all that are served.", toolName),
		"read_write": boolInto(&token.Write, "Whether it may write, on a server started with --read-write."),
		"claims":     mapOf("Values for the parameters of named tools.", claim, func(name string, value json.RawMessage) { token.Claims[name] = value }),
	}, "name", "token_env").then(func(r *reader, node ast.Node) {
		if token.Name == "" || token.Variable == "" {
			r.fail(node, "a token needs a name and a token_env")
		}
		token.ID, token.Origin = "token "+token.Name, r.at(node)
	})
}

// DefaultTokenName is what the audit log calls the token of --auth-token, or the one that duckgate makes.
const DefaultTokenName = "default"

// TokenCount is how many tokens can call the server. An OAuth issuer has no end of them.
func (h *HTTP) TokenCount() int {
	switch {
	case !h.On:
		return 0
	case h.OAuthIssuer != "":
		return math.MaxInt
	case h.AuthToken != "":
		return len(h.Tokens) + 1
	}
	return len(h.Tokens)
}

func (h *HTTP) check() error {
	switch {
	case !h.On:
		return nil
	case h.NoAuth && (h.AuthToken != "" || h.OAuthIssuer != "" || len(h.Tokens) > 0):
		return errors.New("--no-auth contradicts --auth-token, --oauth-issuer and the config file's tokens")
	case h.OAuthAudience != "" && h.OAuthIssuer == "":
		return errors.New("--oauth-audience needs --oauth-issuer")
	case h.OAuthIssuer != "" && h.OAuthAudience == "" && h.PublicURL == nil && net.ParseIP(h.Host).IsUnspecified():
		return fmt.Errorf("--oauth-issuer with --host %s needs --public-url, since clients and tokens must name the server's address", h.Host)
	case (h.TLSCert == "") != (h.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	}
	for i, token := range h.Tokens {
		twin := slices.ContainsFunc(h.Tokens[:i], func(other Token) bool { return other.Name == token.Name || other.Secret == token.Secret })
		switch {
		case token.Secret == "":
			return fmt.Errorf("%s: token %q: the variable %s is not set", token.Origin, token.Name, token.Variable)
		case twin || token.Secret == h.AuthToken || (token.Name == DefaultTokenName && h.AuthToken != ""):
			return fmt.Errorf("%s: token %q has the same name or value as another", token.Origin, token.Name)
		}
	}
	return nil
}
