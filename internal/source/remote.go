package source

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/sys/loopback"

	"github.com/duckgate/duckgate/internal/engine"
)

// MotherDuckHost is the endpoint of the region us-east-1.
const MotherDuckHost = "pg.us-east-1-aws.motherduck.com"

// IsMotherDuck reports whether a source is on MotherDuck.
func IsMotherDuck(source string) bool {
	return strings.HasPrefix(source, "md:") || strings.HasPrefix(source, "motherduck:")
}

// MotherDuck is the address of a database on MotherDuck.
type MotherDuck struct {
	// Database is empty for the account's default one.
	Database string
	Parameters
}

// Parameters are those of a MotherDuck connection string.
type Parameters struct {
	Token string
	// ConnectTimeout bounds opening a connection. Zero leaves that to the call's timeout, and nil says nothing.
	ConnectTimeout *time.Duration
	// options are what the endpoint takes at the start of a connection.
	options map[string]string
}

// passedOn names the parameters that the endpoint is given.
var passedOn = []string{"attach_mode", "session_name", "session_hint", "dbinstance_inactivity_ttl"}

// ParseMotherDuck reads md:name?parameters. Its errors never repeat the text, which may hold a token.
func ParseMotherDuck(source string) (MotherDuck, error) {
	_, rest, _ := strings.Cut(source, ":")
	database, query, _ := strings.Cut(rest, "?")
	if strings.ContainsAny(database, "=\x00") {
		return MotherDuck{}, engine.Errorf(engine.ValueError, "Write a MotherDuck source as md:name or md:name?parameter=value.")
	}
	parameters, err := ParseParameters(query)
	return MotherDuck{Database: database, Parameters: parameters}, err
}

// ParseParameters reads name=value pairs that are joined by &.
func ParseParameters(query string) (Parameters, error) {
	p := Parameters{options: map[string]string{}}
	values, err := url.ParseQuery(query)
	if err != nil {
		return p, engine.Errorf(engine.ValueError, "MotherDuck's parameters must be name=value pairs, joined by &.")
	}
	for name := range values {
		switch value := values.Get(name); {
		case name == "motherduck_token" || name == "token":
			p.Token = value
		case name == "saas_mode": // it concerns only a DuckDB on the client's side
		case name == "connection_timeout":
			timeout, err := parseInterval(value)
			if err != nil || timeout < 0 {
				return p, engine.Errorf(engine.ValueError, "MotherDuck's connection_timeout must be a time, such as 30s or 2m.")
			}
			p.ConnectTimeout = &timeout
		case slices.Contains(passedOn, name) && !strings.ContainsRune(value, 0):
			p.options[name] = value
		default:
			return p, engine.Errorf(engine.ValueError, "A MotherDuck parameter is not one of motherduck_token, saas_mode, connection_timeout, %s.", strings.Join(passedOn, ", "))
		}
	}
	return p, nil
}

// parseInterval reads 30s, 30 seconds or 30.
func parseInterval(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	units := []string{" ", ""}
	for _, unit := range [][2]string{{"millisecond", "ms"}, {"second", "s"}, {"sec", "s"}, {"minute", "m"}, {"min", "m"}, {"hour", "h"}} {
		units = append(units, unit[0]+"s", unit[1], unit[0], unit[1])
	}
	return time.ParseDuration(strings.NewReplacer(units...).Replace(strings.ToLower(text)))
}

// Over fills in what the parameters leave unsaid from others.
func (p Parameters) Over(defaults Parameters) Parameters {
	merged := Parameters{Token: cmp.Or(p.Token, defaults.Token), ConnectTimeout: cmp.Or(p.ConnectTimeout, defaults.ConnectTimeout), options: map[string]string{}}
	maps.Copy(merged.options, defaults.options)
	maps.Copy(merged.options, p.options)
	return merged
}

// StartOptions writes the parameters as the Postgres protocol's options.
func (p Parameters) StartOptions() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(p.options)) {
		escaped := strings.ReplaceAll(p.options[name], `\`, `\\`)
		words = append(words, "--"+name+"="+strings.Join(strings.Fields(escaped), `\ `))
	}
	return strings.Join(words, " ")
}

// SplitHost reads MotherDuck's host with an optional port.
func SplitHost(address string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		host, digits = address, "5432"
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || host == "" || strings.ContainsAny(host, "/@ ") {
		return "", 0, errors.New("want a host, such as " + MotherDuckHost + ", with an optional :port")
	}
	return host, uint16(number), nil
}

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
