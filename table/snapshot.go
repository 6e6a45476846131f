package table

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/partition"
)

// Snapshot is the database as one commit left it.
type Snapshot struct {
	store    *Store
	catalog  *catalog
	epoch    *epoch
	lease    *partition.Lease
	released atomic.Bool
}

// epoch is a stretch of commits of which only the last makes files obsolete.
// Those may go once its snapshots, and all earlier ones, are released.
type epoch struct {
	snapshots int
	obsolete  []partition.FileID
}

// Snapshot returns a snapshot that holds every commit that has returned.
func (s *Store) Snapshot() (*Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	e := s.epochs[len(s.epochs)-1]
	e.snapshots++
	return &Snapshot{store: s, catalog: s.catalog, epoch: e, lease: s.data.NewLease()}, nil
}

// publish makes c the catalog of later snapshots.
func (s *Store) publish(c *catalog, obsolete []partition.FileID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog = c
	if len(obsolete) > 0 {
		s.epochs[len(s.epochs)-1].obsolete = obsolete
		s.epochs = append(s.epochs, &epoch{})
	}
}

// collect removes the files that no snapshot can read.
func (s *Store) collect() {
	var unused []partition.FileID
	s.mu.Lock()
	for len(s.epochs) > 1 && s.epochs[0].snapshots == 0 {
		unused = append(unused, s.epochs[0].obsolete...)
		s.epochs = s.epochs[1:]
	}
	s.mu.Unlock()
	for _, id := range unused {
		s.noteRemoval(s.data.Remove(id))
	}
}

// Table finds a table by its name, in any letter case.
func (s *Snapshot) Table(name string) (*Table, bool) { return s.catalog.table(name) }

// Tables returns the tables in the order of their names.
func (s *Snapshot) Tables() []*Table {
	return slices.SortedFunc(slices.Values(s.catalog.tables), func(a, b *Table) int {
		return strings.Compare(a.key, b.key)
	})
}

// Column returns the reader of a column in a segment of one of the snapshot's
// tables. The reader, and whatever it yields, is valid until Release.
func (s *Snapshot) Column(seg *partition.Segment, c Column) (*column.Reader, error) {
	if s.released.Load() {
		return nil, ErrClosed
	}
	return s.lease.Column(seg, c.ID, c.Type)
}

// ExplainFault turns a fault in reading the snapshot's columns into an
// [ErrCorrupt] that says where.
func (s *Snapshot) ExplainFault(fault error) error { return s.lease.ExplainFault(fault) }

// Release lets go of the snapshot's files. Releasing again does nothing.
func (s *Snapshot) Release() {
	if s.released.Swap(true) {
		return
	}
	s.lease.Release()
	s.store.mu.Lock()
	s.epoch.snapshots--
	s.store.mu.Unlock()
	s.store.collect()
}
