package duckdb

import (
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

// scratchState tracks what a session would lose if the engine restarted.
type scratchState struct {
	// hasState is set once the caller has done anything but read, and
	// hasSettings once that includes USE, a setting or a variable.
	hasState, hasSettings atomic.Bool
	// madeTemps holds the names of temp objects, in lower case, until they are reported.
	madeTemps atomic.Pointer[[]string]
}

// Scratch is what a session would lose if the engine restarted.
type Scratch struct {
	// Any says that there is something, and Settings that losing it could change an answer without failing it.
	Any, Settings bool
	// NewTemps names the temp objects that were made since the last report.
	NewTemps []string
}

// Scratch reports on the session's state.
func (s *scratchState) Scratch() Scratch {
	return Scratch{Any: s.hasState.Load(), Settings: s.hasSettings.Load(), NewTemps: s.takeTempNames()}
}

func (s *scratchState) takeTempNames() []string {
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
	if keepsSettings || script.Has(check.CreateTemp, check.Attach, check.Prepare) || (hasMemorySource && script.Has(check.Change)) {
		s.hasState.Store(true)
	}
	if keepsSettings {
		s.hasSettings.Store(true)
	}
}

func (s *scratchState) noteTempNames(script check.Script) {
	names := s.takeTempNames()
	for _, statement := range script {
		for _, action := range statement.Actions {
			if action.Kind == check.CreateTemp && len(action.Targets) > 0 {
				names = append(names, action.Targets[0].Name[len(action.Targets[0].Name)-1])
			}
		}
	}
	s.madeTemps.Store(&names)
}

// changesSettings reports whether a script changes the schema, a setting or a variable.
func changesSettings(script check.Script) bool {
	return script.Has(check.Setting, check.SessionState, check.Variable)
}
