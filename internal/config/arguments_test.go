package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A new setting that takes a path or a credential must say so by its placeholder.
func TestPlaceholdersTellWhatSettingsHold(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	const name = "some-value"
	if err := os.Mkdir(name, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, setting := range Settings {
		if setting.Kind == Switch {
			continue
		}
		var c Config
		_ = setting.apply(&c, []Value{{Text: name}}) // what refuses the value is no path
		isPath := strings.Contains(fmt.Sprintf("%+v", c), filepath.Join(filepath.Base(dir), name))
		isSecret := strings.Contains(strings.Join(c.Secrets(), " "), name)
		if isSecret != setting.IsSecret() {
			t.Errorf("--%s: masked in logs is %v, but by its placeholder %v", setting.Name, isSecret, setting.IsSecret())
		}
		if isSecret {
			continue
		}
		if args, err := c.argument(&setting, Value{Text: name}); err != nil || (isPath && !filepath.IsAbs(args[1])) {
			t.Errorf("--%s is written as %q, %v", setting.Name, args, err)
		}
	}
}
