// Package s3 serves objects in S3 from a private local mirror. It runs in the
// server, so the worker needs neither credentials nor the network.
package s3

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

const scheme = "s3://"

// IsURL reports whether a name is meant for S3.
func IsURL(name string) bool { return strings.HasPrefix(name, scheme) }

// Location is a DuckDB file, a data file, or a prefix of data files.
type Location struct {
	Bucket string
	// Key is empty or ends with a slash if it is a prefix.
	Key string
}

// Parse tells the kind of a source from its name alone, so that the engine can
// start before S3 answers. Its errors leave out the URL, which may hold a secret.
func Parse(url string) (Location, error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, scheme), "/")
	const bucketLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	if strings.Trim(bucket, ".") == "" || strings.Trim(bucket, bucketLetters) != "" || hasOptions(key) {
		return Location{}, engine.Errorf(engine.ValueError, "An S3 URL is s3://bucket/key, with no credentials or options in it; those come from the AWS_ variables.")
	}
	if slices.ContainsFunc(strings.Split(key, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return Location{}, engine.Errorf(engine.ValueError, `An S3 URL cannot have "." or ".." as a part.`)
	}
	l := Location{bucket, key}
	if !l.isPrefix() && path.Ext(key) == "" {
		l.Key += "/"
	}
	if _, ok := localName(path.Base(key)); !ok && !l.isPrefix() && !l.IsDatabase() {
		return Location{}, engine.Errorf(engine.ValueError, "The S3 object's name cannot be the name of a file on this system.")
	}
	return l, nil
}

// hasOptions finds DuckDB's parameters and those of a signed URL, which hold credentials.
func hasOptions(key string) bool {
	_, query, _ := strings.Cut(strings.ToLower(key), "?")
	return slices.ContainsFunc([]string{"s3_", "x-amz-", "signature="}, func(mark string) bool { return strings.Contains(query, mark) })
}

func (l Location) String() string { return scheme + l.Bucket + "/" + l.Key }

func (l Location) isPrefix() bool { return l.Key == "" || strings.HasSuffix(l.Key, "/") }

// IsDatabase reports whether the location is a DuckDB file.
func (l Location) IsDatabase() bool { return !l.isPrefix() && !datafile.IsDataFile(path.Base(l.Key)) }

// The longest name and path that common file systems take, the latter less room for the mirror's own.
const (
	maxNameBytes = 255
	maxPathBytes = 800
)

// localName turns the end of a key into a path that stays inside whatever folder it is joined to.
func localName(relative string) (string, bool) {
	name, err := filepath.Localize(relative)
	tooLong := slices.ContainsFunc(strings.Split(relative, "/"), func(part string) bool { return len(part) > maxNameBytes })
	return name, err == nil && name != "." && !tooLong && len(name) <= maxPathBytes
}
