//go:build unix

package paths

import "path/filepath"

func followLinks(path string) (string, error) { return filepath.EvalSymlinks(path) }
