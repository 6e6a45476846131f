package table

import (
	"context"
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
	unpin    func() // nil in the writer
}

// epoch is a stretch of commits of which only the last makes files obsolete.
// Those may go once its snapshots, and all earlier ones, are released.
type epoch struct {
	snapshots int
	obsolete  obsolete
}

// Snapshot returns a snapshot that holds every commit that has returned.
func (s *Store) Snapshot() (*Snapshot, error) {
	if s.options.ReadOnly {
		return s.follow()
	}
	return s.latestSnapshot()
}

func (s *Store) checkOpen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	return nil
}

// latestSnapshot returns a snapshot of the last catalog that was published.
func (s *Store) latestSnapshot() (*Snapshot, error) {
	c, e, err := s.hold()
	if err != nil {
		return nil, err
	}
	return s.newSnapshot(c, e), nil
}

// published returns the latest catalog, without a hold on its files.
func (s *Store) published() *catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

// newSnapshot takes over a hold on an epoch.
func (s *Store) newSnapshot(c *catalog, e *epoch) *Snapshot {
	return &Snapshot{store: s, catalog: c, epoch: e, lease: s.data.NewLease()}
}

// hold returns the latest catalog, and keeps its files until unhold.
func (s *Store) hold() (*catalog, *epoch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, nil, ErrClosed
	}
	e := s.epochs[len(s.epochs)-1]
	e.snapshots++
	return s.catalog, e, nil
}

func (s *Store) unhold(e *epoch) {
	s.mu.Lock()
	e.snapshots--
	frees := len(s.epochs) > 1 && s.epochs[0].snapshots == 0
	s.mu.Unlock()
	if frees {
		s.collect()
	}
}

// endEpoch has files removed after the snapshots so far. The caller holds mu.
func (s *Store) endEpoch(files obsolete) {
	if !files.empty() {
		s.epochs[len(s.epochs)-1].obsolete = files
		s.epochs = append(s.epochs, &epoch{})
	}
}

// collect removes the files that no snapshot can read, and tries again those
// that would not go before.
func (s *Store) collect() {
	s.mu.Lock()
	unused := s.unremoved
	s.unremoved = obsolete{}
	for len(s.epochs) > 1 && s.epochs[0].snapshots == 0 {
		unused.add(s.epochs[0].obsolete)
		s.epochs = s.epochs[1:]
	}
	s.mu.Unlock()
	if s.options.ReadOnly {
		s.data.Evict(unused.data...)
		return
	}
	if unused = s.sweeper.due(unused); unused.empty() {
		return
	}
	left := s.remove(unused)
	s.mu.Lock()
	s.unremoved.add(left)
	s.mu.Unlock()
}

// SetContext has the snapshot's waits for cold storage end with ctx.
func (s *Snapshot) SetContext(ctx context.Context) { s.lease.SetContext(ctx) }

// Branch returns a lease on the snapshot's columns, whose waits for cold storage end
// with ctx. It is released with the snapshot, if not before.
func (s *Snapshot) Branch(ctx context.Context) *partition.Lease { return s.lease.Branch(ctx) }

// Commit returns the number of the last commit that the snapshot holds.
func (s *Snapshot) Commit() uint64 { return s.catalog.lastCommit }

// Position returns the last position that was committed for a source.
func (s *Snapshot) Position(source string) (int64, bool) {
	position, ok := s.catalog.positions[source]
	return position, ok
}

// Table finds a table by its name, in any letter case.
func (s *Snapshot) Table(name string) (*Table, bool) { return s.catalog.table(name) }

// Tables returns the tables in the order of their names.
func (s *Snapshot) Tables() []*Table {
	tables := slices.DeleteFunc(slices.Clone(s.catalog.tables), (*Table).Hidden)
	slices.SortFunc(tables, func(a, b *Table) int { return strings.Compare(a.key, b.key) })
	return tables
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
	s.store.unhold(s.epoch)
	if s.unpin != nil {
		s.unpin()
	}
}
