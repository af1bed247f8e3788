// Package transport serves tools over the Model Context Protocol.
package transport

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/progress"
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
type findClient func(context.Context, mcp.Request) (_ context.Context, _ *tools.Client, done func(), _ error)

// newServer answers for the tools itself: the SDK's registry has one list for
// all callers, and its typed handlers send each result twice and round large integers.
func newServer(info Info, find findClient) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "duckgate", Version: info.Version}, &mcp.ServerOptions{
		// The SDK answers prompts/list, with none, and a server must declare what it answers.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = private },
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != "tools/call" && method != "tools/list" && method != "initialize" && method != "server/discover" {
				return next(ctx, method, request)
			}
			ctx, client, done, err := find(ctx, request)
			if err != nil {
				return nil, err
			}
			defer done()
			switch request := request.(type) {
			case *mcp.CallToolRequest:
				return callTool(ctx, client, request)
			case *mcp.ListToolsRequest:
				return listTools(client), nil
			}
			greeting, err := next(ctx, method, request)
			if err != nil {
				return nil, err
			}
			switch greeting := greeting.(type) {
			case *mcp.InitializeResult:
				greeting.Instructions = tools.Instructions(client.Tools, info.Instructions)
			case *mcp.DiscoverResult:
				greeting.Instructions = tools.Instructions(client.Tools, info.Instructions)
			}
			return greeting, nil
		}
	})
	return server
}

// private keeps a proxy from showing one token's tools to another.
var private = mcp.Cacheable{CacheScope: "private"}

func listTools(client *tools.Client) *mcp.ListToolsResult {
	list := &mcp.ListToolsResult{Cacheable: private, Tools: make([]*mcp.Tool, len(client.Tools))}
	for i, tool := range client.Tools {
		annotations := &mcp.ToolAnnotations{ReadOnlyHint: !tool.Writes, DestructiveHint: &tool.Writes, OpenWorldHint: &tool.OpenWorld}
		list.Tools[i] = &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema(), Annotations: annotations}
	}
	return list
}

func callTool(ctx context.Context, client *tools.Client, request *mcp.CallToolRequest) (mcp.Result, error) {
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
	if request.Params.Meta[mcp.MetaKeyProtocolVersion] != nil {
		result.ResultType = "complete"
	}
	return result, nil
}

// toolResult stands in for the SDK's, whose nested marshalers scan a reply three times.
type toolResult struct {
	mcp.ResultBase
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
func reportProgress(ctx context.Context, request *mcp.CallToolRequest, status *progress.Status) (stop func()) {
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
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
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
