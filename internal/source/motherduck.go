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
		case name == "saas_mode" || name == "connection_timeout": // both concern only a DuckDB on the client's side
		case slices.Contains(passedOn, name) && !strings.ContainsRune(value, 0):
			p.options[name] = value
		default:
			return p, engine.Errorf(engine.ValueError, "A MotherDuck parameter is not one of motherduck_token, saas_mode, connection_timeout, %s.", strings.Join(passedOn, ", "))
		}
	}
	return p, nil
}

// Over fills in what the parameters leave unsaid from others.
func (p Parameters) Over(defaults Parameters) Parameters {
	merged := Parameters{Token: cmp.Or(p.Token, defaults.Token), options: map[string]string{}}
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
