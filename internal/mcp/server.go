// Package mcp serves tools over the Model Context Protocol, on stdio and on HTTP.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/progress"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/tools"
)

// progressInterval is how often a long call tells the client that it is alive.
const progressInterval = time.Second

// Info is what a server says about itself.
type Info struct {
	Version string
	// Instructions are the operator's, which follow the advice on a caller's tools.
	Instructions string
}

// findClient returns who sent a request, and the context to serve it in, until done is called.
type findClient func(context.Context, sdk.Request) (_ context.Context, _ *tools.Client, done func(), _ error)

// newServer answers for the tools itself: the SDK's registry has one list for
// all callers, and its typed handlers send each result twice and round large integers.
func newServer(info Info, find findClient) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "duckgate", Version: info.Version}, &sdk.ServerOptions{
		// The SDK answers prompts/list, with none, and a server must declare what it answers.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { *c = private },
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method != "tools/call" {
				placeOf(request).Abandon() // it may never be answered
			}
			if method != "tools/call" && method != "tools/list" && method != "initialize" && method != "server/discover" {
				return next(ctx, method, request)
			}
			ctx, client, done, err := find(ctx, request)
			if err != nil {
				return nil, err
			}
			defer done()
			switch request := request.(type) {
			case *sdk.CallToolRequest:
				return callTool(gate.WithPlace(ctx, placeOf(request)), client, request)
			case *sdk.ListToolsRequest:
				return listTools(client), nil
			}
			greeting, err := next(ctx, method, request)
			if err != nil {
				return nil, err
			}
			switch greeting := greeting.(type) {
			case *sdk.InitializeResult:
				greeting.Instructions = client.Instructions(info.Instructions)
			case *sdk.DiscoverResult:
				greeting.Instructions = client.Instructions(info.Instructions)
			}
			return greeting, nil
		}
	})
	return server
}

// private keeps a proxy from showing one token's tools to another.
var private = sdk.Cacheable{CacheScope: "private"}

func listTools(client *tools.Client) *sdk.ListToolsResult {
	list := &sdk.ListToolsResult{Cacheable: private, Tools: make([]*sdk.Tool, len(client.Tools))}
	for i, tool := range client.Tools {
		annotations := &sdk.ToolAnnotations{ReadOnlyHint: !tool.Writes, DestructiveHint: &tool.Writes, OpenWorldHint: &tool.OpenWorld}
		list.Tools[i] = &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: param.SchemaOf(tool.Params), Annotations: annotations}
	}
	return list
}

func callTool(ctx context.Context, client *tools.Client, request *sdk.CallToolRequest) (sdk.Result, error) {
	ctx, status := progress.Watch(ctx)
	defer reportProgress(ctx, request, status)()
	outcome := client.Call(ctx, request.Params.Name, request.Params.Arguments)
	if _, err := client.Find(request.Params.Name); err != nil { // only now, so that the attempt is on record
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error() + " " + engine.AsError(err).Hint}
	}
	result := &toolResult{Content: []content{{Type: "text", Text: &outcome.Text}}, IsError: outcome.Failure != nil}
	if outcome.PNG != nil {
		result.Content = append(result.Content, content{Type: "image", Data: outcome.PNG, MIMEType: "image/png"})
	}
	if request.Params.Meta[sdk.MetaKeyProtocolVersion] != nil {
		result.ResultType = "complete"
	}
	return result, nil
}

// toolResult stands in for the SDK's, whose nested marshalers scan a reply three times.
type toolResult struct {
	sdk.ResultBase
	Content    []content `json:"content"`
	IsError    bool      `json:"isError,omitempty"`
	ResultType string    `json:"resultType,omitempty"`
}

type content struct {
	Type     string  `json:"type"`
	Text     *string `json:"text,omitempty"`
	Data     []byte  `json:"data,omitempty"`
	MIMEType string  `json:"mimeType,omitempty"`
}

// reportProgress notifies a client that asked for it until stop is called.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest, status *progress.Status) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	finished := make(chan struct{})
	timer := time.AfterFunc(progressInterval, func() {
		defer close(finished)
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for ticks := 1; ctx.Err() == nil; ticks++ {
			// Progress is a courtesy; the call goes on if it cannot be sent.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(ticks),
				Message: cmp.Or(status.Message(), fmt.Sprintf("Running for %v", time.Duration(ticks)*progressInterval)),
			})
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-finished // no notification may follow the reply
		}
	}
}
