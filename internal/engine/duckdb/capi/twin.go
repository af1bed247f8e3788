package capi

/*
#include "v2.h"

void dg_refuse(void *info, void *result, void *context, dg_error *error) {
	dg_text text = {"this function is disabled_by_duckgate", 37};
	duckdb_v2_error_info_set_code(*error, 7003);
	duckdb_v2_error_info_set_text(*error, &text);
}

void dg_unreachable(void) { abort(); }
*/
import "C"

import "github.com/duckgate/duckgate/internal/engine/duckdb/dialect"

// Passing says how an argument reaches a parameter.
type Passing int

// The ways of passing.
const (
	ByPosition Passing = iota
	ByPositionOrName
	OtherPositions // *args
	ByName
	OtherNames // **options
)

// Parameter is one parameter of a function.
type Parameter struct {
	Name     string
	Type     string
	Passing  Passing
	Optional bool
}

// Signature is one overload of a built-in function.
type Signature struct {
	Name       string
	Scalar     bool // otherwise a table function
	Parameters []Parameter
}

// Disable makes an overload impossible to call, from views and macros too.
// DuckDB cannot unregister a function, so this registers a twin that matches
// every call equally well, and the binder refuses to choose between them.
// The signature must mirror the original's, or some calls will still match it better.
func (c *Conn) Disable(original Signature) error {
	var owned texts
	defer owned.free()
	var twin C.dg_function
	var signature C.dg_signature
	refuse, unreachable := C.dg_callback(C.dg_refuse), C.dg_callback(C.dg_unreachable)
	if original.Scalar {
		must(C.duckdb_v2_scalar_function_create(c.factory, &twin, nil))
		defer C.duckdb_v2_scalar_function_destroy(&twin)
		must(C.duckdb_v2_scalar_function_set_name(twin, owned.add(original.Name), nil))
		must(C.duckdb_v2_scalar_function_set_bind_callback(twin, refuse, nil))
		must(C.duckdb_v2_scalar_function_set_exec_callback(twin, unreachable, nil))
		must(C.duckdb_v2_scalar_function_get_signature(twin, &signature, nil))
		must(C.duckdb_v2_function_signature_set_return_type(signature, c.varchar, nil))
	} else {
		must(C.duckdb_v2_table_function_create(c.factory, &twin, nil))
		defer C.duckdb_v2_table_function_destroy(&twin)
		must(C.duckdb_v2_table_function_set_name(twin, owned.add(original.Name), nil))
		must(C.duckdb_v2_table_function_set_bind_callback(twin, refuse, nil))
		must(C.duckdb_v2_table_function_set_exec_callback(twin, unreachable, nil))
		must(C.duckdb_v2_table_function_get_signature(twin, &signature, nil))
	}
	for _, parameter := range withMark(original.Parameters) {
		if err := c.addParameter(signature, parameter); err != nil {
			return err
		}
	}
	return try(func(e *C.dg_error) C.int {
		if original.Scalar {
			return C.duckdb_v2_connection_register_scalar_function(c.handle, twin, e)
		}
		return C.duckdb_v2_connection_register_table_function(c.handle, twin, e)
	})
}

// withMark adds an optional parameter, since an exact duplicate is rejected.
func withMark(parameters []Parameter) []Parameter {
	at := len(parameters)
	if at > 0 && parameters[at-1].Passing == OtherNames {
		at--
	}
	mark := Parameter{Name: dialect.DisabledMark, Type: "BOOLEAN", Passing: ByName, Optional: true}
	return append(append(parameters[:at:at], mark), parameters[at:]...)
}

func (c *Conn) addParameter(signature C.dg_signature, parameter Parameter) error {
	var owned texts
	defer owned.free()
	parameterType, err := c.makeType(parameter.Type)
	if err != nil {
		return err
	}
	defer C.duckdb_v2_logical_type_destroy(&parameterType)
	var fallback C.dg_value
	if parameter.Optional {
		must(C.duckdb_v2_value_create_null(c.factory, parameterType, &fallback, nil))
		defer C.duckdb_v2_value_destroy(&fallback)
	}
	return try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_function_signature_add_parameter(signature,
			owned.add(parameter.Name), parameterType, fallback, C.int(parameter.Passing), e)
	})
}
