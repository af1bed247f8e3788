package e2e

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/config"
)

func TestHelpFitsAScreen(t *testing.T) {
	t.Parallel()
	for args, example := range map[string]string{
		"": "duckgate install claude-code", "shop.duckdb": "duckgate check", "call": "--image", "check": "--json",
		"install": "--scope", "install cursor": "--print", "completion": "completion zsh",
	} {
		result := run(t, append(strings.Fields(args), "--help")...)
		result.wantCode(t, 0)
		wantContains(t, result.stdout, example)
		for i, line := range strings.Split(result.stdout, "\n") {
			if i > 40 || utf8.RuneCountInString(line) > 100 {
				t.Errorf("%s --help: line %d does not fit: %s", args, i+1, line)
			}
		}
	}
}

func TestHelpListsEverySetting(t *testing.T) {
	t.Parallel()
	listed := run(t, "--help-settings").stdout
	for _, setting := range config.Settings {
		wantContains(t, listed, "\n  --"+setting.Name+" ")
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "pwsh"} {
		wantContains(t, run(t, "completion", shell).stdout, "--generate-shell-completion")
	}
	for typed, offers := range map[string]string{"": "install", "--max-r": "--max-rows", "install": "codex", "check --read-w": "--read-write"} {
		wantContains(t, run(t, append(strings.Fields(typed), "--generate-shell-completion")...).stdout, offers)
	}
}
