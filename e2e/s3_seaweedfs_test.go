//go:build servers

package e2e

import "testing"

func init() {
	everyStore["seaweedfs"] = func(t *testing.T) *remote {
		t.Helper()
		r := newRemote(t, required(t, "DUCKGATE_TEST_SEAWEEDFS")) // which .ci/seaweedfs sets
		r.checksSignatures = true
		return r
	}
}
