//go:build unix

package install

import (
	"os"
	"syscall"
)

func keepOwner(draft *os.File, old os.FileInfo) error {
	owner, ok := old.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	err := draft.Chown(int(owner.Uid), int(owner.Gid))
	if int(owner.Uid) == os.Geteuid() {
		return nil // the user's own file, perhaps of a group that they have left
	}
	return err
}
