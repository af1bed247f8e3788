package duckdb

import (
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/source"
)

// Scratch is what a session would lose if the engine restarted.
type Scratch struct {
	// Any says that there is something, and Settings that losing it could change an answer without failing it.
	Any, Settings bool
	// NewTemps names the temp objects that were made since the last report.
	NewTemps []string
}

// Scratch reports on the session's state.
func (s *Session) Scratch() Scratch {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.scratch
	s.scratch.NewTemps = nil
	return report
}

func (s *Session) state() Scratch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scratch
}

// note records what a script that is about to run may leave behind.
func (s *Session) note(script check.Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inMemory := slices.ContainsFunc(s.engine.options.Sources, func(s source.Source) bool { return s.Path == "" && s.Data == "" })
	state := &s.scratch
	state.Settings = state.Settings || (!s.transient && changesSettings(script))
	state.Any = state.Any || state.Settings || script.Has(check.CreateTemp, check.Attach, check.Prepare) || (inMemory && script.Has(check.Change))
	for _, statement := range script {
		for _, action := range statement.Actions {
			if action.Kind == check.CreateTemp && len(action.Targets) > 0 {
				state.NewTemps = append(state.NewTemps, action.Targets[0].Name[len(action.Targets[0].Name)-1])
			}
		}
	}
}

// changesSettings reports whether a script changes the schema, a setting or a variable.
func changesSettings(script check.Script) bool {
	return script.Has(check.Setting, check.SessionState, check.Variable)
}
