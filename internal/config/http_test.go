package config_test

import (
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/config"
)

func TestOAuthNeedsAnAddressThatClientsCanName(t *testing.T) {
	flags := config.Layer{"transport": {{Text: "http"}}, "host": {{Text: "0.0.0.0"}}, "oauth-issuer": {{Text: "https://login.example.com"}}}
	noVariables := func(string) (string, bool) { return "", false }
	if _, err := config.Load(flags, noVariables); err == nil || !strings.Contains(err.Error(), "--public-url") {
		t.Errorf("got %v", err)
	}
	flags["public-url"] = []config.Value{{Text: "https://data.example.com"}}
	if _, err := config.Load(flags, noVariables); err != nil {
		t.Error(err)
	}
}
