// Package property runs property tests from a fixed seed, so that the suite
// gives the same answer every time. -rapid.seed=N picks another seed, and
// -rapid.seed=0 a random one.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// These are set before the command line is parsed, so it overrides them.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check fails the test with the smallest input found that breaks a property.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
