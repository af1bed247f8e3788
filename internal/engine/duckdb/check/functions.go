package check

import (
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

func positional(name, sqlType string) capi.Parameter {
	return capi.Parameter{Name: name, Type: sqlType, Passing: capi.ByPosition}
}

func optional(name, sqlType string, passing capi.Passing) capi.Parameter {
	return capi.Parameter{Name: name, Type: sqlType, Passing: passing, Optional: true}
}

func function(name string, parameters ...capi.Parameter) capi.Signature {
	return capi.Signature{Name: name, Parameters: parameters}
}

var options = capi.Parameter{Name: "options", Type: "ANY", Passing: capi.OtherNames}

// ForbiddenFunctions change the engine, run SQL outside the call's transaction,
// or show secrets or other callers' work. Each mirrors DuckDB's own signature,
// so that the engine can also disable it where this check cannot see: inside
// views, macros and query().
var ForbiddenFunctions = []capi.Signature{
	function("add_grammar_extension", positional("name", "VARCHAR")),
	function("remove_grammar_extension", positional("name", "VARCHAR")),
	function("create_external_resource", positional("type", "VARCHAR"), options),
	function("register_external_resource",
		positional("type", "VARCHAR"), positional("name", "VARCHAR"), positional("handle", "MAP(VARCHAR, VARCHAR)"), options),
	function("register_external_resource_type", positional("name", "VARCHAR"),
		capi.Parameter{Name: "kind", Type: "VARCHAR", Passing: capi.ByName},
		capi.Parameter{Name: "create_function", Type: "VARCHAR", Passing: capi.ByName}, options),
	function("deregister_external_resource", positional("name", "VARCHAR")),
	function("destroy_external_resource", positional("deleter_function", "VARCHAR"), positional("payload", "ANY")),
	function("duckdb_external_resources", options),
	function("duckdb_live_query_metrics"),
	function("duckdb_secrets", options),
	function("which_secret", positional("path", "VARCHAR"), positional("type", "VARCHAR")),
	function("enable_logging", capi.Parameter{Name: "args", Type: "ANY", Passing: capi.OtherPositions},
		optional("level", "VARCHAR", capi.ByName), options),
	function("disable_logging"),
	function("truncate_duckdb_logs"),
	function("enable_profiling", optional("metrics", "VARCHAR", capi.ByPositionOrName), options),
	function("enable_profiling", capi.Parameter{Name: "metrics", Type: "VARCHAR[]", Passing: capi.ByPositionOrName}, options),
	function("disable_profiling"),
	function("json_execute_serialized_sql", positional("serialized_sql", "VARCHAR")),
	{Name: "json_serialize_plan", Scalar: true, Parameters: []capi.Parameter{
		{Name: "sql", Type: "VARCHAR", Passing: capi.ByPositionOrName},
		optional("skip_null", "BOOLEAN", capi.ByPositionOrName),
		optional("skip_empty", "BOOLEAN", capi.ByPositionOrName),
		optional("skip_default", "BOOLEAN", capi.ByPositionOrName),
		optional("format", "BOOLEAN", capi.ByPositionOrName),
		optional("optimize", "BOOLEAN", capi.ByPositionOrName),
	}},
}

// EffectfulFunctions write to a database, which a read-only transaction or
// attachment stops wherever they hide.
var EffectfulFunctions = map[string]Kind{
	"dbgen": Change, "dsdgen": Change,
	"checkpoint": Maintenance, "force_checkpoint": Maintenance,
	"nextval": Sequence, "setval": Sequence,
}
