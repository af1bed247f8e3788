package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARequestThatTheServerCutsOffGets503(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	cutOff := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { stop(errStopped) })
	response := httptest.NewRecorder()
	explainSilence(cutOff).ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", nil))
	if response.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d: %s", response.Code, response.Body)
	}
}
