// Package policy says who a caller is, and what it may do. Package mcp/auth finds that
// out from a token, and package tools serves no more than it allows.
package policy

import (
	"encoding/json"
	"slices"
)

// Identity is who sent a request, and what they may do.
type Identity struct {
	// ID is the same for all requests that may share state. Name is for the audit log.
	ID, Name string
	// Tools names the tools that may be listed and called. Nil is all.
	Tools []string
	Write bool
	// Claims hold JSON values for the parameters of named tools.
	Claims map[string]json.RawMessage
}

// MayUse reports whether a tool may be listed and called.
func (i *Identity) MayUse(tool string) bool { return i.Tools == nil || slices.Contains(i.Tools, tool) }

// Token is a fixed token and its rights.
type Token struct {
	Identity
	Secret string
}
