package transport

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/auth"
	"github.com/duckgate/duckgate/internal/metrics"
	"github.com/duckgate/duckgate/internal/tools"
)

func TestACallThatOutlivesItsSessionsStateIsRefused(t *testing.T) {
	session, err := newServer(Info{}, nil).Connect(t.Context(), &mcp.StreamableServerTransport{SessionID: "evicted"},
		&mcp.ServerSessionOptions{State: &mcp.ServerSessionState{InitializeParams: &mcp.InitializeParams{}}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	server := &HTTP{MaxCallers: 1, Metrics: metrics.New(nil), Connect: func(*auth.Identity, bool) *tools.Client {
		t.Fatal("the session was given fresh state, without its USE or time zone")
		return nil
	}}
	if _, err := newCallers(server).take(&auth.Identity{}, session); err == nil {
		t.Error("the call may run")
	}
}
