package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// edit is what one commit does to the catalog. It is stored as varints, with
// names behind their lengths:
//
//	edit     lastCommit lastTable lastFile change...
//	change   1 table name time period lastColumnID count column...
//	         2 table
//	         3 table count segment...
//	column   id name type notNull
//	segment  partition minTime maxTime rows firstCommit lastCommit count extent...
//	extent   columnID file offset length
type edit struct {
	counters
	changes []change
}

// change is one step of an edit.
type change interface {
	encode(*encoder)
	// apply changes a catalog, and returns the files that it no longer uses.
	apply(*catalog) ([]partition.FileID, error)
}

// The tags of the changes.
const (
	tagCreateTable = 1 + iota
	tagDropTable
	tagAddSegments
)

type createTable struct{ table *Table }

type dropTable struct{ table uint64 }

type addSegments struct {
	table    uint64
	segments []*partition.Segment
}

func (e *edit) encode(w *encoder) {
	w.uints(e.lastCommit, e.lastTable, uint64(e.lastFile))
	for _, ch := range e.changes {
		ch.encode(w)
	}
}

func decodeEdit(data []byte) (*edit, error) {
	r := &decoder{rest: data}
	e := &edit{counters: counters{lastCommit: r.uint(), lastTable: r.uint(), lastFile: partition.FileID(r.uint())}}
	for len(r.rest) > 0 {
		switch tag := r.uint(); tag {
		case tagCreateTable:
			e.changes = append(e.changes, createTable{r.table()})
		case tagDropTable:
			e.changes = append(e.changes, dropTable{r.uint()})
		case tagAddSegments:
			e.changes = append(e.changes, addSegments{r.uint(), r.segments()})
		default:
			r.fail(fmt.Errorf("unknown change %d", tag))
		}
	}
	return e, r.err
}

func (ch createTable) encode(w *encoder) {
	t := ch.table
	w.uints(tagCreateTable, t.id)
	w.name(t.Name)
	w.ints(int64(t.Time))
	w.uints(uint64(t.PartitionBy), uint64(t.lastColumnID), uint64(len(t.Columns)))
	for _, c := range t.Columns {
		w.uints(uint64(c.ID))
		w.name(c.Name)
		w.uints(uint64(c.Type), uint64(vec.BoolValue(c.NotNull).Int))
	}
}

func (r *decoder) table() *Table {
	t := &Table{id: r.uint()}
	t.Name, t.Time, t.PartitionBy = r.name(), int(r.int()), partition.Period(r.uint())
	t.key, t.lastColumnID = fold(t.Name), uint32(r.uint())
	t.Columns = make([]Column, r.count())
	for i := range t.Columns {
		t.Columns[i] = Column{ID: uint32(r.uint()), Name: r.name(), Type: vec.Type(r.uint()), NotNull: r.uint() != 0}
	}
	if err := t.validate(); err != nil {
		r.fail(err)
	}
	return t
}

func (ch dropTable) encode(w *encoder) { w.uints(tagDropTable, ch.table) }

func (ch addSegments) encode(w *encoder) {
	w.uints(tagAddSegments, ch.table, uint64(len(ch.segments)))
	for _, s := range ch.segments {
		w.ints(s.Partition, s.MinTime, s.MaxTime)
		w.uints(uint64(s.Rows), s.FirstCommit, s.LastCommit, uint64(len(s.Columns)))
		for i := range s.Columns {
			c := &s.Columns[i]
			w.uints(uint64(c.ID), uint64(c.File), uint64(c.Offset), uint64(c.Length))
		}
	}
}

func (r *decoder) segments() []*partition.Segment {
	segments := make([]*partition.Segment, r.count())
	for i := range segments {
		s := &partition.Segment{Partition: r.int(), MinTime: r.int(), MaxTime: r.int()}
		s.Rows, s.FirstCommit, s.LastCommit = int(r.size()), r.uint(), r.uint()
		s.Columns = make([]partition.Column, r.count())
		for j := range s.Columns {
			c := &s.Columns[j]
			c.ID, c.File, c.Offset, c.Length = uint32(r.uint()), partition.FileID(r.uint()), r.size(), r.size()
		}
		segments[i] = s
	}
	return segments
}

type encoder struct{ bytes []byte }

func (w *encoder) uints(values ...uint64) {
	for _, x := range values {
		w.bytes = binary.AppendUvarint(w.bytes, x)
	}
}

func (w *encoder) ints(values ...int64) {
	for _, x := range values {
		w.bytes = binary.AppendVarint(w.bytes, x)
	}
}

func (w *encoder) name(s string) {
	w.uints(uint64(len(s)))
	w.bytes = append(w.bytes, s...)
}

// decoder remembers its first error, and yields zeros after it.
type decoder struct {
	rest []byte
	err  error
}

var errBadNumber = errors.New("a number is cut short or out of range")

func (r *decoder) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// skip passes a varint, given the length that package binary reported.
func (r *decoder) skip(n int) {
	if n <= 0 {
		r.fail(errBadNumber)
		return
	}
	r.rest = r.rest[n:]
}

func (r *decoder) uint() uint64 {
	x, n := binary.Uvarint(r.rest)
	r.skip(n)
	return x
}

func (r *decoder) int() int64 {
	x, n := binary.Varint(r.rest)
	r.skip(n)
	return x
}

// size reads a number that can be added to another without overflow.
func (r *decoder) size() int64 {
	x := r.uint()
	if x > math.MaxInt64/2 {
		r.fail(errBadNumber)
		return 0
	}
	return int64(x)
}

// count reads the number of things that follow, each of at least a byte.
func (r *decoder) count() int {
	n := r.uint()
	if n > uint64(len(r.rest)) {
		r.fail(errBadNumber)
		return 0
	}
	return int(n)
}

func (r *decoder) name() string {
	n := r.count()
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}
