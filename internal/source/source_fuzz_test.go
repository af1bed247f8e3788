package source_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/source"
)

// FuzzLocate only parses. A located source keeps its kind, and locating it again changes nothing.
func FuzzLocate(f *testing.F) {
	for _, seed := range []string{
		"", ":memory:", "~", "~/a b.duckdb", "../a/./b.csv", "s3://bucket", "s3://b/a.csv.gz", "s3://b/v1.2/", "s3://b/../a", "s3://b//a",
		"md:", "motherduck:db?attach_mode=single", "trino://me@localhost:8080/tpch/tiny?tls=false", "trino://me@[::1]/c",
		"dev=prod.duckdb", "a=b=c", "a=:memory:", "a=s3://b/c", "a/y=1",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, name string) {
		located, err := source.Locate(name, dir)
		if err != nil {
			return
		}
		if again, err := source.Locate(located, filepath.Join(dir, "other")); err != nil || again != located {
			t.Fatalf("%q became %q, and then %q (%v)", name, located, again, err)
		}
		if chosen, address := source.Split(located); chosen != "" {
			name, located = strings.TrimPrefix(name, chosen+"="), address
		}
		isLocal := !source.IsS3(name) && !source.IsRemote(name) && name != source.Memory
		if filepath.IsAbs(located) != isLocal || source.IsS3(located) != source.IsS3(name) || (source.IsS3(name) && strings.Contains(located, "/../")) {
			t.Fatalf("%q became %q", name, located)
		}
	})
}

// FuzzCredentials puts a credential where people write one, amid any text.
func FuzzCredentials(f *testing.F) {
	forms := []string{
		"md:<?motherduck_token=…>", "motherduck:db?<&token=…>", "md:<motherduck_token=…>", "trino://me:…>@localhost/<", "trino://me:<…@localhost/c>",
		"trino://me@localhost/<?password=…>", "s3://key:…>@bucket/<", "s3://key:<…@bucket/a>", "s3://bucket/<?s3_secret_access_key=…>",
		"s3://bucket/a.csv?<&X-Amz-Signature=…>", "s3://bucket/a.csv?<&s3_session_token=…>",
		"postgres://me:…>@localhost/<", "MD:<?motherduck_token=…>", " md:<?motherduck_token=…>",
		"a=md:<?motherduck_token=…>", "a b=md:<?token=…>", "a=b=md:<?motherduck_token=…>", "a=trino://me:…>@localhost/<", "a=s3://key:…>@bucket/<",
	}
	for form := range forms {
		f.Add(uint(form), "", "")
		f.Add(uint(form), "a/b", "%zz#")
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, form uint, before, after string) {
		const credential = "MadeUpCredential"
		name := strings.NewReplacer("<", before, ">", after, "…", credential).Replace(forms[form%uint(len(forms))])
		if strings.Contains(before+after, credential) || strings.Contains(before+after, "@") {
			return // an @ would end the user's part, and leave the credential as a name
		}
		located, err := source.Locate(name, dir)
		shown := source.Shown(located)
		if err != nil {
			shown = err.Error()
		}
		if strings.Contains(shown, credential) {
			t.Fatalf("%q shows as %q", name, shown)
		}
	})
}
