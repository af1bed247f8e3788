// The calls that duckgate makes to version 2 of DuckDB's C API.
//
// The Go bindings link these symbols but ship no header for them, so they are
// declared here for DuckDB 2.0.1 exactly. Open refuses any other version.
// Every call returns zero or an error code, and reports details through its
// last argument.

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define HANDLE(name) typedef struct name##_s *name

HANDLE(dg_error);
HANDLE(dg_environment);
HANDLE(dg_instance);
HANDLE(dg_attach_options);
HANDLE(dg_config);
HANDLE(dg_connection);
HANDLE(dg_factory);
HANDLE(dg_statements);
HANDLE(dg_statement);
HANDLE(dg_tokens);
HANDLE(dg_result);
HANDLE(dg_schema);
HANDLE(dg_type);
HANDLE(dg_value);
HANDLE(dg_chunk);
HANDLE(dg_vector);
HANDLE(dg_function);
HANDLE(dg_signature);
HANDLE(dg_scan);
HANDLE(dg_scan_info);
HANDLE(dg_name);
HANDLE(dg_call);
HANDLE(dg_arena);

#undef HANDLE

typedef struct {
	const char *ptr;
	uint64_t len;
} dg_text;

typedef struct {
	void *data;
	uint64_t *validity;
	uint32_t *selection;
	uint64_t count;
} dg_view;

int duckdb_v2_library_version(dg_text *, dg_error *);
int duckdb_v2_error_info_get_text(dg_error, dg_text *);
int duckdb_v2_error_info_set_code(dg_error, int);
int duckdb_v2_error_info_set_text(dg_error, dg_text *);
int duckdb_v2_error_info_destroy(dg_error *);

int duckdb_v2_environment_create(dg_environment *, dg_error *);
int duckdb_v2_environment_destroy(dg_environment *);
int duckdb_v2_instance_create_with_options(dg_environment, dg_text *names, dg_text *values, uint64_t count,
                                           dg_instance *, dg_error *);
int duckdb_v2_instance_destroy(dg_instance *);
int duckdb_v2_instance_attach(dg_instance, dg_text *name, dg_text *path, dg_attach_options, bool make_default,
                              dg_error *);
int duckdb_v2_instance_detach(dg_instance, dg_text *name, dg_error *);
int duckdb_v2_instance_get_config(dg_instance, dg_config *, dg_error *);
int duckdb_v2_config_set_option_text(dg_config, dg_text *name, dg_text *value, int scope, dg_error *);
int duckdb_v2_attach_options_create(dg_instance, dg_attach_options *, dg_error *);
int duckdb_v2_attach_options_set(dg_attach_options, dg_text *name, dg_text *value, dg_error *);
int duckdb_v2_attach_options_destroy(dg_attach_options *);

int duckdb_v2_connection_create(dg_instance, dg_connection *, dg_error *);
int duckdb_v2_connection_destroy(dg_connection *);
int duckdb_v2_connection_interrupt(dg_connection, dg_error *);
int duckdb_v2_connection_get_factory(dg_connection, dg_factory *, dg_error *);

int duckdb_v2_parse_sql(dg_connection, const char *sql, bool abort_transaction_on_error, dg_statements *, dg_error *);
int duckdb_v2_statement_iterator_next(dg_statements, dg_statement *, dg_error *);
int duckdb_v2_statement_iterator_destroy(dg_statements *);
int duckdb_v2_sql_statement_get_type(dg_statement, int *, dg_error *);
int duckdb_v2_sql_statement_get_text(dg_statement, dg_text *, dg_error *);
int duckdb_v2_sql_statement_get_parameter_count(dg_statement, uint64_t *, dg_error *);
int duckdb_v2_sql_statement_get_parameter_name(dg_statement, uint64_t index, dg_text *, dg_error *);
int duckdb_v2_sql_statement_destroy(dg_statement *);
int duckdb_v2_tokenize_sql(dg_connection, dg_text *sql, dg_tokens *, dg_error *);
int duckdb_v2_token_iterator_next(dg_tokens, int *kind, uint64_t *start, uint64_t *length, dg_error *);
int duckdb_v2_token_iterator_destroy(dg_tokens *);

