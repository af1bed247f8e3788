package capi

// #include "v2.h"
import "C"

import (
	"io"
	"unsafe"

	"github.com/duckgate/duckgate/internal/engine"
)

// Result is a running statement. Nothing executes until it is stepped.
type Result struct {
	conn   *Conn
	handle C.dg_result
}

// Execute starts a statement.
func (c *Conn) Execute(s *Statement, params []engine.Param) (*Result, error) {
	var owned texts
	defer owned.free()
	names := make([]C.dg_text, len(params))
	values := make([]C.dg_value, len(params))
	defer destroyValues(values)
	for i, param := range params {
		names[i] = *owned.add(param.Name)
		if err := c.makeValue(param, &values[i]); err != nil {
			return nil, err
		}
	}
	var handle C.dg_result
	err := try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_statement_execute(c.handle, s.handle,
			unsafe.SliceData(names), unsafe.SliceData(values), C.uint64_t(len(params)), &handle, e)
	})
	if err != nil {
		return nil, err
	}
	return &Result{conn: c, handle: handle}, nil
}

// Bind checks a statement's names and types without running it.
func (c *Conn) Bind(s *Statement) error {
	var schema C.dg_schema
	defer C.duckdb_v2_schema_destroy(&schema)
	return try(func(e *C.dg_error) C.int { return C.duckdb_v2_statement_bind(c.handle, s.handle, &schema, nil, e) })
}

// makeType resolves a type's SQL name. The caller destroys the result.
func (c *Conn) makeType(name string) (C.dg_type, error) {
	var owned texts
	defer owned.free()
	var made C.dg_type
	err := try(func(e *C.dg_error) C.int {
		// These skip the parser, and ANY has no SQL spelling.
		if id, ok := map[string]TypeID{"ANY": anyType, "BOOLEAN": Boolean, "VARCHAR": Varchar}[name]; ok {
			return C.duckdb_v2_factory_create_type_from_id(c.factory, C.int(id), nil, nil, 0, &made, e)
		}
		return C.duckdb_v2_factory_create_type_from_text(c.factory, owned.add(name), &made, e)
	})
	return made, err
}

func (c *Conn) makeValue(param engine.Param, value *C.dg_value) error {
	if param.List && param.Null {
		param.Type += "[]"
	}
	target, err := c.makeType(param.Type)
	if err != nil {
		return err
	}
	defer C.duckdb_v2_logical_type_destroy(&target)
	switch {
	case param.Null:
		return try(func(e *C.dg_error) C.int { return C.duckdb_v2_value_create_null(c.factory, target, value, e) })
	case !param.List:
		return c.castText(param.Text, target, value)
	}
	items := make([]C.dg_value, len(param.Items))
	defer destroyValues(items)
	for i, text := range param.Items {
		if err := c.castText(text, target, &items[i]); err != nil {
			return err
		}
	}
	return try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_value_create_list(c.factory, target, unsafe.SliceData(items), C.uint64_t(len(items)), value, e)
	})
}

func (c *Conn) castText(text string, target C.dg_type, value *C.dg_value) error {
	var owned texts
	defer owned.free()
	var source C.dg_value
	err := try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_value_create_varchar(c.factory, owned.add(text), &source, e)
	})
	if err != nil {
		return err
	}
	defer C.duckdb_v2_value_destroy(&source)
	return try(func(e *C.dg_error) C.int { return C.duckdb_v2_value_cast(c.factory, source, target, value, e) })
}

func destroyValues(values []C.dg_value) {
	for i := range values {
		C.duckdb_v2_value_destroy(&values[i])
	}
}

const (
	stepWaiting = iota
	stepChunk
	stepFinished
)

// Step does a bounded piece of work. It returns a chunk when one is ready, nil
// when the caller should step again, and io.EOF after the last chunk.
func (r *Result) Step() (*Chunk, error) {
	var handle C.dg_chunk
	var status C.int
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_result_step(r.handle, &handle, &status, e) }); err != nil {
		return nil, err
	}
	switch status {
	case stepWaiting:
		return nil, try(func(e *C.dg_error) C.int { return C.duckdb_v2_result_wait(r.handle, e) })
	case stepChunk:
		return &Chunk{conn: r.conn, handle: handle}, nil
	case stepFinished:
		return nil, io.EOF
	default:
		return nil, engine.Errorf(engine.InterruptException, "INTERRUPT Error: Interrupted!")
	}
}

// Drain runs the statement to its end and discards its rows.
func (r *Result) Drain() error {
	var changed C.uint64_t
	return try(func(e *C.dg_error) C.int { return C.duckdb_v2_result_drain(r.handle, &changed, e) })
}

// Columns describes the result. For a statement that expands into several,
// such as a dynamic PIVOT, it is known only after the first chunk or the end.
func (r *Result) Columns() ([]engine.Column, error) {
	var schema C.dg_schema
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_result_get_schema(r.handle, &schema, e) }); err != nil {
		return nil, err
	}
	defer C.duckdb_v2_schema_destroy(&schema)
	var count C.uint64_t
	must(C.duckdb_v2_schema_get_count(schema, &count, nil))
	columns := make([]engine.Column, count)
	for i := range count {
		var name C.dg_text
		var columnType C.dg_type
		must(C.duckdb_v2_schema_get_field(schema, i, &name, &columnType, nil))
		columns[i] = engine.Column{Name: goString(name), Type: engine.Type(typeText(columnType))}
	}
	return columns, nil
}

func typeText(t C.dg_type) string {
	var length C.uint64_t
	must(C.duckdb_v2_logical_type_to_text(t, nil, 0, &length, nil))
	text := make([]byte, length+1)
	must(C.duckdb_v2_logical_type_to_text(t, (*C.char)(unsafe.Pointer(&text[0])), length+1, &length, nil))
	return string(text[:length])
}

// Close frees the result. An unfinished write is rolled back.
func (r *Result) Close() { C.duckdb_v2_result_destroy(&r.handle) }
