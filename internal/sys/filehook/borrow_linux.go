package filehook

/*
#cgo LDFLAGS: -Wl,--wrap=open
#include <stdlib.h>

extern int dg_lender;
int dg_open_for_reading(const char *path);
*/
import "C"

import (
	"io/fs"
	"os"
	"unsafe"
)

// Borrow makes this process, started by a command given to Lend, ask its parent
// for each file that it is denied reading.
func Borrow() { C.dg_lender = lenderFD }

// Open opens a file for reading as DuckDB would, borrowing it if need be.
func Open(path string) (*os.File, error) {
	text := C.CString(path)
	defer C.free(unsafe.Pointer(text))
	fd, err := C.dg_open_for_reading(text)
	if fd < 0 {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
