package capi

/*
#include "v2.h"

extern void dgFeedBind(dg_call, dg_call, void *, dg_error *);
extern void dgFeedStart(dg_call, void *, dg_error *);
extern void dgFeedStartThread(dg_call, void *, dg_error *);
extern void dgFeedRead(dg_call, void *, dg_error *);
extern void dgFeedPart(dg_call, void *, dg_error *);
*/
import "C"

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/duckgate/duckgate/internal/engine/feed"
)

// feedFunction is the table function that reads a feed.Source. Any SQL can call
// it, so it takes a random key, which only the statement that Feed runs is told.
const feedFunction = "duckgate_feed"

// feeds maps a key to its *feeding.
var feeds sync.Map

// feeding is one source, while a statement reads it.
type feeding struct {
	feed.Source
	self  cgo.Handle
	types []C.dg_type

	mu      sync.Mutex
	threads []cgo.Handle
	failure error
}

// feedThread is what one of DuckDB's threads reads with.
type feedThread struct {
	*feeding
	read feed.Reader
	part int
}

// EnableFeeds lets all of the instance's connections call Feed.
func (c *Conn) EnableFeeds() error {
	var owned texts
	defer owned.free()
	var function C.dg_function
	var signature C.dg_signature
	must(C.duckdb_v2_table_function_create(c.factory, &function, nil))
	defer C.duckdb_v2_table_function_destroy(&function)
	must(C.duckdb_v2_table_function_set_name(function, owned.add(feedFunction), nil))
	must(C.duckdb_v2_table_function_set_bind_callback(function, C.dg_callback(C.dgFeedBind), nil))
	must(C.duckdb_v2_table_function_set_init_global_callback(function, C.dg_callback(C.dgFeedStart), nil))
	must(C.duckdb_v2_table_function_set_init_local_callback(function, C.dg_callback(C.dgFeedStartThread), nil))
	must(C.duckdb_v2_table_function_set_exec_callback(function, C.dg_callback(C.dgFeedRead), nil))
	must(C.duckdb_v2_table_function_set_partition_data_callback(function, C.dg_callback(C.dgFeedPart), nil))
	must(C.duckdb_v2_table_function_get_signature(function, &signature, nil))
	if err := c.addParameter(signature, Parameter{Name: "key", Type: "BIGINT"}); err != nil {
		return err
	}
	return try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_connection_register_table_function(c.handle, function, e)
	})
}

// Feed gives run the SQL for a source's rows, which one statement may read. A reader's error comes back as it was.
func (c *Conn) Feed(source feed.Source, run func(from string) error) error {
	f := &feeding{Source: source}
	f.self = cgo.NewHandle(f)
	defer f.close()
	for _, column := range source.Columns {
		made, err := c.makeType(column.Type)
		if err != nil {
			return err
		}
		f.types = append(f.types, made)
	}
	key := rand.Int64() //nolint:gosec // the default generator is ChaCha8, seeded by the system
	feeds.Store(key, f)
	defer feeds.Delete(key)
	err := run(fmt.Sprintf("system.main.%s(%d)", feedFunction, key))
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.failure, err)
}

func (f *feeding) close() {
	for i := range f.types {
		C.duckdb_v2_logical_type_destroy(&f.types[i])
	}
	for _, handle := range append(f.threads, f.self) {
		handle.Delete()
	}
}

func valueOf[T any](handle C.uintptr_t) *T {
	value, _ := cgo.Handle(handle).Value().(*T)
	return value
}

// fail makes a callback end its statement.
func fail(failure *C.dg_error, text string) {
	const refused = 7003
	var owned texts
	defer owned.free()
	C.duckdb_v2_error_info_set_code(*failure, refused)
	C.duckdb_v2_error_info_set_text(*failure, owned.add(text))
}

//export dgFeedBind
func dgFeedBind(call, result C.dg_call, _ unsafe.Pointer, failure *C.dg_error) {
	var argument C.dg_value
	var key C.int64_t
	if C.duckdb_v2_function_bind_get_arg_value(call, 0, &argument, nil) == 0 {
		C.duckdb_v2_value_get_bigint(argument, &key, nil) // NULL leaves a key that no feed has
		C.duckdb_v2_value_destroy(&argument)
	}
	found, _ := feeds.Load(int64(key))
	f, ok := found.(*feeding)
	if !ok {
		fail(failure, feedFunction+" is only for duckgate's own use")
		return
	}
	var owned texts
	defer owned.free()
	for i, column := range f.Columns {
		if C.duckdb_v2_table_function_bind_add_result_column(result, owned.add(column.Name), f.types[i], failure) != 0 {
			return
		}
	}
	must(C.duckdb_v2_function_bind_set_bind_data(call, &C.dg_opaque{data: C.uintptr_t(f.self)}, nil))
}

