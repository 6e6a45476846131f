package column

import (
	"encoding/binary"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Patch is other values for a few rows of a stored column, at most a batch. Nil is
// none. For each row in turn it has unsigned varints and bytes:
//
//	+------------------------------+------------------------------+-------+
//	| distance from the row before | size plus one, or 0 for NULL | value |
//	+------------------------------+------------------------------+-------+
//
// A number's value is its 8 bytes. Whoever stores a patch gives it a checksum.
type Patch []byte

// patchRow is a row of a [Patch]. Its value is nil for NULL.
type patchRow struct {
	row   int
	value []byte
}

func (p Patch) rows() (rows []patchRow) {
	for in, row := (varints{p}), 0; len(in.rest) > 0; {
		row += in.int()
		next := patchRow{row: row}
		if size := in.int(); size > 0 {
			next.value = in.bytes(size - 1)
		}
		rows = append(rows, next)
	}
	return rows
}

// With returns p with row i of v for each of rows, which ascend, and how many rows that has.
func (p Patch) With(rows []uint32, v *vec.Vector) (next Patch, count int) {
	last := 0
	add := func(row int, value []byte, valid bool) {
		if next = appendVarints(next, row-last); valid {
			next = append(appendVarints(next, len(value)+1), value...)
		} else {
			next = append(next, 0)
		}
		last, count = row, count+1
	}
	old := p.rows()
	for i, row := range rows {
		for ; len(old) > 0 && old[0].row <= int(row); old = old[1:] {
			if old[0].row < int(row) {
				add(old[0].row, old[0].value, old[0].value != nil)
			}
		}
		add(int(row), valueBytes(v, i), !v.IsNull(i))
	}
	for _, r := range old {
		add(r.row, r.value, r.value != nil)
	}
	return slices.Clip(next), count
}

func valueBytes(v *vec.Vector, row int) []byte {
	switch {
	case len(v.Ints) > 0:
		return vec.View[byte](v.Ints[row:][:1])
	case len(v.Floats) > 0:
		return vec.View[byte](v.Floats[row:][:1])
	}
	return v.Bytes(row)
}

// overlay is a [Patch] as a reader applies it. A block with changed rows has statistics
// of its own, and is decoded and changed whenever it is read, so the memory that a patch
// takes follows its rows. Indexes stay those of the stored column.
type overlay struct {
	patch Patch
	base  *Reader // of the stored column

	rows   []uint32   // ascending
	values vec.Vector // of the rows
	// ints has what blocks hold for the rows: integers, the bits of floats, or stored
	// codes. Replaced has what they held.
	ints     []int64
	replaced vec.Vector
	text     *patchedTexts // nil if the stored entries do
}

// stored returns the reader of the column without its patch.
func (r *Reader) stored() *Reader {
	if r.overlay != nil {
		return r.overlay.base
	}
	return r
}

// Patched returns a reader of the stored column with p in place of any patch that r
// has. It shares what r has checked and unpacked, and reads the blocks that p changes.
func (r *Reader) Patched(p Patch) (*Reader, error) {
	base := r.stored()
	if p == nil {
		return base, nil
	}
	o := &overlay{patch: p, base: base}
	if err := o.decode(); err != nil {
		return nil, err
	}
	next := &Reader{
		file: base.file, typ: base.typ, words: base.words, blocks: slices.Clone(base.blocks), verified: base.verified,
		overlay: o, text: base.text, dictionary: base.dictionary,
	}
	for _, x := range base.indexes.all() {
		next.indexes.place(x.section)
	}
	if base.text != nil {
		if err := next.patchText(); err != nil {
			return nil, err
		}
	}
	if err := next.patchBlocks(); err != nil {
		return nil, err
	}
	next.whole = summarize(next.blocks)
	next.stats = next.whole.stats(next.typ)
	return next, nil
}

func (o *overlay) decode() error {
	rows, t := o.patch.rows(), o.base.typ
	o.values.Resize(t, len(rows))
	o.rows, o.ints = make([]uint32, len(rows)), make([]int64, len(rows))
	for i, r := range rows {
		o.rows[i] = uint32(r.row)
		switch {
		case r.row >= o.base.stats.Rows || i >= vec.BatchRows || r.value != nil && !t.InBytes() && len(r.value) != 8:
			return o.base.corrupt("a patch does not fit the column")
		case r.value == nil:
			o.values.SetNull(i)
		case t.InBytes():
			o.values.SetText(i, r.value)
		default:
			o.ints[i] = int64(binary.NativeEndian.Uint64(r.value))
		}
	}
	copy(o.values.Ints, o.ints)
	copy(o.values.Floats, vec.View[float64](o.ints))
	return nil
}

// within returns where rows lo to hi-1 of the column are among the changed ones.
func (o *overlay) within(lo, hi int) (first, end int) {
	first, _ = slices.BinarySearch(o.rows, uint32(lo))
	end, _ = slices.BinarySearch(o.rows, uint32(hi))
	return first, end
}

// patchBlocks describes the blocks that have changed rows.
func (r *Reader) patchBlocks() error {
	o, s := r.overlay, scratches.Get().(*Scratch)
	defer scratches.Put(s)
	defer s.Forget()
	for next := 0; next < len(o.rows); {
		i := int(o.rows[next] / vec.BatchRows)
		if _, err := o.base.load(i, s); err != nil {
			return err
		}
		b := &r.blocks[i]
		values, valid := o.apply(i, s)
		*b = block{first: b.first, rows: b.rows, offset: b.offset, patched: true}
		r.describe(b, values, valid)
		_, next = o.within(b.first, b.first+b.rows)
	}
	if !r.indexes.lists.exists() {
		return nil
	}
	s.picks.Set(o.rows)
	return o.base.Gather(&o.replaced, &s.picks, s)
}

// describe gives a changed block its statistics, and the plainest encoding that suits it.
func (r *Reader) describe(b *block, values []int64, valid vec.Mask) {
	b.nulls, b.encoding, b.packing = b.rows-asm.Count(valid), encOffset, plain
	switch b.min, b.max = asm.MinMaxInts(values, nil); {
	case r.typ.IsFloat():
		lo, hi := asm.MinMaxFloats(vec.View[float64](values), nil)
		b.encoding, b.min, b.max = encFloat, vec.FloatKey(lo), vec.FloatKey(hi)
	case r.dictionary != nil:
		b.packing = newPacking(0, 1, 32)
	case r.text != nil:
		b.encoding, b.packing = encConstant, newPacking(0, 1, 0)
	}
	b.size = b.payloadWords()
}

// apply returns the rows of a stored block that has been checked, with their changes,
// and which are not NULL. They last until s next does this.
func (o *overlay) apply(block int, s *Scratch) (values []int64, valid vec.Mask) {
	p := o.base.payload(block, s)
	s.patched, s.patchedValid = vec.Sized(s.patched, p.rows), s.patchedValid.Filled(p.rows)
	values, valid = s.patched, s.patchedValid
	if all := (&selection{count: p.rows}); o.base.typ.IsFloat() {
		readFloats(vec.View[float64](values), p, all, s)
	} else {
		readInts(values, p, all, s)
	}
	asm.And(valid, p.valid())
	nulls := p.nulls > 0
	for i, end := o.within(p.first, p.first+p.rows); i < end; i++ {
		if row := int(o.rows[i]) - p.first; o.values.IsNull(i) {
			valid.Clear(row)
			nulls = true
		} else {
			valid.Set(row)
			values[row] = o.ints[i]
		}
	}
	if nulls {
		fillNulls(values, valid)
	}
	return values, valid
}

// payload returns that of a changed block, which lasts until s next makes one.
func (o *overlay) payload(b *block, s *Scratch) payload {
	values, valid := o.apply(b.first/vec.BatchRows, s)
	p := s.encoder.blank(b)
	s.encoder.pack(p.lanes(), values)
	copy(p.data[b.valueWords():], valid)
	return p
}
