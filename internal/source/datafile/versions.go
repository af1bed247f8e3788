package datafile

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// ErrChanged says that a table's files are no longer those that were listed.
var ErrChanged = errors.New("it changed while it was being read")

// Versions holds the version that each of some paths had.
type Versions map[string]fileversion.Version

// Outdated returns a path that has another version now, or "".
func (v Versions) Outdated() string {
	return findAny(slices.AppendSeq(make([]string, 0, len(v)), maps.Keys(v)), func(path string) bool {
		before, now := v[path], fileversion.Of(path)
		if before.Changed == 0 { // see Scanner.versionOf
			now = now.Content()
		}
		return now != before
	})
}

// Listing is the files as a call found them when it began.
type Listing struct {
	Files Versions
	Began time.Time
}

// Admits reports whether a version of a file is the one that the call began with.
// A file that no call has read is not watched, so it may have been rewritten since it was listed.
func (l Listing) Admits(path string, version fileversion.Version) bool {
	listed := l.Files[path]
	return version == listed || (version.SameFile(listed) && version.Changed < l.Began.UnixNano())
}

func (v Versions) settle() { fileversion.Settle(slices.Collect(maps.Values(v))...) }
