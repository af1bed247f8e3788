package source

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

const s3Scheme = "s3://"

// IsS3 reports whether a name is meant for S3.
func IsS3(name string) bool { return strings.HasPrefix(name, s3Scheme) }

// S3 is the address of a DuckDB file, a data file, or a prefix of data files.
type S3 struct {
	Bucket string
	// Key is empty or ends with a slash if it is a prefix.
	Key string
}

// ParseS3 tells the kind of a source from its name alone, so that the engine can
// start before S3 answers. Its errors leave out the URL, which may hold a secret.
func ParseS3(url string) (S3, error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, s3Scheme), "/")
	const bucketLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	if strings.Trim(bucket, ".") == "" || strings.Trim(bucket, bucketLetters) != "" || hasOptions(key) {
		return S3{}, engine.Errorf(engine.ValueError, "An S3 URL is s3://bucket/key, with no credentials or options in it; those come from the AWS_ variables.")
	}
	if slices.ContainsFunc(strings.Split(key, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return S3{}, engine.Errorf(engine.ValueError, `An S3 URL cannot have "." or ".." as a part.`)
	}
	l := S3{Bucket: bucket, Key: key}
	if !l.IsPrefix() && path.Ext(key) == "" {
		l.Key += "/"
	}
	if _, ok := LocalName(path.Base(key)); !ok && !l.IsPrefix() && !l.IsDatabase() {
		return S3{}, engine.Errorf(engine.ValueError, "The S3 object's name cannot be the name of a file on this system.")
	}
	return l, nil
}

// hasOptions finds DuckDB's parameters and those of a signed URL, which hold credentials.
func hasOptions(key string) bool {
	_, query, _ := strings.Cut(strings.ToLower(key), "?")
	return slices.ContainsFunc([]string{"s3_", "x-amz-", "signature="}, func(mark string) bool { return strings.Contains(query, mark) })
}

func (l S3) String() string { return s3Scheme + l.Bucket + "/" + l.Key }

// IsPrefix reports whether the location is a folder of data files.
func (l S3) IsPrefix() bool { return l.Key == "" || strings.HasSuffix(l.Key, "/") }

// IsDatabase reports whether the location is a DuckDB file.
func (l S3) IsDatabase() bool { return !l.IsPrefix() && !datafile.IsDataSource(path.Base(l.Key)) }

// The longest name and path that common file systems take, the latter less room for the mirror's own.
const (
	maxNameBytes = 255
	maxPathBytes = 800
)

// LocalName turns the end of a key into a path that stays inside whatever folder it is joined to.
func LocalName(relative string) (string, bool) {
	name, err := filepath.Localize(relative)
	tooLong := slices.ContainsFunc(strings.Split(relative, "/"), func(part string) bool { return len(part) > maxNameBytes })
	return name, err == nil && name != "." && !tooLong && len(name) <= maxPathBytes
}
