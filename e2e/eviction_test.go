package e2e

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
)

// A 404 invites the client to send the call again, so it must mean that the call did not run.
func TestACallInAnEvictedSessionIsAnsweredOrNeverRan(t *testing.T) {
	t.Parallel()
	s := startHTTP(t, "--max-callers", "4")
	s.connect(t, ownerToken, statelessProtocol).query(t, "CREATE TABLE calls (n INTEGER)").wantSuccess()
	outcomes := make(chan outcome, 2*6*60)
	var clients sync.WaitGroup
	for range 6 {
		clients.Go(func() {
			for range 60 {
				greeting, err := s.request(t.Context(), "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+ownerToken)
				outcomes <- outcome{greeting, err}
				c := &httpClient{client: client{protocol: defaultProtocol}, server: s, token: ownerToken, session: greeting.header.Get("Mcp-Session-Id")}
				outcomes <- <-c.send(t.Context(), "tools/call", queryParams("INSERT INTO calls VALUES (1)"))
			}
		})
	}
	clients.Wait()
	close(outcomes)
	acknowledged := 0
	for got := range outcomes {
		if got.status == http.StatusNotFound {
			continue
		}
		if last := got.last(t); last.Error == nil && got.header.Get("Mcp-Session-Id") == "" {
			last.reply(t).wantSuccess()
			acknowledged++
		}
	}
	s.connect(t, ownerToken, defaultProtocol).query(t, "SELECT count(*) FROM calls").wantRows("[[" + strconv.Itoa(acknowledged) + "]]")
}
