//go:build unix

package cli

import (
	"context"
	"os"
	"time"
)

// cancelWhenOrphaned notices a client that died while another process still
// holds the server's input open.
func cancelWhenOrphaned(ctx context.Context, cancel context.CancelFunc) {
	defer cancel()
	for parent := os.Getppid(); os.Getppid() == parent; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
}
