//go:build !linux

package audit

import "os"

// reserve cannot claim space here, so a full disk shows only when a record is written.
func reserve(*os.File, int64) error { return nil }
