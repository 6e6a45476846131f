package partition

import (
	"context"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// builder writes spans a column at a time, for one goroutine.
type builder struct {
	packer
	writer columnWriter

	// The column as read: the span's pieces, end to end.
	values  []int64  // numbers, or the bits of floats
	codes   []uint32 // for text, the numbers of entries
	valid   vec.Mask // empty if no row is NULL
	entries vec.Vector
	ranges  []heapRange // where the entries lie, for each piece

	numbers []int64 // of a piece
	rows    []uint32
	sorted  vec.Vector // room for one segment's rows
}

// heapRange is part of the heap of a [runColumn].
type heapRange struct {
	heap           address
	offset, length int
}

// build writes one column of each of a span's segments.
func (b *builder) build(ctx context.Context, s *span, index int, t vec.Type) error {
	if err := b.read(s, index, t); err != nil {
		return err
	}
	first := 0
	for _, segment := range s.segments {
		if err := ctx.Err(); err != nil {
			return err
		}
		v := b.choose(t, selection{first, segment.Rows, s.rows, s.order})
		if err := b.writer.encode(&segment.Columns[index], v); err != nil {
			return err
		}
		first += segment.Rows
	}
	return nil
}

func (b *builder) read(s *span, index int, t vec.Type) error {
	b.valid, b.ranges, b.entries.Texts = b.valid[:0], b.ranges[:0], b.entries.Texts[:0]
	if t.InBytes() {
		b.codes = vec.Sized(b.codes, s.rows)
	} else {
		b.values = vec.Sized(b.values, s.rows)
	}
	start := 0
	for _, p := range s.pieces {
		c, end := &p.run.columns[index], start+p.to-p.from
		var err error
		if t.InBytes() {
			err = b.readCodes(b.codes[start:end], c, p.from, s.rows)
		} else if err = b.unpack(b.values[start:end], c.values, p.from); c.decimal {
			column.FromDecimals(vec.View[float64](b.values[start:end]), b.values[start:end], c.exponent)
		}
		if err == nil && c.hasNulls {
			if len(b.valid) == 0 {
				b.valid = b.valid.Filled(s.rows)
			}
			err = b.readNulls(c.valid, p, start)
		}
		if err != nil {
			return err
		}
		start = end
	}
	return b.readEntries()
}

// readNulls marks the NULLs of a piece whose rows begin at start.
func (b *builder) readNulls(valid address, p *piece, start int) error {
	words := vec.View[uint64](b.scratch(8 * (vec.MaskWords(p.to) - p.from/64)))
	if err := b.spill.read(vec.View[byte](words), valid, 8*(p.from/64)); err != nil {
		return err
	}
	for row, to := p.from, start; row < p.to; {
		n := min(p.to-row, 64-row%64, 64-to%64) // within one word of each mask
		b.valid[to/64] &^= ^words[row/64-p.from/64] >> (row % 64) & (1<<n - 1) << (to % 64)
		row, to = row+n, to+n
	}
	return nil
}

// readCodes reads rows of text from one on. It notes the entries that they refer to,
// and numbers those after the ones noted before. The span has so many rows in all.
func (b *builder) readCodes(dst []uint32, c *runColumn, from, rows int) error {
	b.numbers = vec.Sized(b.numbers, len(dst))
	if err := b.unpack(b.numbers, c.values, from); err != nil {
		return err
	}
	first, last := asm.MinMaxInts(b.numbers, nil)
	texts, n := b.entries.Texts, int(last-first)+1
	column.Subtract(dst, b.numbers, first-int64(len(texts)))

	b.numbers = vec.Sized(b.numbers, n+1)
	offsets := b.numbers
	if err := b.unpack(offsets, c.offsets, int(first)); err != nil {
		return err
	}
	if len(texts) == 0 && 2*n > len(dst) { // the other pieces are likely alike
		texts = slices.Grow(texts, rows)
	}
	texts = vec.Grown(texts, n)
	for i, end := range offsets[1:] {
		texts = append(texts, vec.Header{Len: uint32(end - offsets[i])})
	}
	b.entries.Texts, b.ranges = texts, append(b.ranges, heapRange{c.heap, int(offsets[0]), int(offsets[n] - offsets[0])})
	return nil
}

// readEntries reads the entries that have been noted. Knowing their size
// first saves growing the heap, which costs more than reading it.
func (b *builder) readEntries() error {
	size := 0
	for _, r := range b.ranges {
		size += r.length
	}
	if size > cap(b.entries.Heap) {
		b.entries.Heap = make([]byte, size+size/16) // for the next span may be a little larger
	}
	heap, start := b.entries.Heap[:size], 0
	for _, r := range b.ranges {
		if err := b.spill.read(heap[start:][:r.length], r.heap, r.offset); err != nil {
			return err
		}
		start += r.length
	}
	vec.CompleteHeaders(b.entries.Texts, heap, 0)
	b.entries.Heap = heap
	return nil
}

// selection is so many rows among those of a span, from one on, in the span's order.
type selection struct {
	first, rows, among int
	order              []uint32
}

// selected returns those elements of all, which are used where they lie if they can be.
func selected[T any](scratch *[]T, all []T, s selection) []T {
	if len(s.order) == 0 {
		return all[s.first:][:s.rows]
	}
	return gather(scratch, all, s.order[s.first:][:s.rows])
}

func gather[T any](scratch *[]T, all []T, rows []uint32) []T {
	*scratch = vec.Sized(*scratch, len(rows))
	vec.LookUp(*scratch, all, rows)
	return *scratch
}

// choose returns some rows of the column, valid until its next call.
func (b *builder) choose(t vec.Type, s selection) *vec.Vector {
	v, room := &vec.Vector{Type: t}, &b.sorted
	switch t.Layout() {
	case vec.IntLayout:
		v.Ints = selected(&room.Ints, b.values, s)
	case vec.FloatLayout:
		v.Floats = vec.View[float64](selected(&room.Ints, b.values, s))
	case vec.TextLayout:
		b.setText(v, selected(&room.Codes, b.codes, s))
	}
	if v.Valid = b.valid; len(b.valid) > 0 && (len(s.order) > 0 || s.rows < s.among) {
		rows := s.order[min(s.first, len(s.order)):]
		if len(s.order) == 0 {
			b.rows = vec.Sequence(b.rows, s.first, s.first+s.rows)
			rows = b.rows
		}
		room.Valid = vec.Sized(room.Valid, vec.MaskWords(s.rows))
		column.PickBits(room.Valid, b.valid, rows[:s.rows])
		v.Valid = room.Valid
	}
	return v
}

// setText leaves text coded only if its entries are much fewer than the span's rows, and
// not many more than the segment's.
func (b *builder) setText(v *vec.Vector, codes []uint32) {
	switch entries := &b.entries; {
	case len(entries.Texts) <= min(len(b.codes)/2, 2*len(codes)):
		v.Dict, v.Codes = vec.NewDictionary(entries, false), codes
	case len(codes) == len(b.codes) && neverAhead(codes): // so the entries can move to their rows
		texts := slices.Grow(entries.Texts, max(len(codes)-len(entries.Texts), 0))[:len(codes)]
		for row, code := range slices.Backward(codes) {
			texts[row] = texts[code]
		}
		entries.Texts, v.Texts, v.Heap = texts, texts, entries.Heap
	default:
		v.Texts, v.Heap = gather(&b.sorted.Texts, entries.Texts, codes), entries.Heap
	}
}

// neverAhead reports whether no code is greater than its row.
func neverAhead(codes []uint32) bool {
	for row, code := range codes {
		if int(code) > row {
			return false
		}
	}
	return true
}
