// Package cli is the command line: it reads flags and prints. Package server does the wiring.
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

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/server"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/local"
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
	local.MainIfWorker(duckdb.AllWalls)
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

// release is set by the linker in a packaged build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "0.0.0-dev"
}

func newRoot() *cli.Command {
	useOwnHelp()
	settings := settingFlags{}
	root := &cli.Command{
		Name:      "duckgate",
		Usage:     "an MCP server for DuckDB that is safe with no flags",
		UsageText: "duckgate [flags] [SOURCE...]",
		Description: "Serves MCP on standard input and output. A SOURCE is a DuckDB file, a data file, a folder of them,\n" +
			":memory:, s3://…, md:… or trino://…. With no flags, SQL can read the sources and nothing else.\n\n" +
			"  duckgate call --demo list_tables\n" +
			"  duckgate check shop.duckdb\n" +
			"  duckgate install claude-code shop.duckdb sales.csv",
		Version:               version() + " (DuckDB " + capi.Version + ")",
		Flags:                 append(settings.flags(), &cli.BoolFlag{Name: "help-settings", Usage: "List every setting.", Local: true}),
		HideHelpCommand:       true,
		EnableShellCompletion: true,
		ConfigureShellCompletionCommand: func(cmd *cli.Command) {
			cmd.Hidden, cmd.Usage, cmd.UsageText = false, "print a shell's completion script", "duckgate completion SHELL"
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Bool("help-settings") {
				_, err := fmt.Print(allSettings())
				return err
			}
			config, err := settings.load(cmd.Args().Slice())
			if err != nil {
				return err
			}
			return serve(ctx, config)
		},
		Commands: []*cli.Command{installCommand(settings), checkCommand(settings), callCommand(settings)},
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

// settingFlags collects the settings given on the command line.
type settingFlags config.Layer

func (s settingFlags) flags() []cli.Flag {
	var flags []cli.Flag
	for _, setting := range config.Settings {
		flags = append(flags, &cli.GenericFlag{Name: setting.Name, Aliases: setting.Aliases, Usage: setting.Help, Value: &flagValue{setting, s}})
	}
	return flags
}

// load completes the flags with the bare sources, the environment and the defaults.
func (s settingFlags) load(sources []string) (*config.Config, error) {
	for _, text := range sources {
		s["db-path"] = append(s["db-path"], config.Value{Text: text, Origin: "source"})
	}
	c, err := config.Load(config.Layer(s), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		fmt.Fprintln(os.Stderr, "duckgate:", warning)
	}
	return c, server.CheckPrivacy(c)
}

// flagValue records a flag's text, which package config then judges.
type flagValue struct {
	setting config.Setting
	layer   settingFlags
}

func (v *flagValue) Set(text string) error {
	name := v.setting.Name
	v.layer[name] = append(v.layer[name], config.Value{Text: text, Origin: "--" + name})
	return nil
}

func (v *flagValue) String() string   { return "" }
func (v *flagValue) Get() any         { return v }
func (v *flagValue) IsBoolFlag() bool { return v.setting.Kind == config.Switch }
