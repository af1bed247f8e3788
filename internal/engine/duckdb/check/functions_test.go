package check_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// harmlessFunctions need no rule in the check, each group for the reason given.
var harmlessFunctions = map[string]string{
	"computes rows from its arguments": `generate_series json_each json_tree range repeat repeat_row summary unnest
		test_all_types test_vector_types histogram histogram_values`,
	"lists what is built in": `icu_calendar_names pg_timezone_names pragma_collations pragma_platform pragma_user_agent
		pragma_version tpcds_answers tpcds_queries tpch_answers tpch_queries duckdb_available_metrics duckdb_coordinate_systems
		duckdb_dialects duckdb_grammar_extensions duckdb_keywords duckdb_optimizers duckdb_secret_type_parameters duckdb_secret_types`,
	"reads the catalog or the served data": `duckdb_columns duckdb_constraints duckdb_databases duckdb_dependencies duckdb_functions
		duckdb_indexes duckdb_schemas duckdb_sequences duckdb_table_sample duckdb_tables duckdb_triggers duckdb_types duckdb_views
		pragma_database_size pragma_metadata_info pragma_show pragma_storage_info pragma_table_info currval stats vector_type`,
	"reports on the engine, with no caller's SQL or data": `duckdb_approx_database_count duckdb_connection_count
		duckdb_eviction_queues duckdb_extension_repositories duckdb_extensions duckdb_external_file_cache
		duckdb_external_resource_types duckdb_memory duckdb_profiling_settings duckdb_settings duckdb_temporary_files`,
	"concerns only the caller's connection": `duckdb_prepared_statements duckdb_variables current_connection_id current_query
		current_query_id current_transaction_id error gen_random_uuid random setseed uuid uuidv4 uuidv7`,
	"uses the log, which only --init-sql can turn on": "duckdb_log_contexts duckdb_logs duckdb_logs_parsed write_log",
	"reads files, which the lockdown limits": `glob parquet_bloom_probe parquet_file_metadata parquet_full_metadata
		parquet_kv_metadata parquet_metadata parquet_page_index parquet_scan parquet_schema read_blob read_csv read_csv_auto
		read_duckdb read_json read_json_auto read_json_objects read_json_objects_auto read_ndjson read_ndjson_auto
		read_ndjson_objects read_parquet read_single_csv_file read_single_json_file read_single_parquet_file read_text
		sniff_csv sql_auto_complete`,
	"runs one SELECT inside the call's own transaction": "query query_table",
	"parses SQL and binds none of it":                   "check_peg_parser sql_tokenize",
	"cannot be given its input from SQL":                "arrow_scan arrow_scan_dumb seq_scan",
	"waits, within the call's deadline":                 "sleep_ms",
}

// refusedPragmas change the engine, write, or run other SQL.
const refusedPragmas = `add_parquet_key copy_database disable_checkpoint_on_shutdown disable_object_cache disable_optimizer
	disable_print_progress_bar disable_profile disable_profiling disable_progress_bar disable_verification
	disable_verify_parallelism enable_checkpoint_on_shutdown enable_object_cache enable_optimizer enable_print_progress_bar
	enable_profile enable_profiling enable_progress_bar enable_verification force_checkpoint import_database
	json_execute_serialized_sql verify_parallelism`

// expectClassified fails on any difference between DuckDB's functions and a list of them.
func expectClassified(t *testing.T, condition string, classified []string) {
	t.Helper()
	rows, err := duckfile.Run(":memory:", "SELECT DISTINCT function_name FROM duckdb_functions() WHERE "+condition)
	if err != nil {
		t.Fatal(err)
	}
	existing := slices.Concat(rows...)
	for _, name := range existing {
		if !slices.Contains(classified, name) {
			t.Errorf("%s is not classified: find out what it does, and list it here or in the check", name)
		}
	}
	for _, name := range classified {
		if !slices.Contains(existing, name) {
			t.Errorf("%s is classified, but DuckDB no longer has it", name)
		}
	}
}

func TestEveryFunctionThatCouldHaveAnEffectIsClassified(t *testing.T) {
	guarded := slices.Collect(maps.Keys(check.EffectfulFunctions))
	for _, function := range check.ForbiddenFunctions {
		guarded = append(guarded, function.Name)
	}
	harmless := strings.Fields(strings.Join(slices.Collect(maps.Values(harmlessFunctions)), " "))
	// json_serialize_plan declares no side effect, but planning has some.
	expectClassified(t, "function_type IN ('table', 'table_macro') OR has_side_effects OR function_name = 'json_serialize_plan'",
		slices.Concat(guarded, harmless))

	conn := connect(t)
	for _, name := range slices.Concat(guarded, harmless) {
		if got := kinds(conn, "FROM "+name+"()"); got == "Error" || (got == "Read") != slices.Contains(harmless, name) {
			t.Errorf("a call of %s is %s", name, got)
		}
	}
}

func TestEveryPragmaIsClassified(t *testing.T) {
	refused := strings.Fields(refusedPragmas)
	expectClassified(t, "function_type = 'pragma'", slices.Concat(check.ReadingPragmas, refused))

	statements := map[string][]string{}
	for want, names := range map[string][]string{"Read": check.ReadingPragmas, "Forbidden": refused} {
		for _, name := range names {
			statements[want] = append(statements[want], `PRAGMA "`+name+`"`)
		}
	}
	expect(t, statements)
}
