package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/cli/check"
	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/demo"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
	"github.com/duckgate/duckgate/internal/tools"
)

func checkCommand(settings *settingFlags) *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "see what a model could read, write and use up",
		UsageText: "duckgate check [flags] [SOURCE...]",
		Description: "Starts the set-up and tries a question, a write, a stray read, a file write, an unbounded\n" +
			"SELECT and an endless query. Your data is not changed. Exits with 1 if a guard does not hold.\n\n" +
			"  duckgate check shop.duckdb\n" +
			"  duckgate check --json --config team.yaml",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "Print the report as JSON."}},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			c, err := settings.load(cmd.Args().Slice())
			if err != nil {
				return err
			}
			report, err := runCheck(ctx, c)
			if err != nil {
				return err
			}
			if cmd.Bool("json") {
				err = json.NewEncoder(os.Stdout).Encode(report)
			} else {
				_, err = fmt.Print(forTerminal(report.String()))
			}
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	}
}

func runCheck(ctx context.Context, c *config.Config) (*check.Report, error) {
	r, err := rehearse(ctx, c)
	if err != nil {
		return nil, err
	}
	defer r.close()
	report := &check.Report{
		Sources:     sourceNames(c),
		AllowedDirs: append([]string{}, slices.Concat(c.AllowDirs, c.AllowURLs)...), ExportDir: c.ExportDir,
		QueryTimeoutSeconds: -1, MaxRows: c.MaxRows, MaxChars: c.MaxChars, MaxTempBytes: c.MaxTempSize,
		Walls: walls(c), Tools: tools.Names(r.tools), Notes: append(warnings(c), r.notes...), CanWrite: r.canWrite(r.tools),
	}
	if c.QueryTimeout > 0 {
		report.QueryTimeoutSeconds = c.QueryTimeout.Seconds()
	}
	if c.HTTP.On {
		if report.Callers, err = r.callers(); err != nil {
			return nil, err
		}
		report.CanWrite = slices.ContainsFunc(report.Callers, func(c check.Caller) bool { return c.CanWrite })
	}
	r.runProbes(ctx, report)
	return report, ctx.Err()
}

func sourceNames(c *config.Config) (names []string) {
	for _, name := range c.Sources {
		names = append(names, source.Shown(name))
	}
	if c.Demo {
		return append(names, demo.Name)
	} else if names == nil {
		return []string{source.Memory}
	}
	return names
}

// canWrite says whether some of these tools are meant to change a source.
func (a *app) canWrite(served []tools.Tool) bool {
	return a.config.ReadWrite && slices.ContainsFunc(served, func(t tools.Tool) bool {
		return t.Writes && !t.OpenWorld && (t.Name != "export" || !a.servesBuiltin(t.Name))
	})
}

// callers lists the ways into an HTTP server, and fails where its start would. It opens no port.
func (a *app) callers() ([]check.Caller, error) {
	h := a.config.HTTP
	if _, err := loadTLS(h); err != nil {
		return nil, err
	}
	if _, err := a.authenticator(&url.URL{}); err != nil {
		return nil, err
	}
	var callers []check.Caller
	add := func(name string, allowed []string, mayWrite bool) {
		served := tools.Restrict(a.tools, a.toolOptions, allowed, mayWrite)
		callers = append(callers, check.Caller{Name: name, CanWrite: mayWrite && a.canWrite(served), Tools: tools.Names(served)})
	}
	for _, token := range h.Tokens {
		add("token "+token.Name, token.Tools, token.Write)
	}
	if h.OAuthIssuer != "" {
		add("tokens of "+h.OAuthIssuer, nil, true)
	}
	if h.NoAuth {
		add("anyone who can reach "+h.Host, nil, true)
	} else if h.AuthToken != "" || callers == nil {
		add("token "+config.DefaultTokenName, nil, true)
	}
	return callers, nil
}

func walls(c *config.Config) []string {
	if slices.ContainsFunc(c.Sources, source.IsRemote) {
		return []string{"statement check", "the remote account's own rights"}
	}
	walls := []string{"statement check", "locked engine", "worker process"}
	switch support := sandbox.Supported(); {
	case c.Sandbox == sandbox.Off || !support.Files:
		return walls
	case support.Network && len(c.AllowURLs) == 0:
		return append(walls, "Landlock on files and TCP")
	}
	return append(walls, "Landlock on files")
}

// warnings name what the settings allow beyond the reach of the probes.
func warnings(c *config.Config) []string {
	notes := []string{}
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(c.Sandbox == sandbox.Off || !sandbox.Supported().Files, "The operating system does not confine the engine here.")
	add(len(c.Sources) == 0 && !c.Demo && c.InitSQL == "", "The empty :memory: database takes writes, which end with the server.")
	add(c.AllowSwitch, "A model can switch to any DuckDB file that this user can open (--allow-switch-databases).")
	add(c.AllowAttach, "SQL can attach DuckDB files in the allowed folders (--allow-attach).")
	add(c.AllowSet, "SQL can change settings that neither widen access nor lift a limit (--allow-set).")
	add(len(c.AllowURLs) > 0, "The engine can use the network (--allow-dir s3://…).")
	add(len(c.Extensions) > 0, "What the extensions can do was not tried.")
	return notes
}
