package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/tokens"
)

func instructionsOf(t *testing.T, args ...string) (*server, string) {
	t.Helper()
	s := setup{args: args}.launch(t)
	return s, fromJSON[struct{ Instructions string }](t, s.handshake(t).result(t)).Instructions
}

func TestInstructionsAndToolsCostAtMost800Tokens(t *testing.T) {
	t.Parallel()
	for _, source := range []string{newShop(t), ":memory:", tempDir(t)} {
		s, text := instructionsOf(t, source)
		wantContains(t, text, "search_catalog")
		for _, tool := range s.tools(t) {
			text += toJSON(t, object{"name": tool.Name, "description": tool.Description, "inputSchema": tool.InputSchema})
		}
		count, err := tokens.Count(text)
		must(t, err)
		if t.Logf("%d tokens", count); count > 800 {
			t.Errorf("%d tokens, want at most 800: %s", count, text)
		}
	}
}

func TestOperatorsInstructionsAreAdded(t *testing.T) {
	t.Parallel()
	config := writeFile(t, filepath.Join(tempDir(t), "duckgate.yaml"), "instructions: Amounts are in cents.\n")
	_, text := instructionsOf(t, "--config", config)
	wantContains(t, text, "search_catalog", "Amounts are in cents.")
	if _, text = instructionsOf(t, "--config", config, "--builtin-tools", "list_tables"); text != "Amounts are in cents." {
		t.Errorf("the instructions speak of tools that are not served: %s", text)
	}
}

// The tokenizer's vocabularies would add megabytes and slow every start.
func TestTokenizerIsNotLinkedIn(t *testing.T) {
	t.Parallel()
	modules, err := exec.Command("go", "version", "-m", binary).Output()
	must(t, err)
	wantContains(t, string(modules), "levenshtein")
	if strings.Contains(string(modules), "tiktoken") {
		t.Error("the binary links the tokenizer")
	}
}
