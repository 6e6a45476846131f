package agg

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// indexedValues is how many distinct values a tally remembers from one range to
// the next. More would not stay in cache.
const indexedValues = 16 << 10

// tally counts how often each value occurs in one range of rows after another.
type tally struct {
	index  *hash.Numbering
	values *vec.Batch
	counts []uint32 // by a value's number
	// numbers lists the range's values, and firsts the first row of each.
	numbers, firsts []uint32
}

// restart begins a range of values with these types.
func (t *tally) restart(types []vec.Type) {
	if t.index == nil || t.index.Len() > indexedValues {
		*t = tally{index: hash.NewNumbering(len(types)), values: vec.NewBatch(types...)}
	}
	for _, number := range t.numbers {
		t.counts[number] = 0
	}
	t.numbers, t.firsts = t.numbers[:0], t.firsts[:0]
}

// add counts rows of the leading arguments, and returns those whose values are new.
func (t *tally) add(args []*vec.Vector, rows []uint32) (fresh []uint32) {
	t.values.Gather(&vec.Batch{Cols: args}, rows)
	numbers, known := t.index.Number(t.values.Cols, len(rows)), len(t.firsts)
	t.counts = vec.Extended(t.counts, t.index.Len())
	for i, number := range numbers {
		if t.counts[number]++; t.counts[number] == 1 {
			t.numbers, t.firsts = append(t.numbers, number), append(t.firsts, rows[i])
		}
	}
	return t.firsts[known:]
}

func (t *tally) size() int {
	if t.index == nil {
		return 0
	}
	return t.index.Size() + 4*(cap(t.counts)+cap(t.numbers)+cap(t.firsts))
}
