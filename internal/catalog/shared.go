package catalog

import (
	"slices"
	"sync"
)

// maxShared leaves room for one snapshot of each worker.
const maxShared = 6

// Shared holds the latest snapshots that show no caller's scratch state, so
// that many callers need not each read and keep a large catalog.
type Shared struct {
	mu        sync.Mutex
	snapshots []*Snapshot
}

// meeting returns the snapshots that have what is needed. A nil Shared has none.
func (s *Shared) meeting(need Need) []*Snapshot {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.snapshots), func(snapshot *Snapshot) bool { return !snapshot.meets(need) })
}

func (s *Shared) add(snapshot *Snapshot) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshots = slices.Insert(s.snapshots[:min(len(s.snapshots), maxShared-1)], 0, snapshot)
}

func (s *Snapshot) meets(need Need) bool { return s != nil && (s.hasColumns || !need.Columns) }
