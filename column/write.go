package column

import (
	"io"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Buffers is the working memory of [Write], worth reusing. The zero Buffers is
// ready. After writing text it holds up to about 64 bytes for each row.
type Buffers struct {
	// Brief says that the column will soon be written again, as part of a larger
	// one. Its text then gets a dictionary only if that is small, and no Min or
	// Max without one: sorting would cost more than all the rest of the writing.
	// Nor does it get an index.
	Brief bool
	// Key says that the column may tell series apart, as any SYMBOL may.
	Key bool
	// Words asks for a text index.
	Words bool

	out       output
	encoder   encoder
	indexer   indexer
	coder     textCoder
	packer    textPacker
	blocks    []block
	directory []byte
	rows      []int64      // one block's
	headers   []vec.Header // one page's
}

// TextWeight returns about how much memory so many bytes of entries take while they
// are written: themselves, their trigrams, and perhaps an index of their words.
func TextWeight(bytes int, words bool) int {
	weight := bytes + bytes/trigramShare
	if words {
		weight += 3 * bytes
	}
	return weight
}

// Write stores v, which is all of a segment's column, as a multiple of 64
// bytes. Text may be flat, or coded by any dictionary.
func Write(w io.Writer, v *vec.Vector, b *Buffers) (Stats, error) {
	b.out.reset(w)
	b.blocks, b.encoder.rest = b.blocks[:0], 0
	var stats Stats
	switch v.Type.Layout() {
	case vec.TextLayout:
		stats = b.writeText(v)
	case vec.FloatLayout:
		stats = b.writeBlocks(v, func(lo, hi int) []int64 { return vec.View[int64](v.Floats[lo:hi]) })
	default:
		rows := func(lo, hi int) []int64 { return v.Ints[lo:hi] }
		stats = b.writeBlocks(v, rows)
		b.indexInts(v, rows)
	}
	b.directory = b.directory[:0]
	for i := range b.blocks {
		b.directory = b.blocks[i].appendEntry(b.directory)
	}
	out := &b.out
	out.putSection(tagDirectory, b.directory)
	out.alignFor(len(out.sections)*sectionBytes + footerBytes)
	out.buf = appendFooter(out.buf, v.Type, v.Len(), out.sections)
	out.flush(len(out.buf))
	out.w = nil
	return stats, out.err
}

// writeBlocks stores v's NULLs, and the integers or floats' bits that rows gives.
func (b *Buffers) writeBlocks(v *vec.Vector, rows func(lo, hi int) []int64) Stats {
	for lo, n := 0, v.Len(); lo < n && b.out.err == nil; lo += vec.BatchRows {
		hi := min(lo+vec.BatchRows, n)
		var valid vec.Mask
		if v.MayHaveNulls() {
			valid = v.Valid[lo/64 : vec.MaskWords(hi)]
		}
		b.writeBlock(rows(lo, hi), valid, v.Type.IsFloat())
	}
	whole := summarize(b.blocks)
	return whole.stats(v.Type)
}

func (b *Buffers) writeBlock(values []int64, valid vec.Mask, floats bool) {
	b.blocks = append(b.blocks, block{rows: len(values)})
	entry := &b.blocks[len(b.blocks)-1]
	if valid != nil {
		entry.nulls = entry.rows - asm.Count(valid)
	}
	if entry.nulls > 0 {
		b.rows = append(b.rows[:0], values...)
		values = b.rows
		fillNulls(values, valid)
	}
	var p payload
	if floats {
		p = b.encoder.encodeFloats(entry, vec.View[float64](values))
	} else {
		p = b.encoder.encodeInts(entry, values)
	}
	copy(p.data[entry.valueWords():], valid)
	entry.offset, entry.checksum = b.out.put(vec.View[byte](p.data))
}

// fillNulls gives each NULL row the value before it, or else the first value.
func fillNulls(values []int64, valid vec.Mask) {
	w := slices.IndexFunc(valid, func(word uint64) bool { return word != 0 })
	if w < 0 {
		clear(values)
		return
	}
	last := values[w*64+bits.TrailingZeros64(valid[w])]
	for i, x := range values {
		last ^= (last ^ x) & -int64(valid.Bit(i))
		values[i] = last
	}
}
