package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/cli/check"
)

func checkCommand(settings settingFlags) *cli.Command {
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
			report, err := check.Run(ctx, c)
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
