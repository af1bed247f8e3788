package capi

// #include "v2.h"
import "C"

// Set changes a setting of the instance as SET does, the lock included. It runs
// no statement, so it works when there is no memory left for one.
func (in *Instance) Set(option Option) error {
	const defaultScope = 0
	var owned texts
	defer owned.free()
	var config C.dg_config
	must(C.duckdb_v2_instance_get_config(in.handle, &config, nil))
	return try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_config_set_option_text(config, owned.add(option.Name), owned.add(option.Value), defaultScope, e)
	})
}
