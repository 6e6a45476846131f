package table

import (
	"bytes"
	"slices"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// An edit is the difference between the durable parts of two catalogs: all but
// their memory segments. It is stored as varints, with text behind its length:
//
//	edit     lastCommit lastTable lastSegment lastFile lastLog count log... change...
//	log      number end lastCommit
//	change   1 table                               drop a table
//	         2 table name time period ttlN ttlUnit lastColumnID count column... count key... count doubt...
//	         3 table commit                        it is flushed up to a commit
//	         4 table start at removed count entry... replace segments of a partition
//	         5 source position
//	         6 file bytes                          what a data file held at first
//	         7 name query store count column...    add or replace a view; its columns are names
//	         8 name                                drop a view
//	        20 location home token previous count after...  claim a location in cold storage
//	        21 location                            give it up
//	        22 location table n unit home token    publish a table there, every so often
//	        23 location                            stop that
//	        30 to 32                               see rollup_edit.go
//	        40, 41                                 see [history] and [rowChanges]
//	        50                                     see [lineage]
//	after    table n unit
//	column   id name type notNull textIndex
//	doubt    start since cause
//	entry    id segment? deaths                    the segment unless it is among those removed
//	segment  minTime maxTime rows firstCommit lastCommit revised object count extent...
//	object   0, or else columns location file nonce
//	extent   columnID file offset length patch remote?   the last if there is an object
//	patch    a [column.Patch], as text
//	remote   offset size                           zeros for a local column
//	deaths   the pages of the bitmap that have changed, as text
type edit struct {
	encoder
	// changed says that the edit has more to record than counters.
	changed        bool
	added, removed []placed
}

// The tags of the changes.
const (
	tagDropTable = 1 + iota
	tagPutTable
	tagFlushed
	tagSegments
	tagPosition
	tagFile
	tagPutView
	tagDropView

	tagPutPrefix, tagDropPrefix = 20, 21
	tagPutOutlet, tagDropOutlet = 22, 23
)

// placed is a segment and its table.
type placed struct {
	table   uint64
	segment *partition.Segment
}

// newEdit returns the edit from one catalog to another, whose partitions differ
// only in some places. Sizes covers the files that are new.
func newEdit(from, to *catalog, places []place, sizes fileSizes) *edit {
	e := &edit{}
	e.uints(to.lastCommit, to.lastTable, to.lastSegment, uint64(to.lastFile), to.lastLog, uint64(len(to.logs)))
	for _, l := range to.logs {
		e.uints(l.number, uint64(l.end), l.lastCommit)
	}
	head := len(e.bytes)
	e.tables(from, to)
	e.views(from, to)
	e.prefixes(from, to)
	e.outlets(from, to)
	e.rollups(from, to)
	e.history(&from.history, &to.history)
	e.lineage(from.lineage, to.lineage)
	for _, p := range places {
		if to.byID(p.table) != nil {
			e.partition(p, onDisk(from.segments(p)), onDisk(to.segments(p)))
		}
	}
	for _, source := range sortedKeys(to.positions) {
		if old, ok := from.positions[source]; !ok || old != to.positions[source] {
			e.uints(tagPosition)
			e.text(source)
			e.ints(to.positions[source])
		}
	}
	for _, id := range sortedKeys(sizes) {
		e.uints(tagFile, uint64(id), uint64(sizes[id]))
	}
	e.changed = len(e.bytes) > head || !slices.Equal(from.logs, to.logs)
	return e
}

// wholeEdit returns the edit that makes c from nothing.
func wholeEdit(c *catalog, sizes fileSizes) *edit {
	return newEdit(&catalog{}, c, placesOf(c.tables...), sizes)
}

func (e *edit) tables(from, to *catalog) {
	kept := to.tables
	for _, t := range from.tables {
		for len(kept) > 0 && kept[0].id < t.id {
			kept = kept[1:]
		}
		if len(kept) == 0 || kept[0].id != t.id {
			e.uints(tagDropTable, t.id)
			for s := range t.partitions.Segments() {
				if !s.InMemory() {
					e.removed = append(e.removed, placed{t.id, s})
				}
			}
		}
	}
	for i, t := range to.tables {
		if i < len(from.tables) && from.tables[i] == t {
			continue
		}
		old := from.byID(t.id)
		if old == t {
			continue
		}
		if definition := t.definition(); old == nil || !bytes.Equal(definition, old.definition()) {
			e.bytes = append(e.bytes, definition...)
		}
		if t.flushed != 0 && (old == nil || old.flushed != t.flushed) {
			e.uints(tagFlushed, t.id, t.flushed)
		}
	}
}

func (t *Table) definition() []byte {
	var w encoder
	if t.hidden {
		w.uints(tagPutStore, t.id)
	} else {
		w.uints(tagPutTable, t.id)
	}
	w.text(t.Name)
	w.ints(int64(t.Time))
	w.uints(uint64(t.PartitionBy), uint64(t.TTL.N), uint64(t.TTL.Unit), uint64(t.lastColumnID))
	w.columns(t.Columns)
	w.uints(uint64(len(t.DedupKeys)))
	for _, key := range t.DedupKeys {
		w.uints(uint64(key))
	}
	w.uints(uint64(len(t.doubts)))
	for _, d := range t.doubts {
		w.ints(d.start)
		w.uints(d.since)
		w.text(d.cause)
	}
	return w.bytes
}

func (w *encoder) columns(columns []Column) {
	w.uints(uint64(len(columns)))
	for _, c := range columns {
		w.uints(uint64(c.ID))
		w.text(c.Name)
		w.uints(uint64(c.Type), uint64(vec.BoolValue(c.NotNull).Int), uint64(vec.BoolValue(c.TextIndex).Int))
	}
}

func (e *edit) partition(p place, old, now []*partition.Segment) {
	at := sharedPrefix(old, now)
	old, now = old[at:], now[at:]
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	if len(old)+len(now) == 0 {
		return
	}
	e.uints(tagSegments, p.table)
	e.ints(p.start)
	e.uints(uint64(at), uint64(len(old)), uint64(len(now)))
	for _, s := range now {
		e.uints(s.ID)
		var known partition.Dead
		if i := position(old, s.ID); i >= 0 {
			known = old[i].Dead
		} else {
			e.segment(s)
			e.added = append(e.added, placed{p.table, s})
		}
		e.text(string(s.Dead.AppendSince(nil, known)))
	}
	for _, s := range old {
		if position(now, s.ID) < 0 {
			e.removed = append(e.removed, placed{p.table, s})
		}
	}
}

func (e *edit) segment(s *partition.Segment) {
	e.ints(s.MinTime, s.MaxTime)
	e.uints(uint64(s.Rows), s.FirstCommit, s.LastCommit, s.Revised)
	o := s.Object()
	if o == nil {
		e.uints(0)
	} else {
		e.uints(uint64(o.Columns))
		e.text(o.Location)
		e.uints(uint64(o.File), o.Nonce)
	}
	e.uints(uint64(len(s.Columns)))
	for i := range s.Columns {
		c := &s.Columns[i]
		e.uints(uint64(c.ID), uint64(c.File), uint64(c.Offset), uint64(c.Length))
		e.text(string(c.Patch))
		if o != nil {
			e.uints(uint64(c.Remote.Offset), uint64(c.Remote.Size))
		}
	}
}
