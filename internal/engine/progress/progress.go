// Package progress lets the work behind a call say what the call is waiting for.
package progress

import (
	"context"
	"sync/atomic"
)

// Status is what one call is waiting for.
type Status struct{ describe atomic.Pointer[func() string] }

type key struct{}

// Watch returns a context whose work reports to the status.
func Watch(ctx context.Context) (context.Context, *Status) {
	status := &Status{}
	return context.WithValue(ctx, key{}, status), status
}

// Message is empty while the work has nothing to say.
func (s *Status) Message() string {
	if describe := s.describe.Load(); describe != nil {
		return (*describe)()
	}
	return ""
}

// Report has describe answer for the call, from any goroutine, until stop is called.
func Report(ctx context.Context, describe func() string) (stop func()) {
	status, watched := ctx.Value(key{}).(*Status)
	if !watched {
		return func() {}
	}
	status.describe.Store(&describe)
	return func() { status.describe.Store(nil) }
}
