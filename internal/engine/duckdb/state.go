package duckdb

import (
	"slices"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

// scratchState tracks what a session would lose if the engine restarted.
type scratchState struct {
	// hasState is set once the caller has done anything but read, and
	// hasSettings once that includes USE, a setting or a variable.
	hasState, hasSettings atomic.Bool
	// madeTemps holds the names of temp objects, in lower case, until TakeTempNames.
	madeTemps atomic.Pointer[[]string]
}

// HasState reports whether the caller would lose anything if the engine restarted.
func (s *scratchState) HasState() bool { return s.hasState.Load() }

// HasSettings reports whether that loss could change an answer without failing it.
func (s *scratchState) HasSettings() bool { return s.hasSettings.Load() }

// TakeTempNames returns the names of the temp objects that were made since it last did.
func (s *scratchState) TakeTempNames() []string {
	if names := s.madeTemps.Swap(nil); names != nil {
		return *names
	}
	return nil
}

// note records what a script that is about to run may leave behind.
func (s *scratchState) note(script check.Script, transient, hasMemorySource bool) {
	if script.Has(check.CreateTemp) {
		s.noteTempNames(script)
	}
	keepsSettings := !transient && changesSettings(script)
	if keepsSettings || script.Has(check.CreateTemp, check.Attach) || prepares(script) || (hasMemorySource && script.Has(check.Change)) {
		s.hasState.Store(true)
	}
	if keepsSettings {
		s.hasSettings.Store(true)
	}
}

func (s *scratchState) noteTempNames(script check.Script) {
	names := s.TakeTempNames()
	for _, statement := range script {
		for _, action := range statement.Actions {
			if action.Kind == check.CreateTemp && len(action.Targets) > 0 {
				names = append(names, action.Targets[0].Name[len(action.Targets[0].Name)-1])
			}
		}
	}
	s.madeTemps.Store(&names)
}

func isPrepared(a check.Action) bool { return a.What == "PREPARE" || a.What == "DEALLOCATE" }

func prepares(script check.Script) bool {
	return slices.ContainsFunc(script, func(s check.Statement) bool { return slices.ContainsFunc(s.Actions, isPrepared) })
}

// changesSettings reports whether a script changes the schema, a setting or a variable.
func changesSettings(script check.Script) bool {
	return slices.ContainsFunc(script, func(s check.Statement) bool {
		return s.Has(check.Setting, check.SessionState) && !slices.ContainsFunc(s.Actions, isPrepared)
	})
}