//export dgFeedStart
func dgFeedStart(call C.dg_call, _ unsafe.Pointer, failure *C.dg_error) {
	var self C.uintptr_t
	must(C.duckdb_v2_table_function_init_global_get_bind_data(call, &self, nil))
	C.duckdb_v2_table_function_init_global_set_max_threads(call, C.uint64_t(valueOf[feeding](self).Threads), failure)
}

//export dgFeedStartThread
func dgFeedStartThread(call C.dg_call, _ unsafe.Pointer, failure *C.dg_error) {
	var self C.uintptr_t
	must(C.duckdb_v2_table_function_init_local_get_bind_data(call, &self, nil))
	f := valueOf[feeding](self)
	f.mu.Lock()
	defer f.mu.Unlock()
	thread := cgo.NewHandle(&feedThread{feeding: f, read: f.NewReader()})
	f.threads = append(f.threads, thread)
	C.duckdb_v2_table_function_init_local_set_local_state(call, &C.dg_opaque{data: C.uintptr_t(thread)}, failure)
}

//export dgFeedRead
func dgFeedRead(call C.dg_call, _ unsafe.Pointer, failure *C.dg_error) {
	var self C.uintptr_t
	var output C.dg_chunk
	must(C.duckdb_v2_table_function_exec_get_local_state(call, &self, nil))
	must(C.duckdb_v2_table_function_exec_get_output_chunk(call, &output, nil))
	thread := valueOf[feedThread](self)
	chunk, err := thread.read()
	thread.part = max(thread.part, chunk.Part)
	for i := 0; err == nil && chunk.Rows > 0 && i < len(chunk.Vectors); i++ {
		var vector C.dg_vector
		must(C.duckdb_v2_data_chunk_get_vector(output, C.uint64_t(i), &vector, nil))
		err = fill(vector, &chunk.Vectors[i])
	}
	if err != nil {
		thread.mu.Lock()
		defer thread.mu.Unlock()
		thread.failure = cmp.Or(thread.failure, err)
		fail(failure, "the rows could not be read")
	}
}

//export dgFeedPart
func dgFeedPart(call C.dg_call, _ unsafe.Pointer, failure *C.dg_error) {
	var self C.uintptr_t
	must(C.duckdb_v2_table_function_partition_data_get_local_state(call, &self, nil))
	C.duckdb_v2_table_function_partition_data_set_batch_index(call, C.uint64_t(valueOf[feedThread](self).part), failure)
}

// fill copies values into a vector of their type.
func fill(target C.dg_vector, v *feed.Vector) error {
	var data unsafe.Pointer
	var validity *C.uint64_t
	err := try(func(e *C.dg_error) C.int {
		code := C.duckdb_v2_vector_set_size(target, C.uint64_t(v.Len), e)
		if code == 0 && v.Layout != feed.Struct {
			code = C.duckdb_v2_vector_get_data_mutable(target, &data, e)
		}
		if code == 0 && len(v.Nulls) > 0 {
			code = C.duckdb_v2_vector_flat_get_validity_mutable(target, &validity, e)
		}
		return code
	})
	if err != nil || v.Len == 0 {
		return err
	}
	for _, row := range v.Nulls {
		unsafe.Slice(validity, (v.Len+63)/64)[row>>6] &^= 1 << (row & 63)
	}
	if v.Layout == feed.Text {
		return fillTexts(target, unsafe.Slice((*String)(data), v.Len), v.Texts)
	}
	copy(unsafe.Slice((*byte)(data), len(v.Data)), v.Data)
	for i := 0; err == nil && i < len(v.Children); i++ {
		var child C.dg_vector
		must(C.duckdb_v2_vector_get_child(target, C.uint64_t(i), &child, nil))
		err = fill(child, &v.Children[i])
	}
	return err
}

func fillTexts(target C.dg_vector, values []String, texts []string) error {
	const inlined = len(String{}.inline)
	size := 0
	for _, text := range texts {
		if len(text) > inlined {
			size += len(text)
		}
	}
	var start unsafe.Pointer
	if size > 0 {
		var arena C.dg_arena
		must(C.duckdb_v2_vector_get_arena(target, &arena, nil))
		if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_arena_allocate(arena, C.uint64_t(size), &start, e) }); err != nil {
			return err
		}
	}
	room := unsafe.Slice((*byte)(start), size)
	for i, text := range texts {
		value := &values[i]
		*value = String{length: uint32(len(text))}
		copy(value.inline[:], text)
		if len(text) > inlined {
			binary.NativeEndian.PutUint64(value.inline[4:], uint64(uintptr(unsafe.Pointer(&room[0]))))
			room = room[copy(room, text):]
		}
	}
	return nil
}
