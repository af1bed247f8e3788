// Package scratch makes a server's folders in the temporary folder, and removes
// those that a killed server left. A folder is in use while a process holds it
// open and locked, which the system ends however that process does.
package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Folder is readable only by the user, and is never swept while its process lives.
type Folder struct {
	// Path is free of links.
	Path string
	held *os.File
}

// prefix differs between machines, which may share a folder and yet not see each other's locks.
func prefix() string {
	host, _ := os.Hostname()
	user := os.Getenv("USERNAME") // where files have no owner's number
	return fmt.Sprintf("duckgate-spill-%08x-", crc32.ChecksumIEEE([]byte(host+" "+user)))
}

// New makes an empty folder.
func New() (*Folder, error) {
	made, err := os.MkdirTemp("", prefix())
	if err != nil {
		return nil, fmt.Errorf("making a spill folder (TMPDIR chooses where): %w", err)
	}
	f := &Folder{}
	if f.Path, err = filepath.EvalSymlinks(made); err == nil {
		f.held, err = hold(f.Path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(made))
	}
	return f, nil
}

// Remove deletes the folder and all in it.
func (f *Folder) Remove() error { return errors.Join(f.held.Close(), os.RemoveAll(f.Path)) }

// Sweep removes the user's folders that no process holds. Only space is at stake, so it reports nothing.
func Sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	ours := prefix()
	for _, entry := range entries {
		path := filepath.Join(os.TempDir(), entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ours) && !mayBeNew(path) {
			removeIfAbandoned(path)
		}
	}
}

// mayBeNew spares a folder that has been made and is about to be held.
func mayBeNew(path string) bool {
	content, _ := os.ReadDir(path)
	info, err := os.Lstat(path)
	return err != nil || (len(content) == 0 && time.Since(info.ModTime()) < time.Minute)
}
