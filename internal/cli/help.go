package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/config"
)

const (
	helpWidth  = 100
	flagColumn = 24
)

// commonSettings are those that --help has room for.
var commonSettings = []string{"db-path", "demo", "config", "read-write", "allow-dir", "export-dir", "max-rows", "query-timeout", "transport"}

// useOwnHelp replaces the library's help, which lists every setting under every command.
func useOwnHelp() {
	cli.HelpPrinter = func(out io.Writer, _ string, data any) {
		if cmd, ok := data.(*cli.Command); ok {
			_, _ = io.WriteString(out, help(cmd))
		}
	}
	// The library takes an argument beside --help, such as a source, for a command's name.
	cli.ShowCommandHelp = func(_ context.Context, cmd *cli.Command, name string) error {
		cli.HelpPrinter(cmd.Root().Writer, "", cmp.Or(cmd.Command(name), cmd))
		return nil
	}
}

func help(cmd *cli.Command) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n\nUsage: %s\n\n%s\n", cmd.FullName(), cmd.Usage, cmp.Or(cmd.UsageText, cmd.FullName()), cmd.Description)
	if commands := cmd.VisibleCommands(); len(commands) > 0 {
		out.WriteString("\nCommands:\n")
		for _, command := range commands {
			out.WriteString(helpRow(command.Name, command.Usage))
		}
	}
	if cmd.Root() != cmd && cmd.Lineage()[len(cmd.Lineage())-2].Name == "completion" {
		return out.String()
	}
	out.WriteString("\nFlags:\n")
	for _, flag := range cmd.Flags {
		switch flag := flag.(type) {
		case *cli.StringFlag: // the usage marks its placeholder with backquotes
			out.WriteString(helpRow("--"+flag.Name+" "+strings.Split(flag.Usage, "`")[1], strings.ReplaceAll(flag.Usage, "`", "")))
		case *cli.BoolFlag:
			if flag.Name != "help" && cmd.Root() != cmd {
				out.WriteString(helpRow("--"+flag.Name, flag.Usage))
			}
		}
	}
	for _, setting := range config.Settings {
		if slices.Contains(commonSettings, setting.Name) {
			setting.Help, _, _ = strings.Cut(strings.TrimSuffix(setting.Help, "."), ". ")
			setting.Help += "."
			out.WriteString(settingRow(setting))
		}
	}
	out.WriteString("\nduckgate --help-settings lists every setting, and duckgate --version the version.\n")
	return out.String()
}

func allSettings() string {
	var out strings.Builder
	out.WriteString("Each flag is also a variable (DUCKGATE_MAX_ROWS) and a key of the --config file (max_rows).\n\n")
	for _, setting := range config.Settings {
		out.WriteString(settingRow(setting))
	}
	return out.String()
}

func settingRow(setting config.Setting) string {
	usage := setting.Help
	if fallback := cmp.Or(setting.DefaultText, setting.Default); fallback != "" {
		usage += " Default: " + fallback + "."
	}
	return helpRow("--"+setting.Name+" "+setting.Placeholder, usage)
}

// helpRow puts a text beside a name, wrapped to the width of a screen.
func helpRow(name, text string) string {
	var out strings.Builder
	line := fmt.Sprintf("  %-*s", flagColumn-3, name+" ")
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > helpWidth {
			out.WriteString(line + "\n")
			line = strings.Repeat(" ", flagColumn-1)
		}
		line += " " + word
	}
	return out.String() + line + "\n"
}
