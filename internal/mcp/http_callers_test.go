package mcp

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/mcp/metrics"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/tools"
)

func TestACallThatOutlivesItsSessionsStateIsRefused(t *testing.T) {
	session, err := newServer(Info{}, nil).Connect(t.Context(), &sdk.StreamableServerTransport{SessionID: "evicted"},
		&sdk.ServerSessionOptions{State: &sdk.ServerSessionState{InitializeParams: &sdk.InitializeParams{}}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	server := &HTTP{MaxCallers: 1, Metrics: metrics.New(nil), Connect: func(*policy.Identity, bool) *tools.Client {
		t.Fatal("the session was given fresh state, without its USE or time zone")
		return nil
	}}
	if _, err := newCallers(t.Context(), server).take(&policy.Identity{}, session); err == nil {
		t.Error("the call may run")
	}
}
