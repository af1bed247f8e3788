// Package cli is the command line, and the one place where the other packages
// are wired together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/worker"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported is a failure that has already been printed.
var errReported = errors.New("reported")

// Main runs the program and returns its exit code.
func Main() int {
	// With a heap this small, Go would collect every few calls. Untouched, the ballast takes no memory.
	ballast := make([]byte, 8<<20)
	defer runtime.KeepAlive(ballast)
	worker.MainIfWorker()
	// A client that goes away must end the server by an error, so that it tidies up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := newRoot().Run(ctx, os.Args)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "duckgate:", err)
	if hint := engine.AsError(err).Hint; hint != "" {
		fmt.Fprintln(os.Stderr, hint)
	}
	return exitUsage
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "0.0.0-dev"
}

func newRoot() *cli.Command {
	settings := newSettingFlags()
	root := &cli.Command{
		Name:      "duckgate",
		Usage:     "an MCP server for DuckDB that is safe with no flags",
		UsageText: "duckgate [flags] [SOURCE...]",
		Description: "Serves MCP on standard input and output. A SOURCE is a DuckDB file or :memory:.\n\n" +
			"  claude mcp add duckgate -- duckgate /data/shop.duckdb\n" +
			"  duckgate call --demo list_tables",
		Version:         version() + " (DuckDB " + capi.Version + ")",
		Flags:           settings.flags(),
		HideHelpCommand: true,
		Action: func(ctx context.Context, cmd *cli.Command) error {
			config, err := settings.load(cmd.Args().Slice())
			if err != nil {
				return err
			}
			return serve(ctx, config)
		},
		Commands: []*cli.Command{callCommand(settings)},
		// Main reports errors; the library would exit by itself.
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	for _, command := range append(root.Commands, root) {
		// The default prints help to standard output, which belongs to the protocol.
		command.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w (see %s --help)", err, cmd.FullName())
		}
	}
	return root
}
