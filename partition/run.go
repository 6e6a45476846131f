package partition

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// key is a row's place in a table.
type key struct{ time, position int64 }

// run is a set of rows in a spill, sorted by key. Any range of rows of any of
// its columns can be read by itself.
type run struct {
	rows  int
	first key
	// start is where the spill ended before the run, and bytes what it takes there.
	start address
	bytes int

	times array
	// The positions are in leaps if those are few.
	leaps     positions
	positions array
	// weights holds, for each row, the most memory that its text adds to the
	// building of any one column.
	weights array
	columns []runColumn
}

// runColumn is one column of a run.
//
// The values of a text column number its entries, which lie in the order of
// their first use. An entry that has fallen a window behind is stored again,
// so a range of rows needs little more than the entries that it introduces.
type runColumn struct {
	values  array
	valid   address // of a mask, if hasNulls
	offsets array   // of each entry in heap, and of heap's end
	heap    address
	// decimal says that the values are floats scaled by a power of ten, and not their bits.
	decimal  bool
	exponent uint8
	hasNulls bool
}

// size returns the memory that r takes outside the spill, with its cursor.
func (r *run) size() int {
	const runColumnBytes = 112
	return runColumnBytes*len(r.columns) + 16*len(r.leaps) + 3*8*min(r.rows, cursorRows)
}

const (
	// maxLeaps is the most that a run keeps in memory.
	maxLeaps = 64
	// offsetBytes is what an entry counts for in a window, beyond its text.
	offsetBytes = 8
	// entryWeight is the memory that building a column takes for an entry, beyond its
	// text: a header, and a place in the encoder's tables.
	entryWeight = 80
)

// runWriter turns staged rows into runs, for one goroutine.
type runWriter struct {
	packer
	window int // how far back, in bytes, a text value may refer

	sorter                   timeSorter
	rows                     []uint32
	valid                    vec.Mask
	values, weights, offsets []int64
	latest                   []int32 // for each entry of a buffer, its last copy
	heap                     []byte
}

func (w *runWriter) size() int {
	return 8*(cap(w.words)+cap(w.values)+cap(w.weights)+cap(w.offsets)+cap(w.valid)) + 4*(cap(w.rows)+cap(w.latest)) + cap(w.heap) +
		lateRowBytes*cap(w.sorter.late)
}

// write sorts and stores some rows. The index of the time column is negative if
// there is none.
func (w *runWriter) write(s *staged, time int) (r *run, err error) {
	r, w.written = &run{rows: s.rows, start: w.spill.size(), columns: make([]runColumn, len(s.columns))}, 0
	rows, err := w.sort(r, s, time)
	if err != nil {
		return nil, err
	}
	w.weights = vec.Extended(w.weights[:0], s.rows)
	for i := range s.columns {
		if r.columns[i], err = w.writeColumn(&s.columns[i], rows); err != nil {
			return nil, err
		}
	}
	if time >= 0 {
		r.times = r.columns[time].values
		r.first.time, _ = asm.MinMaxInts(s.columns[time].values, nil)
	}
	r.weights, err = w.writeWeights()
	r.bytes = w.written
	return r, err
}

// sort returns the order of the rows, or nil if they have it, and gives r their positions.
func (w *runWriter) sort(r *run, s *staged, time int) (rows []uint32, err error) {
	if r.first.position = s.positions[0].position; s.inOrder() && len(s.positions) <= maxLeaps {
		r.leaps = slices.Clone(s.positions)
		return nil, nil
	}
	w.values = vec.Sized(w.values, s.rows)
	if s.positions.read(w.values, 0); !s.inOrder() {
		w.rows = vec.Sequence(w.rows, 0, s.rows)
		if rows = w.rows; s.shuffled {
			order.Sort(rows, order.Key{Vector: &vec.Vector{Type: vec.Long, Ints: w.values}})
		}
		if time >= 0 {
			w.sorter.sort(rows, s.columns[time].values)
		}
		r.first.position = w.values[rows[0]]
	}
	r.positions, err = w.pack(w.values, rows)
	return rows, err
}

// writeWeights stores only their mean if they are slight beside the rows' own.
func (w *runWriter) writeWeights() (array, error) {
	_, total := asm.SumInts(w.weights, nil)
	if mean := (int(total) + len(w.weights) - 1) / len(w.weights); mean <= rowWeight/4 {
		return array{base: int64(mean)}, nil
	}
	return w.pack(w.weights, nil)
}

// writeColumn stores b in the order of rows, unless that is nil.
func (w *runWriter) writeColumn(b *buffer, rows []uint32) (c runColumn, err error) {
	w.values = vec.Sized(w.values, len(b.values))
	if valid := b.valid; len(valid) > 0 {
		if rows != nil {
			w.valid = vec.Sized(w.valid, len(valid))
			column.PickBits(w.valid, valid, rows)
			valid = w.valid
		}
		c.hasNulls = true
		if c.valid, err = w.put(vec.View[byte](valid)); err != nil {
			return c, err
		}
	}
	values := b.values
	switch b.field.Type.Layout() {
	case vec.TextLayout:
		err = w.writeText(&c, b, rows)
		return c, err
	case vec.FloatLayout:
		if c.exponent, c.decimal = column.ToDecimals(w.values, vec.View[float64](values)); c.decimal {
			values = w.values
		}
	case vec.IntLayout:
	}
	c.values, err = w.pack(values, rows)
	return c, err
}

func (w *runWriter) writeText(c *runColumn, b *buffer, rows []uint32) (err error) {
	values, offsets, heap := b.values, b.offsets, b.heap
	if rows != nil || b.entries() < len(values) && len(heap)+offsetBytes*b.entries() > w.window {
		w.renumber(b, rows)
		values, offsets, heap = w.values, w.offsets, w.heap
	}
	w.weigh(values, offsets, b.field.Words)
	if c.values, err = w.pack(values, nil); err != nil {
		return err
	}
	if c.offsets, err = w.pack(offsets, nil); err != nil {
		return err
	}
	c.heap, err = w.put(heap)
	return err
}

// weigh has the row that introduces each entry bear its weight.
func (w *runWriter) weigh(values, offsets []int64, words bool) {
	weights := w.weights[:len(values)]
	for row, next := 0, int64(0); int(next) < len(offsets)-1; row++ {
		introduces := (next - 1 - values[row]) >> 63 // all ones or none, as a branch could not be predicted
		weight := int64(entryWeight + column.TextWeight(int(offsets[next+1]-offsets[next]), words))
		weights[row], next = max(weights[row], weight&introduces), next-introduces
	}
}

// renumber lays out a text column as a [runColumn] holds it.
func (w *runWriter) renumber(b *buffer, rows []uint32) {
	w.latest = vec.Sized(w.latest, b.entries())
	for i := range w.latest {
		w.latest[i] = -1
	}
	latest, values := w.latest, w.values
	offsets, heap := append(slices.Grow(w.offsets[:0], len(b.offsets)), 0), slices.Grow(w.heap[:0], len(b.heap))
	oldest := int32(0) // the first entry that ends within the window
	for i, entry := range b.values {
		if rows != nil {
			entry = b.values[rows[i]]
		}
		if latest[entry] < oldest {
			newest := int32(len(offsets) - 1)
			heap = append(heap, b.text(uint32(entry))...)
			offsets, latest[entry] = append(offsets, int64(len(heap))), newest
			for len(heap)-int(offsets[oldest+1])+offsetBytes*int(newest-oldest) > w.window {
				oldest++
			}
		}
		values[i] = int64(latest[entry])
	}
	w.offsets, w.heap = offsets, heap
}
