package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/cli/check"
	"github.com/duckgate/duckgate/internal/cli/install"
	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/source"
)

func installCommand(settings settingFlags) *cli.Command {
	return &cli.Command{
		Name:      "install",
		Usage:     "register this set-up with a client",
		UsageText: "duckgate install CLIENT [flags] [SOURCE...]",
		Description: "CLIENT is one of " + strings.Join(install.Names(), ", ") + ".\n" +
			"The entry has absolute paths and no secret. The rest of the client's file stays as it is.\n\n" +
			"  duckgate install claude-code shop.duckdb\n" +
			"  duckgate install cursor --scope project --read-write notes.duckdb\n" +
			"  duckgate install codex --print ~/exports",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "scope", Value: "user", Usage: "Whose file: `SCOPE` is user (the default), or project for this folder."},
			&cli.StringFlag{Name: "name", Value: "duckgate", Usage: "The entry's `NAME`, to have several. Default: duckgate."},
			&cli.BoolFlag{Name: "print", Usage: "Show a config file with just this entry, and write nothing."},
		},
		ShellComplete: func(ctx context.Context, cmd *cli.Command) {
			if !cmd.Args().Present() {
				fmt.Println(strings.Join(install.Names(), "\n"))
			}
			cli.DefaultCompleteWithFlags(ctx, cmd)
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			client, err := install.Find(cmd.Args().First())
			if err != nil {
				return err
			}
			path, err := client.File(cmd.String("scope"))
			if err != nil {
				return err
			}
			entry, err := newEntry(ctx, settings, cmd, client)
			if err != nil {
				return err
			}
			text, _, err := client.Render("", entry)
			if err != nil {
				return err
			}
			if cmd.Bool("print") {
				fmt.Fprintln(os.Stderr, "This belongs in", path)
				_, err = fmt.Print(text)
				return err
			}
			if former := client.Former(cmd.String("scope"), entry.Name); former != nil {
				if err := writeEntry(former, cmd.String("scope"), entry); err != nil {
					return err
				}
			}
			if err := writeEntry(client, cmd.String("scope"), entry); err != nil {
				return err
			}
			_, err = fmt.Printf("  %s\n%s\n", printable(strings.Join(append([]string{entry.Command}, entry.Args...), " ")), client.Next)
			return err
		},
	}
}

func writeEntry(client *install.Client, scope string, entry install.Entry) error {
	path, err := client.File(scope)
	if err != nil {
		return err
	}
	changed, removed, err := client.Write(path, entry)
	if err != nil {
		return err
	}
	if len(removed) > 0 { // names only, as a value can hold a credential
		fmt.Printf("Removed %s from the entry, so that it has only the settings given here.\n", strings.Join(removed, ", "))
	}
	done := "is already in"
	if changed {
		done = "is now in"
	}
	_, err = fmt.Printf("%q %s %s\n", entry.Name, done, path)
	return err
}

// newEntry validates the set-up, and tells on stderr what the entry leaves out.
func newEntry(ctx context.Context, settings settingFlags, cmd *cli.Command, client *install.Client) (entry install.Entry, err error) {
	entry.Name, entry.Stale = cmd.String("name"), config.IsSettingVariable
	if entry.Command, err = install.Program(); err != nil {
		return entry, err
	}
	c, err := settings.load(cmd.Args().Tail())
	if err != nil {
		return entry, err
	}
	if c.HTTP.On {
		return entry, errors.New("install makes an entry that the client starts on stdio; add --transport stdio, or give the client the HTTP server's address by hand")
	}
	args, withheld, err := c.AsArguments(config.Layer(settings), os.LookupEnv)
	if err != nil {
		return entry, err
	}
	entry.Args = args
	for _, credential := range withheld {
		if settings[credential.Setting] != nil || c.AllowSwitch || slices.ContainsFunc(c.Sources, source.IsRemote) {
			entry.Variables = append(entry.Variables, credential.Variable)
		}
	}
	usesS3 := c.AllowSwitch || slices.ContainsFunc(c.Sources, source.InS3)
	if usesS3 || len(c.Extensions) > 0 || slices.ContainsFunc(c.Sources, source.IsRemote) {
		entry.KeepNetworkVariables(client, os.Environ(), usesS3)
	}
	if err := check.Validate(ctx, c); err != nil {
		return entry, err
	}
	if names := strings.Join(entry.Variables, ", "); names != "" && client.PassesVariables() {
		fmt.Fprintf(os.Stderr, "No secret is written. Start %s with these variables set: %s.\n", client.Name, names)
	} else if names != "" {
		fmt.Fprintf(os.Stderr, "No secret is written, and %s passes on no variables (%s). Use a private --config file, or an AWS profile.\n", client.Name, names)
	}
	return entry, nil
}
