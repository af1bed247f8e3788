package filehook

/*
#cgo LDFLAGS: -Wl,--wrap=open -Wl,--wrap=opendir -Wl,--wrap=remove -Wl,--wrap=rename
#include <stdlib.h>

extern int dg_lender;
int dg_open(const char *path, int flags);
*/
import "C"

import (
	"io/fs"
	"os"
	"unsafe"
)

// Borrow makes this process, started by a command given to Lend, ask its parent
// for each file that it is denied.
func Borrow() { C.dg_lender = lenderFD }

// Open opens a file or folder for reading as DuckDB would, borrowing it if need be.
func Open(path string) (*os.File, error) { return open(path, os.O_RDONLY) }

// OpenToWrite is Open for writing too.
func OpenToWrite(path string) (*os.File, error) { return open(path, os.O_RDWR) }

func open(path string, flags int) (*os.File, error) {
	text := C.CString(path)
	defer C.free(unsafe.Pointer(text))
	fd, err := C.dg_open(text, C.int(flags))
	if fd < 0 {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
