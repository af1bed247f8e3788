package duckdb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// harmlessSettings are those that --allow-set opens. They change how SQL is
// read or planned, never what it can reach or use up.
var harmlessSettings = []string{
	"asof_loop_join_threshold", "binary_as_string", "calendar", "default_collation", "default_null_order", "default_order",
	"disable_timestamptz_casts", "disabled_optimizers", "dynamic_or_filter_threshold", "enable_optimizer",
	"enable_progress_bar", "explain_output", "ieee_floating_point_ops", "index_scan_max_count", "index_scan_percentage",
	"integer_division", "late_materialization_max_rows", "merge_join_threshold", "nested_loop_join_threshold", "null_order",
	"order_by_non_integer_literal", "ordered_aggregate_threshold", "perfect_ht_threshold", "pivot_filter_threshold",
	"prefer_range_joins", "preserve_insertion_order", "scalar_subquery_error_on_multiple_rows",
}

func (e *Engine) permitSetting(action check.Action) error {
	if !e.options.AllowSet {
		return engine.Refuse(action.What, "settings are locked").WithHint("SET TimeZone and SET VARIABLE work. Others need --allow-set or --init-sql.")
	}
	value := ""
	if action.Literal != nil {
		value = sqltext.Unquote(action.Literal.Text)
	}
	switch action.Name {
	case "threads", "worker_threads":
		if n, err := strconv.Atoi(value); err != nil || n > e.threads {
			return engine.Refuse(action.What, "it can only be set to a number up to "+strconv.Itoa(e.threads)).WithHint("--threads sets the limit.")
		}
	case "memory_limit", "max_memory":
		if n, err := humanize.ParseBytes(value); err != nil || n > uint64(e.memoryLimit) || strings.Contains(value, ",") {
			return engine.Refuse(action.What, "it can only be set to a size up to "+humanize.Bytes(uint64(e.memoryLimit))).WithHint("--memory-limit sets the limit.")
		}
	default:
		if !slices.Contains(harmlessSettings, action.Name) {
			return engine.Refuse(action.What, "--allow-set does not cover settings that could widen access or lift a limit").
				WithHint("The server's operator can set it with --init-sql.")
		}
	}
	return nil
}
