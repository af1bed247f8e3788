// Package filehook lets a confined worker borrow from the server the files that it may not open.
package filehook

// Use is what a worker wants with a path.
type Use byte

// The uses. Write covers creating, renaming and removing.
const (
	Read Use = iota
	List
	Write
)
