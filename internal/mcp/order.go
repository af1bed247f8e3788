package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/gate"
)

const (
	// maxBatch is the most messages in one JSON-RPC batch.
	maxBatch = 10_000
	// noBatches is the first revision of the protocol that has none.
	noBatches = "2025-06-18"
)

var errLongBatch = fmt.Errorf("the batch has more than %d messages", maxBatch)

// splitBatch returns the members of a batch, and none for any other text.
func splitBatch(text []byte) (members []json.RawMessage, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, _ = decoder.Token() // the bracket
	for member := new(json.RawMessage); decoder.More() && decoder.Decode(member) == nil; member = new(json.RawMessage) {
		if len(members) == maxBatch {
			return nil, errLongBatch
		}
		members = append(members, *member)
	}
	return members, nil
}

const placeKey = "place"

// carrying hands a place to the SDK's handlers, in the only part of a message that reaches them as it is.
func carrying(place *gate.Place) *sdk.RequestExtra {
	return &sdk.RequestExtra{TokenInfo: &sdkauth.TokenInfo{Extra: map[string]any{placeKey: place}}}
}

// places holds those of an HTTP request's calls by id. A lone message's is under the zero id.
type places map[jsonrpc.ID]*gate.Place

type placesKey struct{}

// inOrder gives a session's requests their places as they arrive. Requests
// without a session come from any number of chats, and so have no order.
func (c *callers) inOrder(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ids, err := idsToPlace(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		taken := c.takePlaces(callerKey{identityOf(r).ID, r.Header.Get("Mcp-Session-Id")}, ids)
		defer func() {
			for _, place := range taken {
				place.Abandon()
			}
		}()
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), placesKey{}, taken)))
	})
}

func (c *callers) takePlaces(key callerKey, ids []jsonrpc.ID) places {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.all[key]
	if found == nil || key.session == "" {
		return nil
	}
	taken := places{}
	for _, id := range ids {
		if taken[id] == nil {
			taken[id] = found.client.NextPlace()
		}
	}
	return taken
}

// idsToPlace reads ahead in a request only if it may be a batch.
func idsToPlace(r *http.Request) (ids []jsonrpc.ID, err error) {
	var members []json.RawMessage
	if r.Header.Get("Mcp-Protocol-Version") < noBatches {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxMessageBytes)) // the SDK meets the same failure, or the excess
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		members, err = splitBatch(body)
	}
	if members == nil {
		return []jsonrpc.ID{{}}, err
	}
	for _, member := range members {
		message, _ := jsonrpc.DecodeMessage(member) // the SDK refuses a bad one
		if request, ok := message.(*jsonrpc.Request); ok && isToolCall(request) {
			ids = append(ids, request.ID)
		}
	}
	return ids, nil
}

func isToolCall(request *jsonrpc.Request) bool {
	return request.IsCall() && request.Method == "tools/call"
}

// placeOf returns the place that a request was given when it was read, or nil.
func placeOf(request sdk.Request) *gate.Place {
	extra := request.GetExtra()
	if extra == nil {
		return nil
	}
	if place, ok := extra.TokenInfo.Extra[placeKey].(*gate.Place); ok {
		return place
	}
	r, _ := extra.TokenInfo.Extra[visitKey].(*http.Request)
	taken, _ := r.Context().Value(placesKey{}).(places)
	if call, ok := request.(*sdk.CallToolRequest); ok && taken[call.ID] != nil {
		return taken[call.ID]
	}
	return taken[jsonrpc.ID{}]
}
