package filelock

import "golang.org/x/sys/unix"

const setDescriptorLock = unix.F_OFD_SETLK
