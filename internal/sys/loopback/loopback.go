// Package loopback tells which hosts are this machine.
package loopback

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Is reports whether a host's name or address can only mean this machine.
func Is(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// CheckSecure refuses an address whose answers could be forged on the way.
func CheckSecure(address *url.URL) error {
	if address.Scheme == "https" || (address.Scheme == "http" && Is(address.Hostname())) {
		return nil
	}
	return fmt.Errorf("%s is neither https nor on this machine", address.Redacted())
}