int duckdb_v2_statement_bind(dg_connection, dg_statement, dg_schema *columns, dg_schema *parameters, dg_error *);
int duckdb_v2_statement_execute(dg_connection, dg_statement, dg_text *names, dg_value *values, uint64_t count,
                                dg_result *, dg_error *);
int duckdb_v2_result_step(dg_result, dg_chunk *, int *status, dg_error *);
int duckdb_v2_result_wait(dg_result, dg_error *);
int duckdb_v2_result_drain(dg_result, uint64_t *rows_changed, dg_error *);
int duckdb_v2_result_get_schema(dg_result, dg_schema *, dg_error *);
int duckdb_v2_result_destroy(dg_result *);
int duckdb_v2_schema_get_count(dg_schema, uint64_t *, dg_error *);
int duckdb_v2_schema_get_field(dg_schema, uint64_t index, dg_text *name, dg_type *borrowed, dg_error *);
int duckdb_v2_schema_destroy(dg_schema *);

int duckdb_v2_factory_create_type_from_id(dg_factory, int id, dg_text *names, dg_value *values, uint64_t count,
                                          dg_type *, dg_error *);
int duckdb_v2_factory_create_type_from_text(dg_factory, dg_text *, dg_type *, dg_error *);
int duckdb_v2_logical_type_get_id(dg_type, int *, dg_error *);
int duckdb_v2_logical_type_get_param(dg_type, uint64_t index, dg_text *name, dg_value *, dg_error *);
int duckdb_v2_logical_type_to_text(dg_type, char *text, uint64_t capacity, uint64_t *length, dg_error *);
int duckdb_v2_logical_type_destroy(dg_type *);

int duckdb_v2_value_create_null(dg_factory, dg_type, dg_value *, dg_error *);
int duckdb_v2_value_create_varchar(dg_factory, dg_text *, dg_value *, dg_error *);
int duckdb_v2_value_create_list(dg_factory, dg_type element, dg_value *items, uint64_t count, dg_value *, dg_error *);
int duckdb_v2_value_cast(dg_factory, dg_value, dg_type, dg_value *, dg_error *);
int duckdb_v2_value_get_bigint(dg_value, int64_t *, dg_error *);
int duckdb_v2_value_destroy(dg_value *);

int duckdb_v2_data_chunk_create(dg_factory, dg_type *types, uint64_t count, dg_chunk *, dg_error *);
int duckdb_v2_data_chunk_get_size(dg_chunk, uint64_t *, dg_error *);
int duckdb_v2_data_chunk_get_vector(dg_chunk, uint64_t index, dg_vector *, dg_error *);
int duckdb_v2_data_chunk_destroy(dg_chunk *);
int duckdb_v2_vector_flatten(dg_vector, dg_error *);
int duckdb_v2_vector_get_view(dg_vector, dg_view *, dg_error *);
int duckdb_v2_vector_get_logical_type(dg_vector, dg_type *owned, dg_error *);
int duckdb_v2_vector_get_child_count(dg_vector, uint64_t *, dg_error *);
int duckdb_v2_vector_get_child(dg_vector, uint64_t index, dg_vector *, dg_error *);
int duckdb_v2_vector_cast(dg_factory, dg_vector source, dg_vector target, int mode, bool *converted,
                          dg_error *cast_error, dg_error *);

typedef void (*dg_callback)(void);

int duckdb_v2_function_signature_add_parameter(dg_signature, dg_text *name, dg_type, dg_value fallback, int kind,
                                               dg_error *);
