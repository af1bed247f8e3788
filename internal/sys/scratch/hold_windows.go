package scratch

import "os"

// hold relies on os.Open, whose handle lets nobody rename or delete the folder.
func hold(path string) (*os.File, error) { return os.Open(path) }

func removeIfAbandoned(path string) {
	if left := path + "-left"; os.Rename(path, left) == nil {
		_ = os.RemoveAll(left)
	}
}
