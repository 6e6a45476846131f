package partition

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// InMemory turns a batch of any length and order into one segment for each
// partition, in time order and without commit numbers. Rows that tie keep
// their order. The segments share no memory with b.
func InMemory(shape Shape, b *vec.Batch) ([]*Segment, error) {
	if b.Rows == 0 {
		return nil, nil
	}
	if err := checkBatch(shape.Fields, b, b.Rows); err != nil {
		return nil, err
	}
	w := newWorkbench(b.Rows, nil, nil)
	defer w.release()
	if shape.Time < 0 {
		s := &Segment{Rows: b.Rows}
		s.Partition, _ = unpartitioned(0)
		return []*Segment{s}, w.writeBatch(s, shape, b, nil)
	}
	times := b.Cols[shape.Time]
	if times.MayHaveNulls() && asm.Count(times.Valid) < b.Rows {
		return nil, errors.New("the designated timestamp cannot be NULL")
	}
	return w.writePartitions(shape, b, times.Ints)
}

// checkBatch reports whether b has so many rows of each field.
func checkBatch(fields []Field, b *vec.Batch, rows int) error {
	fits := func(f Field, v *vec.Vector) bool { return v.Type.Layout() == f.Type.Layout() && v.Len() == rows }
	if !slices.EqualFunc(fields, b.Cols, fits) {
		return fmt.Errorf("internal error: a batch does not have %d rows of %v", rows, fields)
	}
	return nil
}

func (w *workbench) writePartitions(shape Shape, b *vec.Batch, times []int64) (segments []*Segment, err error) {
	bounds, err := partitionBounds(shape)
	if err != nil {
		return nil, err
	}
	w.rows = vec.Sequence(w.rows, 0, b.Rows)
	inOrder := slices.IsSorted(times)
	if !inOrder {
		w.sorter.sort(w.rows, times)
	}
	for rest := w.rows; len(rest) > 0; {
		start, end := bounds(times[rest[0]])
		n := sort.Search(len(rest), func(i int) bool { return past(times[rest[i]], end) })
		s := &Segment{Rows: n, Partition: start, MinTime: times[rest[0]], MaxTime: times[rest[n-1]]}
		rows := rest[:n]
		if inOrder && n == b.Rows {
			rows = nil
		}
		if err := w.writeBatch(s, shape, b, rows); err != nil {
			return nil, err
		}
		segments, rest = append(segments, s), rest[n:]
	}
	return segments, nil
}

// writeBatch gives s the chosen rows of b, or all if rows is nil.
func (w *workbench) writeBatch(s *Segment, shape Shape, b *vec.Batch, rows []uint32) error {
	s.Columns, s.inMemory = newColumns(shape.Fields), true
	for i, v := range b.Cols {
		if t := shape.Fields[i].Type; v.Type != t {
			retyped := *v
			retyped.Type, v = t, &retyped
		}
		if err := w.write(&s.Columns[i], v, rows); err != nil {
			return err
		}
	}
	return nil
}
