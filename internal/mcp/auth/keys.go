package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/duckgate/duckgate/internal/sys/loopback"
)

const (
	// Keys are fetched again after keysFresh, so that a withdrawn one stops working.
	// While the issuer is down they serve until keysUsable.
	keysFresh  = 5 * time.Minute
	keysUsable = time.Hour
	// fetchPause keeps forged tokens from making this server flood the issuer.
	fetchPause   = time.Second
	fetchTimeout = 10 * time.Second
	maxDocument  = 1 << 20
)

// keySet holds an issuer's signing keys.
type keySet struct {
	issuer string
	latest atomic.Pointer[fetch]
	// fetching is held by whoever is asking the issuer.
	fetching chan struct{}
}

// fetch is the state after one attempt. A failed one keeps the earlier keys.
type fetch struct {
	keys             []jose.JSONWebKey
	tried, succeeded time.Time
	err              error
}

func newKeySet(issuer string) *keySet {
	k := &keySet{issuer: issuer, fetching: make(chan struct{}, 1)}
	k.latest.Store(&fetch{})
	return k
}

// verify returns the payload if one of the issuer's keys signed it.
func (k *keySet) verify(ctx context.Context, signed *jose.JSONWebSignature) ([]byte, error) {
	asked := time.Now()
	state := k.latest.Load()
	if payload, ok := state.verify(signed); ok && asked.Sub(state.tried) < keysFresh {
		return payload, nil
	}
	state, err := k.fetchedSince(ctx, asked)
	if err != nil {
		return nil, err
	}
	if payload, ok := state.verify(signed); ok {
		return payload, nil
	}
	if state.err != nil {
		return nil, errors.New("the issuer's keys cannot be fetched")
	}
	return nil, invalid("the issuer did not sign it")
}

func (f *fetch) verify(signed *jose.JSONWebSignature) ([]byte, bool) {
	header := signed.Signatures[0].Header
	for _, key := range f.keys {
		fits := (header.KeyID == "" || key.KeyID == header.KeyID) && key.Use != "enc" && (key.Algorithm == "" || key.Algorithm == header.Algorithm)
		if !fits || time.Since(f.succeeded) > keysUsable {
			continue
		}
		if payload, err := signed.Verify(key); err == nil {
			return payload, true
		}
	}
	return nil, false
}

// fetchedSince returns the outcome of an attempt that began after a moment.
func (k *keySet) fetchedSince(ctx context.Context, moment time.Time) (*fetch, error) {
	select {
	case k.fetching <- struct{}{}:
		defer func() { <-k.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	next := *k.latest.Load()
	if next.tried.After(moment) {
		return &next, nil
	}
	time.Sleep(fetchPause - time.Since(next.tried))
	// Others wait for this attempt, so it outlives the request that began it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	next.tried = time.Now()
	keys, err := k.download(ctx)
	next.err = err
	if err == nil {
		next.keys, next.succeeded = keys, next.tried
	} else {
		slog.Error("fetching the OAuth issuer's keys failed", "issuer", k.issuer, "error", err)
	}
	k.latest.Store(&next)
	return &next, nil
}

func (k *keySet) download(ctx context.Context) ([]jose.JSONWebKey, error) {
	address, err := k.discover(ctx)
	if err != nil {
		return nil, err
	}
	set, err := getJSON[struct{ Keys []json.RawMessage }](ctx, address)
	var keys []jose.JSONWebKey
	for _, text := range set.Keys {
		// A key of an unknown type must not cost the others.
		if key := new(jose.JSONWebKey); key.UnmarshalJSON(text) == nil && key.IsPublic() {
			keys = append(keys, *key)
		}
	}
	return keys, err
}

// discover finds the keys' address in the places that the MCP specification lists.
// The SDK's discovery is for clients: it refuses private IP addresses, stops at the first
// bad answer, and judges content types and fields that finding the keys does not need.
func (k *keySet) discover(ctx context.Context) (string, error) {
	issuer, err := url.Parse(k.issuer)
	if err != nil {
		return "", err
	}
	origin, path := issuer.Scheme+"://"+issuer.Host, strings.TrimSuffix(issuer.EscapedPath(), "/")
	var failures []error
	for _, address := range []string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
		origin + path + "/.well-known/openid-configuration",
	} {
		metadata, err := getJSON[struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}](ctx, address)
		switch {
		case err != nil:
		case metadata.Issuer != k.issuer:
			err = fmt.Errorf("%s names the issuer %q, which --oauth-issuer must match exactly", address, metadata.Issuer)
		case metadata.Keys == "":
			err = fmt.Errorf("%s has no jwks_uri", address)
		default:
			return metadata.Keys, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// secureOnly applies CheckSecure to redirects too.
type secureOnly struct{}

func (secureOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := loopback.CheckSecure(request.URL); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

func getJSON[T any](ctx context.Context, address string) (document T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return document, err
	}
	response, err := (&http.Client{Transport: secureOnly{}}).Do(request)
	if err != nil {
		return document, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return document, fmt.Errorf("%s: %s", address, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&document); err != nil {
		return document, fmt.Errorf("%s: %w", address, err)
	}
	return document, nil
}