int duckdb_v2_function_signature_set_return_type(dg_signature, dg_type, dg_error *);
int duckdb_v2_table_function_create(dg_factory, dg_function *, dg_error *);
int duckdb_v2_table_function_set_name(dg_function, dg_text *, dg_error *);
int duckdb_v2_table_function_get_signature(dg_function, dg_signature *, dg_error *);
int duckdb_v2_table_function_set_bind_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_table_function_set_exec_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_table_function_destroy(dg_function *);
int duckdb_v2_connection_register_table_function(dg_connection, dg_function, dg_error *);
int duckdb_v2_scalar_function_create(dg_factory, dg_function *, dg_error *);
int duckdb_v2_scalar_function_set_name(dg_function, dg_text *, dg_error *);
int duckdb_v2_scalar_function_get_signature(dg_function, dg_signature *, dg_error *);
int duckdb_v2_scalar_function_set_bind_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_scalar_function_set_exec_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_scalar_function_destroy(dg_function *);
int duckdb_v2_connection_register_scalar_function(dg_connection, dg_function, dg_error *);

typedef struct {
	uintptr_t data;
	dg_callback destroy, equals;
} dg_opaque;

int duckdb_v2_replacement_scan_create(dg_factory, dg_scan *, dg_error *);
int duckdb_v2_replacement_scan_set_callback(dg_scan, dg_callback, dg_error *);
int duckdb_v2_replacement_scan_set_user_data(dg_scan, dg_opaque *, dg_error *);
int duckdb_v2_replacement_scan_destroy(dg_scan *);
int duckdb_v2_connection_register_replacement_scan(dg_connection, dg_scan, dg_error *);
int duckdb_v2_replacement_scan_get_user_data(dg_scan_info, uintptr_t *, dg_error *);
int duckdb_v2_replacement_scan_get_name(dg_scan_info, dg_name *owned, dg_error *);
int duckdb_v2_replacement_scan_set_subquery(dg_scan_info, dg_text *sql, dg_error *);
int duckdb_v2_qname_get_part_count(dg_name, uint64_t *, dg_error *);
int duckdb_v2_qname_get_part(dg_name, uint64_t index, dg_text *, dg_error *);
int duckdb_v2_qname_destroy(dg_name *);

int duckdb_v2_table_function_set_init_global_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_table_function_set_init_local_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_table_function_set_partition_data_callback(dg_function, dg_callback, dg_error *);
int duckdb_v2_function_bind_get_arg_value(dg_call, uint64_t index, dg_value *owned, dg_error *);
int duckdb_v2_function_bind_set_bind_data(dg_call, dg_opaque *, dg_error *);
int duckdb_v2_table_function_bind_add_result_column(dg_call, dg_text *name, dg_type, dg_error *);
int duckdb_v2_table_function_init_global_get_bind_data(dg_call, uintptr_t *, dg_error *);
int duckdb_v2_table_function_init_global_set_max_threads(dg_call, uint64_t, dg_error *);
int duckdb_v2_table_function_init_local_get_bind_data(dg_call, uintptr_t *, dg_error *);
int duckdb_v2_table_function_init_local_set_local_state(dg_call, dg_opaque *, dg_error *);
int duckdb_v2_table_function_exec_get_local_state(dg_call, uintptr_t *, dg_error *);
int duckdb_v2_table_function_exec_get_output_chunk(dg_call, dg_chunk *borrowed, dg_error *);
int duckdb_v2_table_function_partition_data_get_local_state(dg_call, uintptr_t *, dg_error *);
int duckdb_v2_table_function_partition_data_set_batch_index(dg_call, uint64_t, dg_error *);
int duckdb_v2_vector_set_size(dg_vector, uint64_t, dg_error *);
int duckdb_v2_vector_get_data_mutable(dg_vector, void **, dg_error *);
int duckdb_v2_vector_flat_get_validity_mutable(dg_vector, uint64_t **, dg_error *);
int duckdb_v2_vector_get_arena(dg_vector, dg_arena *, dg_error *);
int duckdb_v2_arena_allocate(dg_arena, uint64_t size, void **, dg_error *);
