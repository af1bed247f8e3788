// Package transport serves tools over the Model Context Protocol.
package transport

import (
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/duckgate/duckgate/internal/tools"
)

// progressInterval is how often a long call tells the client that it is alive.
const progressInterval = time.Second

// Info is what a server says about itself.
type Info struct {
	Version      string
	Instructions string
}

func newServer(info Info, client *tools.Client) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "duckgate", Version: info.Version}, &mcp.ServerOptions{
		Instructions: info.Instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	// A raw handler, since the SDK's typed ones send each result twice and
	// round large integers.
	handler := func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		defer reportProgress(ctx, request)()
		outcome := client.Call(ctx, request.Params.Name, request.Params.Arguments)
		content := []mcp.Content{&mcp.TextContent{Text: outcome.Text}}
		if outcome.PNG != nil {
			content = append(content, &mcp.ImageContent{Data: outcome.PNG, MIMEType: "image/png"})
		}
		return &mcp.CallToolResult{Content: content, IsError: outcome.Failure != nil}, nil
	}
	for _, tool := range client.Tools {
		annotations := &mcp.ToolAnnotations{ReadOnlyHint: !tool.Writes, DestructiveHint: &tool.Writes, OpenWorldHint: &tool.OpenWorld}
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema(), Annotations: annotations}, handler)
	}
	return server
}

// reportProgress notifies a client that asked for it until stop is called.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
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
				Message: fmt.Sprintf("Running for %v", time.Duration(ticks)*progressInterval),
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
