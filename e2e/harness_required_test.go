//go:build servers || motherduck

package e2e

import (
	"os"
	"testing"
)

// required returns a variable that a test cannot do without.
func required(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set", variable)
	}
	return value
}
