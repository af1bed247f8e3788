package capi

/*
#include "v2.h"

extern void dgReplace(dg_scan_info, void *, dg_error *);
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// Replacer returns a query to read in place of a table that does not exist, or "".
// DuckDB calls it while binding, so it must not use the same connection.
type Replacer func(name []string) (query string)

// Replace sets the connection's Replacer, which may be nil.
func (c *Conn) Replace(replacer Replacer) {
	c.replacer = replacer
	if c.self != 0 {
		return
	}
	c.self = cgo.NewHandle(c)
	var scan C.dg_scan
	must(C.duckdb_v2_replacement_scan_create(c.factory, &scan, nil))
	defer C.duckdb_v2_replacement_scan_destroy(&scan)
	must(C.duckdb_v2_replacement_scan_set_callback(scan, C.dg_callback(C.dgReplace), nil))
	must(C.duckdb_v2_replacement_scan_set_user_data(scan, &C.dg_opaque{data: C.uintptr_t(c.self)}, nil))
	must(C.duckdb_v2_connection_register_replacement_scan(c.handle, scan, nil))
}

//export dgReplace
func dgReplace(info C.dg_scan_info, _ unsafe.Pointer, failure *C.dg_error) {
	var self C.uintptr_t
	must(C.duckdb_v2_replacement_scan_get_user_data(info, &self, nil))
	c, _ := cgo.Handle(self).Value().(*Conn)
	if c.replacer == nil {
		return
	}
	var name C.dg_name
	var count C.uint64_t
	must(C.duckdb_v2_replacement_scan_get_name(info, &name, nil))
	defer C.duckdb_v2_qname_destroy(&name)
	must(C.duckdb_v2_qname_get_part_count(name, &count, nil))
	parts := make([]string, count)
	for i := range count {
		var part C.dg_text
		must(C.duckdb_v2_qname_get_part(name, i, &part, nil))
		parts[i] = goString(part)
	}
	if query := c.replacer(parts); query != "" {
		var owned texts
		defer owned.free()
		C.duckdb_v2_replacement_scan_set_subquery(info, owned.add(query), failure)
	}
}
