//go:build race

package e2e

// The races that matter are in duckgate, so go test -race builds it with the detector too.
func init() { buildFlags = append(buildFlags, "-race") }
