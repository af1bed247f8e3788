package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
)

// attempt is a new session, and the one insert that was sent in it if it opened.
type attempt struct{ greeting, insert outcome }

func (s *httpServer) insertInNewSession(t *testing.T, n int) (a attempt) {
	t.Helper()
	a.greeting.answer, a.greeting.err = s.request(t.Context(), "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+ownerToken)
	if session := a.greeting.header.Get("Mcp-Session-Id"); session != "" {
		c := &httpClient{client: client{protocol: defaultProtocol}, server: s, token: ownerToken, session: session}
		a.insert = <-c.send(t.Context(), "tools/call", queryParams(fmt.Sprintf("INSERT INTO calls VALUES (%d)", n)))
	}
	return a
}

// A 404 invites the client to send the call again, so it must mean that the call did not run.
func TestACallInAnEvictedSessionIsAnsweredOrNeverRan(t *testing.T) {
	t.Parallel()
	const clients, rounds, enough = 6, 60, 20
	s := startHTTP(t, "--max-callers", "4")
	s.connect(t, ownerToken, statelessProtocol).query(t, "CREATE TABLE calls (n INTEGER)").wantSuccess()
	var acknowledged []int
	sent, evicted := 0, 0
	// Timing decides each insert's fate, so go on until both fates have been common.
	eventually(t, "some inserts have run and some have met an evicted session", func() bool {
		attempts := make([]attempt, clients*rounds)
		var running sync.WaitGroup
		for first := range clients {
			running.Go(func() {
				for i := first; i < len(attempts); i += clients {
					attempts[i] = s.insertInNewSession(t, sent+i)
				}
			})
		}
		running.Wait()
		for i, a := range attempts {
			if refusal := a.greeting.last(t).Error; refusal != nil {
				wantContains(t, refusal.Message, "--max-callers")
			} else if a.insert.status == http.StatusNotFound {
				evicted++
			} else if m := a.insert.last(t); m.Error != nil {
				wantContains(t, m.Error.Message, "the session has ended")
				evicted++
			} else {
				m.reply(t).wantRows(`[[1]]`)
				acknowledged = append(acknowledged, sent+i)
			}
		}
		sent += len(attempts)
		t.Logf("of %d inserts, %d ran and %d met an evicted session", sent, len(acknowledged), evicted)
		return len(acknowledged) >= enough && evicted >= enough
	})
	stored := s.connect(t, ownerToken, defaultProtocol).query(t, "SELECT to_json(coalesce(list(n ORDER BY n), [])) FROM calls").wantComplete().scalar()
	if got := fromJSON[[]int](t, fmt.Sprint(stored)); !slices.Equal(got, acknowledged) {
		t.Errorf("the table holds %v, want %v", got, acknowledged)
	}
}
