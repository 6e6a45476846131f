package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/partition"
)

// catalog is the state of a database. It never changes; a [draft] makes the next.
type catalog struct {
	counters
	tables    []*Table           // ascending by id
	ids       map[string]uint64  // of the tables, by key
	views     map[string]*View   // by key
	rollups   []*Rollup          // ascending by id
	positions map[string]int64   // by source
	prefixes  map[string]*prefix // by location
	outlets   map[string]*outlet // by location
	logs      []logFile          // those that replay needs, oldest first
	tailBytes int64              // of all tables
	history   history
	lineage   lineage
}

// counters hold the highest number of each kind that has been used.
type counters struct {
	lastCommit  uint64
	lastTable   uint64
	lastSegment uint64
	lastFile    partition.FileID
	lastLog     uint64
}

// place names a partition.
type place struct {
	table uint64
	start int64
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.table, q.table), cmp.Compare(p.start, q.start))
}

func (c *catalog) index(id uint64) (int, bool) {
	return slices.BinarySearchFunc(c.tables, id, func(t *Table, id uint64) int { return cmp.Compare(t.id, id) })
}

// byID returns a table, or nil.
func (c *catalog) byID(id uint64) *Table {
	if i, ok := c.index(id); ok {
		return c.tables[i]
	}
	return nil
}

func (c *catalog) table(name string) (*Table, bool) {
	t := c.byID(c.ids[fold(name)]) // no table has id zero
	return t, t != nil
}

// named is table for callers that need one.
func (c *catalog) named(name string) (*Table, error) {
	if t, ok := c.table(name); ok {
		return t, nil
	}
	return nil, tableError(name, ErrNotFound)
}

// latest returns the catalog's version of a table, which must still have some
// columns of an older one.
func (c *catalog) latest(old *Table, columns []Column) (*Table, error) {
	t := c.byID(old.id)
	if t == nil {
		return nil, fmt.Errorf("%w: it was dropped during the write", tableError(old.Name, ErrNotFound))
	}
	for _, column := range columns {
		if i, ok := t.index(column.ID); !ok || t.Columns[i].Type != column.Type {
			return nil, fmt.Errorf("%w: column %q of table %q has been dropped or given another type", ErrConflict, column.Name, t.Name)
		}
	}
	return t, nil
}

// segments returns those of a partition, if there is one.
func (c *catalog) segments(p place) []*partition.Segment {
	if t := c.byID(p.table); t != nil {
		return t.segments(p.start)
	}
	return nil
}

// placed returns every segment.
func (c *catalog) placed() (all []placed) {
	for _, t := range c.tables {
		for segment := range t.partitions.Segments() {
			all = append(all, placed{t.id, segment})
		}
	}
	return all
}

// onDisk returns a partition's segments without its tail.
func onDisk(segments []*partition.Segment) []*partition.Segment {
	n := len(segments)
	for n > 0 && segments[n-1].InMemory() {
		n--
	}
	return segments[:n]
}

// position returns the index of the segment with an ID, or -1.
func position(segments []*partition.Segment, id uint64) int {
	return slices.IndexFunc(segments, func(s *partition.Segment) bool { return s.ID == id })
}

// sharedPrefix returns how many segments two lists begin with alike.
func sharedPrefix(a, b []*partition.Segment) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// placesOf returns the partitions of some tables.
func placesOf(tables ...*Table) (places []place) {
	for _, t := range tables {
		for _, p := range t.allPartitions() {
			places = append(places, place{t.id, p.Start})
		}
	}
	return places
}
