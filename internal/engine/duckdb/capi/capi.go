// Package capi is a thin layer over version 2 of DuckDB's C API. It holds no
// policy: it turns handles into Go values and failures into engine.Errors.
//
// Version 2 is used because it parses a statement without preparing it,
// exposes the tokenizer, and casts whole vectors to DuckDB's own text.
package capi

// #include "v2.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
	"unsafe"

	// The bindings link DuckDB and register its built-in extensions.
	_ "github.com/duckdb/duckdb-go-bindings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
)

// Version is the DuckDB release that v2.h was written for.
const Version = "v2.0.1"

// try makes one C call and converts the failure that it reports.
func try(call func(*C.dg_error) C.int) error {
	var info C.dg_error
	code := call(&info)
	if code == 0 {
		return nil
	}
	defer C.duckdb_v2_error_info_destroy(&info)
	var text C.dg_text
	if info == nil || C.duckdb_v2_error_info_get_text(info, &text) != 0 {
		return fmt.Errorf("DuckDB failed with code %d", code)
	}
	return dialect.LocalError(plainMessage(goString(text)))
}

// must guards the accessors, which fail only on a null handle or a bad index.
func must(code C.int) {
	if code != 0 {
		panic(fmt.Sprintf("capi: an accessor failed with code %d", code))
	}
}

func goString(text C.dg_text) string {
	return string(unsafe.Slice((*byte)(unsafe.Pointer(text.ptr)), text.len))
}

// texts owns C copies of Go strings for the length of a call.
type texts []unsafe.Pointer

func (t *texts) add(s string) *C.dg_text {
	ptr := C.CString(s)
	*t = append(*t, unsafe.Pointer(ptr))
	return &C.dg_text{ptr: ptr, len: C.uint64_t(len(s))}
}

func (t *texts) free() {
	for _, ptr := range *t {
		C.free(ptr)
	}
}

// Option is a named setting of an instance or an attached database.
type Option struct{ Name, Value string }

// Instance is a running DuckDB with no database attached at first.
type Instance struct {
	environment C.dg_environment
	handle      C.dg_instance
}

// Open starts an instance.
func Open(options []Option) (*Instance, error) {
	var linked C.dg_text
	must(C.duckdb_v2_library_version(&linked, nil))
	if version := goString(linked); version != Version {
		return nil, fmt.Errorf("this build links DuckDB %s but was written for %s", version, Version)
	}
	var owned texts
	defer owned.free()
	var names, values []C.dg_text
	for _, option := range options {
		names = append(names, *owned.add(option.Name))
		values = append(values, *owned.add(option.Value))
	}
	in := new(Instance)
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_environment_create(&in.environment, e) }); err != nil {
		return nil, err
	}
	err := try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_instance_create_with_options(in.environment,
			unsafe.SliceData(names), unsafe.SliceData(values), C.uint64_t(len(names)), &in.handle, e)
	})
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Close stops the instance. Its connections must be closed first.
func (in *Instance) Close() {
	C.duckdb_v2_instance_destroy(&in.handle)
	C.duckdb_v2_environment_destroy(&in.environment)
}

// Attach opens a database under a name. Unlike SQL's ATTACH, it works on any
// path after external access is turned off, and lets SQL read that path.
func (in *Instance) Attach(name, path string, options []Option, makeDefault bool) error {
	defer asStorage()()
	var owned texts
	defer owned.free()
	var set C.dg_attach_options
	must(C.duckdb_v2_attach_options_create(in.handle, &set, nil))
	defer C.duckdb_v2_attach_options_destroy(&set)
	for _, option := range options {
		must(C.duckdb_v2_attach_options_set(set, owned.add(option.Name), owned.add(option.Value), nil))
	}
	return try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_instance_attach(in.handle, owned.add(name), owned.add(path), set, C.bool(makeDefault), e)
	})
}

// AllowPath lets SQL read one more file after external access is turned off.
// No call does just that, but Attach allows its path before it rejects a reserved name.
func (in *Instance) AllowPath(path string) { _ = in.Attach("system", path, nil, false) }

// Detach closes an attached database, the default one included.
func (in *Instance) Detach(name string) error {
	var owned texts
	defer owned.free()
	return try(func(e *C.dg_error) C.int { return C.duckdb_v2_instance_detach(in.handle, owned.add(name), e) })
}

// Conn is a connection. Only Interrupt may be called concurrently.
type Conn struct {
	handle  C.dg_connection
	factory C.dg_factory
	varchar C.dg_type
	// self is how DuckDB's callback finds the replacer. It is zero until there has been one.
	self     cgo.Handle
	replacer Replacer
}

// Connect opens a connection.
func (in *Instance) Connect() (*Conn, error) {
	c := new(Conn)
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_connection_create(in.handle, &c.handle, e) }); err != nil {
		return nil, err
	}
	must(C.duckdb_v2_connection_get_factory(c.handle, &c.factory, nil))
	must(C.duckdb_v2_factory_create_type_from_id(c.factory, C.int(Varchar), nil, nil, 0, &c.varchar, nil))
	return c, nil
}

// Interrupt asks the running statement to stop. The next statement clears it.
func (c *Conn) Interrupt() { C.duckdb_v2_connection_interrupt(c.handle, nil) }

// Close ends the connection and drops its temporary objects.
func (c *Conn) Close() {
	C.duckdb_v2_logical_type_destroy(&c.varchar)
	C.duckdb_v2_connection_destroy(&c.handle)
	if c.self != 0 {
		c.self.Delete()
	}
}
