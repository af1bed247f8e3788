package duckdb

import (
	"cmp"
	"reflect"

	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
)

// SetRereads gives the session the options by which its caller reads data files.
func (s *Session) SetRereads(rereads datatable.Rereads) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(rereads)+len(s.rereads) == 0 || reflect.DeepEqual(rereads, s.rereads) {
		return
	}
	s.rereads = rereads
	s.engine.version.Add(1)
	if !s.engine.options.ManyCallers {
		s.engine.data.Adopt(rereads)
	}
}

// ownRereads returns the options by which its tables differ from those of the engine's other sessions.
func (s *Session) ownRereads() datatable.Rereads {
	if !s.engine.options.ManyCallers {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rereads
}

func (s *Session) refresh() error {
	return cmp.Or(s.engine.data.Refresh(), s.engine.data.Contest(s.ownRereads()))
}
