package dbfile

import (
	"os"

	"github.com/duckgate/duckgate/internal/source"
)

// A database file starts with three blocks: one that marks the format, and two
// that take turns to record a checkpoint, each with a checksum and a counter.
const (
	headerBlock  = 4096
	headerPrefix = 64
)

// fingerprint tells whether anything has been committed to a database. A commit
// either grows a log or moves a checkpoint counter, so coarse file times cannot
// hide one.
type fingerprint struct {
	files   []os.FileInfo // as DatabaseFiles lists them; nil where absent
	headers [2][headerPrefix]byte
}

// takeFingerprint must be called with the file locked.
func takeFingerprint(file *os.File, path string) fingerprint {
	var f fingerprint
	for _, name := range source.DatabaseFiles(path) {
		info, _ := os.Stat(name)
		f.files = append(f.files, info)
	}
	for i := range f.headers {
		// A short read leaves zeros, which no real header equals.
		_, _ = file.ReadAt(f.headers[i][:], int64(i+1)*headerBlock)
	}
	return f
}

func (f fingerprint) equal(other fingerprint) bool {
	for i, a := range f.files {
		b := other.files[i]
		if (a == nil) != (b == nil) {
			return false
		}
		if a != nil && (!os.SameFile(a, b) || a.Size() != b.Size() || !a.ModTime().Equal(b.ModTime())) {
			return false
		}
	}
	return f.headers == other.headers
}
