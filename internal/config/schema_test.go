package config

import (
	"maps"
	"slices"
	"testing"

	"github.com/duckgate/duckgate/internal/tools"
)

func TestSchemaHasTheKeysThatAreRead(t *testing.T) {
	r := &reader{}
	for name, c := range map[string]struct {
		read      fields
		described schema
	}{
		"the file":    {r.topFields(&file{}), fileSchema()},
		"a tool":      {r.toolFields(&tools.Named{}), toolSchema()},
		"a parameter": {r.paramFields(&paramEntry{}), paramSchema()},
	} {
		read, described := slices.Sorted(maps.Keys(c.read)), slices.Sorted(maps.Keys(c.described.Properties))
		if !slices.Equal(read, described) {
			t.Errorf("%s has the keys\n%v\nbut schema.go describes\n%v", name, read, described)
		}
	}
}
