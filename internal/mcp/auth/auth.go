// Package auth turns a bearer token into a caller and its rights.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"

	"github.com/duckgate/duckgate/internal/policy"
)

// Why a request is turned away. Any other error means that the token could not be checked.
var (
	ErrNoToken      = errors.New("a bearer token is needed")
	ErrInvalidToken = errors.New("the token is not valid")
	ErrNoScope      = errors.New("the token has no scope of this server")
)

// Authenticator checks tokens. Its zero value refuses all of them.
type Authenticator struct {
	Tokens []policy.Token
	OAuth  *OAuth
	// Open lets everyone in, as one caller.
	Open bool
}

// Authenticate returns the identity of a bearer token, which is empty if there was none.
func (a *Authenticator) Authenticate(ctx context.Context, bearer string) (*policy.Identity, error) {
	if a.Open {
		return &policy.Identity{ID: "anonymous", Name: "anonymous", Write: true}, nil
	}
	if bearer == "" {
		return nil, ErrNoToken
	}
	// Digests have one length, and every token is compared, so the time tells nothing.
	given := sha256.Sum256([]byte(bearer))
	var found *policy.Identity
	for i := range a.Tokens {
		known := sha256.Sum256([]byte(a.Tokens[i].Secret))
		if subtle.ConstantTimeCompare(given[:], known[:]) == 1 {
			found = &a.Tokens[i].Identity
		}
	}
	switch {
	case found != nil:
		return found, nil
	case a.OAuth != nil:
		return a.OAuth.verify(ctx, bearer)
	}
	return nil, ErrInvalidToken
}
