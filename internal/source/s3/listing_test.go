package s3

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/testkit/property"
)

func TestAnyKeysCanBeLaidOutInsideTheMirror(t *testing.T) {
	part := rapid.SampledFrom([]string{"a", "b.csv", "..", ".", "", ".c.csv", `..\d.csv`, "é *?.csv", "\x00.csv", strings.Repeat("x", 256) + ".csv"})
	property.Check(t, func(r *rapid.T) {
		root := filepath.Join(t.TempDir(), "mirror")
		objects := []object{{key: "p/plain.csv", size: 1}}
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(part, 1, 4), 0, 12).Draw(r, "keys") {
			objects = append(objects, object{key: "p/" + strings.Join(parts, "/"), size: 1})
		}
		found := layOut(source.S3{Bucket: "bucket", Key: "p/"}, root, objects, Options{})
		if found.objects[filepath.Join(root, "plain.csv")] != objects[0] {
			r.Fatal("a plain key is missing")
		}
		for path, o := range found.objects {
			relative := filepath.ToSlash(strings.TrimPrefix(path, root))
			if !paths.In(root, path) || strings.Contains(relative, "/.") || "p"+relative != o.key {
				r.Fatalf("%q is at %q", o.key, path)
			}
			if err := placeEmpty(&entry{path: path}); err != nil {
				r.Fatal(err)
			}
		}
	})
}
