package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"golang.org/x/term"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/mcp"
	"github.com/duckgate/duckgate/internal/server"
	"github.com/duckgate/duckgate/internal/sys/pipes"
	"github.com/duckgate/duckgate/internal/sys/scratch"
)

const connectHelp = `duckgate is waiting for an MCP client on standard input. Ctrl-C ends it.
A client starts it by itself; for Claude Code:

  duckgate install claude-code data.duckdb

To try a tool from here:

  duckgate call --demo list_tables
`

func serve(ctx context.Context, c *config.Config) error {
	if c.HTTP.On {
		if err := server.EnsureToken(&c.HTTP); err != nil {
			return err
		}
	}
	s, err := server.Start(ctx, c)
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if err := s.Backend.Ready(ctx); err != nil && ctx.Err() == nil {
			slog.Error(err.Error())
		}
		scratch.Sweep()
	}()
	info := mcp.Info{Version: version(), Instructions: c.Instructions}
	if c.HTTP.On {
		return s.ListenAndServe(ctx, info)
	}
	go cancelWhenOrphaned(ctx, cancel)
	if isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, connectHelp)
	}
	stdin, restore := pipes.Stdin()
	defer restore()
	return mcp.ServeStdio(ctx, info, s.OnlyClient("stdio"), stdin, os.Stdout)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
