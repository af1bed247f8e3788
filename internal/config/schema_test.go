package config

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
)

func TestSchemaJudgesTheDocumentedExample(t *testing.T) {
	page, readErr := os.ReadFile("../../docs/config.md")
	text, err := JSONSchema()
	var parsed jsonschema.Schema
	if err = errors.Join(readErr, err, json.Unmarshal(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	for config, valid := range map[string]bool{
		example:                   true,
		example + "max_rows: 5":   true,
		example + "max_row: 5":    false,
		example + "max_rows: few": false,
		strings.Replace(example, "type: date", "type: day", 1): false,
	} {
		var value map[string]any
		if err := yaml.Unmarshal([]byte(config), &value); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(value); (err == nil) != valid {
			t.Errorf("want valid to be %t, got %v for:\n%s", valid, err, config)
		}
	}
}
