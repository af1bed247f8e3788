package mcp

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/tools"
)

// callers holds the state of everyone who is connected over HTTP.
type callers struct {
	http *HTTP
	// work is done once the server waits for calls no longer.
	work context.Context

	mu  sync.Mutex
	all map[callerKey]*caller
}

// callerKey has no session for the one caller that all of a token's sessionless requests share.
type callerKey struct{ token, session string }

type caller struct {
	key     callerKey
	client  *tools.Client
	session *sdk.ServerSession
	// ended is done once the caller is dropped, or its client has said goodbye.
	ended context.Context
	end   context.CancelFunc

	busy     int
	lastUsed time.Time
	expiry   *time.Timer
}

func newCallers(work context.Context, h *HTTP) *callers {
	return &callers{http: h, work: work, all: map[callerKey]*caller{}}
}

// find implements findClient.
func (c *callers) find(ctx context.Context, request sdk.Request) (context.Context, *tools.Client, func(), error) {
	r, _ := request.GetExtra().TokenInfo.Extra[visitKey].(*http.Request)
	session, _ := request.GetSession().(*sdk.ServerSession)
	identity := identityOf(r)
	found, err := c.take(identity, session)
	if err != nil {
		if call, ok := request.(*sdk.CallToolRequest); ok {
			passing := c.http.Connect(identity, true)
			defer passing.Close()
			passing.Refuse(ctx, call.Params.Name, call.Params.Arguments, engine.Errorf(engine.TimeoutError, "%v", err))
		}
		return nil, nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	unhookCaller := context.AfterFunc(found.ended, cancel)
	unhookRequest := context.AfterFunc(r.Context(), func() {
		// In a session a client cancels by notification, and a lost connection means nothing.
		// The call still ends with the server, or when a silent session would have.
		if found.session != nil {
			select {
			case <-ctx.Done():
			case <-c.work.Done():
			case <-time.After(c.http.IdleTimeout):
			}
		}
		cancel()
	})
	return ctx, found.client.As(identity), func() {
		unhookRequest()
		unhookCaller()
		cancel()
		// Evicted any sooner, its session would drop the reply to a call that ran.
		context.AfterFunc(r.Context(), func() { c.release(found) })
	}, nil
}

func (c *callers) take(identity *policy.Identity, session *sdk.ServerSession) (*caller, error) {
	key := callerKey{identity.ID, session.ID()}
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.all[key]
	if found == nil {
		if key.session != "" && session.InitializeParams() != nil { // it was dropped with this request on its way
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: sessionEnded}
		}
		if len(c.all) >= c.http.MaxCallers && !c.makeRoom(key.token) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server has all the callers that --max-callers allows; retry later"}
		}
		found = c.add(key, identity, session)
	}
	found.busy++
	return found, nil
}

func (c *callers) add(key callerKey, identity *policy.Identity, session *sdk.ServerSession) *caller {
	added := &caller{key: key, client: c.http.Connect(identity, key.session == "")}
	added.ended, added.end = context.WithCancel(context.Background())
	added.expiry = time.AfterFunc(c.http.IdleTimeout, func() { c.expire(added) })
	c.all[key] = added
	c.http.Metrics.Callers.Inc()
	if key.session != "" {
		added.session = session
		go func() {
			_ = session.Wait() // however it ended, it has no call left
			c.mu.Lock()
			defer c.mu.Unlock()
			c.drop(added)
		}()
	}
	return added
}

func (c *callers) release(used *caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	used.busy--
	used.lastUsed = time.Now()
	used.expiry.Reset(c.http.IdleTimeout)
}

// expire leaves sessions to the SDK, which also sees their pings.
func (c *callers) expire(idle *caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if idle.session == nil && idle.busy == 0 && time.Since(idle.lastUsed) >= c.http.IdleTimeout {
		c.drop(idle)
	}
}

// makeRoom ends the longest idle session of the token that has the most, as many
// clients never end theirs. It takes nobody's only one for another token.
func (c *callers) makeRoom(forToken string) bool {
	counts := map[string]int{forToken: 1}
	for key := range c.all {
		counts[key.token]++
	}
	var victim *caller
	for key, other := range c.all {
		if other.busy > 0 || counts[key.token] < max(counts[forToken], 2) {
			continue
		}
		if victim == nil || counts[key.token] > counts[victim.key.token] ||
			(counts[key.token] == counts[victim.key.token] && other.lastUsed.Before(victim.lastUsed)) {
			victim = other
		}
	}
	if victim != nil {
		c.drop(victim)
	}
	return victim != nil
}

func (c *callers) drop(old *caller) {
	if c.all[old.key] != old {
		return
	}
	delete(c.all, old.key)
	c.http.Metrics.Callers.Dec()
	old.expiry.Stop()
	old.end()
	go func() {
		if old.session != nil {
			_ = old.session.Close() // it may have closed already
		}
		old.client.Close()
	}()
}

// interrupt cancels a session's calls, which the SDK would wait for before ending it.
func (c *callers) interrupt(identity *policy.Identity, session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.all[callerKey{identity.ID, session}]; found != nil && session != "" {
		found.end()
	}
}
