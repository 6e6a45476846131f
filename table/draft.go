package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

// draft is a catalog being changed by one goroutine. It copies what it changes,
// so a draft that fails is simply dropped. Changes to partitions show in
// [draft.segments] at once, and in the tables after [draft.build].
type draft struct {
	catalog
	store *Store
	mem   *memory.Account
	lease *partition.Lease // nil until needed
	ctx   context.Context  // if not nil, ends the lease's waits for cold storage

	owns    struct{ tables, ids, views, positions bool }
	pending map[place][]*partition.Segment
	touched map[place]bool // every place that has been pending
	// staged holds the files that have been written for the draft.
	staged fileSizes
	// forwards link replaced segments to their successors, once committed.
	forwards []func()

	// gathered holds the small logged inserts that are not segments yet.
	gathered map[uint64]*gathering
	// unlogged holds the tables whose tails the log would no longer rebuild.
	unlogged map[uint64]bool
	// patched gives the ID of what an update made of a segment, and origins
	// leads from there back to the segment before all updates.
	patched map[uint64]uint64
	origins map[uint64]*partition.Segment
	// arrivals holds the new segments of tables that have a TTL.
	arrivals    map[uint64][]*partition.Segment
	rowsWritten int64
	// changed holds what has become of the rows of followed tables, and unmerged
	// the tails whose segments keep their IDs for that until the group is sealed.
	changed  map[uint64]*rowChanges
	unmerged []place
	// replaying says that its commits have been acknowledged, and cannot fail.
	replaying bool
	// readPatch says that an edit applied to it had a patch.
	readPatch bool
}

// newDraft starts from c. The draft must be released before files that it has
// read can be removed.
func (s *Store) newDraft(c *catalog) *draft { return &draft{catalog: *c, store: s, mem: s.memory} }

// put adds to a map that may not have been made yet.
func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// sortedKeys gives work on a map an order that a simulation can repeat.
func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func (d *draft) reader() *partition.Lease {
	if d.lease == nil {
		d.lease = d.store.data.NewLease()
		d.lease.SetContext(d.ctx)
	}
	return d.lease
}

func (d *draft) release() {
	if d.lease != nil {
		d.lease.Release()
		d.lease = nil
	}
}

func (d *draft) ownTables() []*Table {
	if !d.owns.tables {
		d.tables, d.owns.tables = slices.Clone(d.tables), true
	}
	return d.tables
}

func (d *draft) ownIDs() *map[string]uint64 {
	if !d.owns.ids {
		d.ids, d.owns.ids = maps.Clone(d.ids), true
	}
	return &d.ids
}

// putTable adds a table, or replaces the one with its id.
func (d *draft) putTable(t Table) error {
	if t.key = fold(t.Name); t.hidden {
		t.key = ""
	}
	if id, taken := d.ids[t.key]; taken && id != t.id {
		return tableError(t.Name, ErrExists)
	}
	if v, taken := d.views[t.key]; taken {
		return viewError(v.Name, ErrExists)
	}
	i, exists := d.index(t.id)
	if !exists {
		d.tables = slices.Insert(d.ownTables(), i, &Table{})
	}
	if old := d.tables[i].key; old != t.key {
		delete(*d.ownIDs(), old)
		put(d.ownIDs(), t.key, t.id)
	}
	d.ownTables()[i] = &t
	return nil
}

// revise replaces a table, which exists, by a copy that the caller may change.
func (d *draft) revise(id uint64) *Table {
	i, _ := d.index(id)
	d.ownTables()[i] = new(*d.tables[i])
	return d.tables[i]
}

func (d *draft) dropTable(t *Table) {
	i, _ := d.index(t.id)
	d.tailBytes -= d.tables[i].tail.bytes
	d.tables = slices.Delete(d.ownTables(), i, i+1)
	delete(*d.ownIDs(), t.key)
	d.forgetRollup(t.id)
	maps.DeleteFunc(d.pending, func(p place, _ []*partition.Segment) bool { return p.table == t.id })
}

func (d *draft) setPosition(source string, position int64) {
	if !d.owns.positions {
		d.positions, d.owns.positions = maps.Clone(d.positions), true
	}
	put(&d.positions, source, position)
}

// advance stores a commit's positions, or none unless all of them are news.
func (d *draft) advance(positions []wal.Position) error {
	for _, p := range positions {
		if stored, ok := d.positions[p.Source]; ok && p.Position <= stored {
			return fmt.Errorf("%w: source %q is at %d, and this commit at %d", ErrStalePosition, p.Source, stored, p.Position)
		}
	}
	for _, p := range positions {
		d.setPosition(p.Source, p.Position)
	}
	return nil
}

// segments returns those of a partition. They are for reading only.
func (d *draft) segments(p place) []*partition.Segment {
	if segments, ok := d.pending[p]; ok {
		return segments
	}
	return d.catalog.segments(p)
}

// splice replaces n segments of a partition, from index i on.
func (d *draft) splice(p place, i, n int, with ...*partition.Segment) {
	segments, ok := d.pending[p]
	if !ok {
		old := d.catalog.segments(p)
		segments = append(make([]*partition.Segment, 0, len(old)+1), old...)
		put(&d.touched, p, true)
	}
	put(&d.pending, p, slices.Replace(segments, i, i+n, with...))
}

// build returns the catalog as it stands. The draft may be changed further.
func (d *draft) build() *catalog {
	places := slices.SortedFunc(maps.Keys(d.pending), place.compare)
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n].table == places[0].table {
			n++
		}
		d.buildTable(d.revise(places[0].table), places[:n])
		places = places[n:]
	}
	clear(d.pending)
	d.owns.tables, d.owns.ids, d.owns.views, d.owns.positions = false, false, false, false
	return new(d.catalog)
}

func (d *draft) buildTable(t *Table, places []place) {
	var appended []*partition.Segment // which is quicker all at once
	before := t.tail
	t.tail.starts = slices.Clip(t.tail.starts)
	emptied := false
	for _, p := range places {
		old, now := t.segments(p.start), d.pending[p]
		kept := sharedPrefix(old, now)
		if kept == len(old) {
			appended = append(appended, now[kept:]...)
		} else {
			t.partitions = t.partitions.Replace(p.start, slices.Clip(now))
		}
		t.tail.count(old[kept:], -1)
		t.tail.count(now[kept:], +1)
		if had, has := hasTail(old), hasTail(now); has && !had {
			t.tail.starts = append(t.tail.starts, p.start)
		} else if had && !has {
			emptied = true
		}
	}
	if len(appended) > 0 {
		t.partitions = t.partitions.With(appended)
	}
	if emptied {
		t.tail.starts = slices.DeleteFunc(slices.Clone(t.tail.starts), func(start int64) bool { return !hasTail(t.segments(start)) })
	}
	d.tailBytes += t.tail.bytes - before.bytes
}
