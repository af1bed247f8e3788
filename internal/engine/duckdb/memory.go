package duckdb

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/source"
)

// memoryShare is an engine's part of the memory limit.
type memoryShare struct {
	setting sync.Mutex
	// others is how many other engines run, and fitted how many DuckDB's limit leaves room for.
	others, fitted atomic.Int64
}

// ShareMemory divides the memory limit with so many other engines.
func (e *Engine) ShareMemory(others int) {
	if e.options.HasSiblings && e.share.others.Swap(int64(others)) != int64(others) {
		go e.fitMemory() // it may have to spill
	}
}

// fitMemory makes DuckDB keep to the engine's share. That fails while it holds
// more that it cannot spill, so each call tries again.
func (e *Engine) fitMemory() {
	if e.share.fitted.Load() != e.share.others.Load() {
		e.resetMemoryLimit()
	}
}

// resetMemoryLimit also undoes a caller's SET memory_limit.
func (e *Engine) resetMemoryLimit() {
	e.share.setting.Lock()
	defer e.share.setting.Unlock()
	others := e.share.others.Load()
	if e.instance.Set(capi.Option{Name: "memory_limit", Value: bytesSetting(e.limitWith(others))}) == nil {
		e.share.fitted.Store(others)
	}
}

// limitWith is DuckDB's own limit beside so many other engines. An import holds
// a file's blocks outside DuckDB, whose cache would otherwise fill all of the limit.
func (e *Engine) limitWith(others int64) int64 {
	const importReserve = 256 << 20
	share := e.memoryLimit / (others + 1)
	if slices.ContainsFunc(e.options.Sources, source.Source.TakesOptions) {
		share -= min(importReserve, share/4)
	}
	return share
}
