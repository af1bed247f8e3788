package capi

/*
#cgo CXXFLAGS: -std=c++17
#include <stdbool.h>
#include <stdint.h>

bool dg_guard_files(const char *);
void dg_set_attaching(bool);
*/
import "C"

import (
	"encoding/json"
	"errors"
	"runtime"
	"unsafe"
)

// Use is what DuckDB is about to do with a local path.
type Use int

// The uses. Finding tells only whether something exists.
const (
	Opening Use = iota
	Finding
	Listing
)

// Client identifies a connection. Zero is DuckDB itself, at work on its storage.
type Client uintptr

// Client reads the address of the connection's context, with which DuckDB's Connection begins.
func (c *Conn) Client() Client { return *(*Client)(unsafe.Pointer(c.handle)) }

// Judge returns why a path may not be used, or "". DuckDB calls it from any
// thread, in the middle of its work, so it must not call DuckDB or wait for those who do.
type Judge func(path string, use Use, client Client) (refusal string)

var (
	judge    Judge
	isServed func(path string) bool
)

// GuardFiles puts a judge before all use of local files by DuckDB in this process. It also has
// DuckDB's lockdown treat each served file as it does allowedPath, which takes no time for each
// file, as allowed_paths would. Served is called as a Judge is. Call GuardFiles once, while no SQL runs.
func GuardFiles(j Judge, served func(path string) bool, allowedPath string) error {
	judge, isServed = j, served
	if !C.dg_guard_files(C.CString(allowedPath)) { // it is kept for good
		return errors.New("this build cannot guard DuckDB's access to files")
	}
	return nil
}

// asStorage makes what this goroutine opens count as DuckDB's own, until done is called.
func asStorage() (done func()) {
	runtime.LockOSThread()
	C.dg_set_attaching(true)
	return func() {
		C.dg_set_attaching(false)
		runtime.UnlockOSThread()
	}
}

// exception is the JSON in which DuckDB's exceptions carry their class.
type exception struct {
	Type    string `json:"exception_type"`
	Message string `json:"exception_message"`
}

// plainMessage words a judge's refusal as DuckDB's own, where DuckDB has passed it on unread.
func plainMessage(text string) string {
	var thrown exception
	if json.Unmarshal([]byte(text), &thrown) != nil || thrown.Type == "" {
		return text
	}
	return thrown.Type + " Error: " + thrown.Message
}

//export dgIsServed
func dgIsServed(path *C.char) C.bool { return C.bool(isServed(C.GoString(path))) }

//export dgJudge
func dgJudge(path *C.char, use C.int, client C.uintptr_t) *C.char {
	refusal := judge(C.GoString(path), Use(use), Client(client))
	if refusal == "" {
		return nil
	}
	text, _ := json.Marshal(exception{"Permission", refusal}) // strings cannot fail
	return C.CString(string(text))
}
