package partition

import (
	"bytes"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

const (
	// maxSlots bounds a buffer's memory of the text it has seen. More catches more
	// repeats, but a wide table's slots then fall out of the cache.
	maxSlots = 1 << 13
	// Once fewer than one in rareRepeats of sampleRows texts has been seen before,
	// the next restRows are not looked up.
	rareRepeats, sampleRows, restRows = 8, vec.BatchRows, 64 * vec.BatchRows
	// maxRestingBytes is the most text of a batch that is copied without a look for
	// repeats. A few long values that many rows share could otherwise take gigabytes.
	maxRestingBytes = 8 << 20
)

// buffer collects one column's rows as they arrive. Every value is an integer:
// a float is its bits, and text is the number of an entry. Entries lie in the order
// of their first rows. They are mostly distinct, but nothing depends on that.
type buffer struct {
	field Field

	values []int64
	valid  vec.Mask // empty if no row is NULL

	heap    []byte
	offsets []int64 // of each entry in heap, and of heap's end
	// slots has recent entries, by their codes if they came from dict. Otherwise it
	// has guesses by hash, which are always checked.
	slots  []slot
	dict   vec.Dictionary
	hashes []uint64

	sampled, repeated int // rows, of the present sample
	resting           int // the rows that will yet be copied without a look
}

// slot has an entry, and its code or part of its hash.
type slot struct{ entry, code uint32 }

func (b *buffer) entries() int { return max(len(b.offsets)-1, 0) }

func (b *buffer) text(entry uint32) []byte { return b.heap[b.offsets[entry]:b.offsets[entry+1]] }

// used returns the bytes that the rows take.
func (b *buffer) used() int { return 8*(len(b.values)+len(b.offsets)+len(b.valid)) + len(b.heap) }

// size returns the bytes that the buffer holds.
func (b *buffer) size() int {
	return 8*(cap(b.values)+cap(b.offsets)+cap(b.slots)+cap(b.hashes)+cap(b.valid)) + cap(b.heap)
}

func (b *buffer) reset() {
	b.values, b.valid, b.offsets, b.heap = b.values[:0], b.valid[:0], b.offsets[:0], b.heap[:0]
	b.dict = nil
}

// append copies the rows of v.
func (b *buffer) append(v *vec.Vector) {
	start, rows := len(b.values), v.Len()
	b.values = vec.Grown(b.values, rows)[:start+rows]
	switch added := b.values[start:]; v.Type.Layout() {
	case vec.IntLayout:
		copy(added, v.Ints)
	case vec.FloatLayout:
		copy(added, vec.View[int64](v.Floats))
	case vec.TextLayout:
		b.appendText(added, v)
	}
	if len(b.valid) == 0 {
		if !v.MayHaveNulls() || asm.Count(v.Valid) == rows {
			return
		}
		b.valid = b.valid.Filled(start)
	}
	b.valid = vec.Extended(b.valid, vec.MaskWords(start+rows))
	b.valid.SetValid(start, v)
}

func (b *buffer) appendText(dst []int64, v *vec.Vector) {
	if len(b.offsets) == 0 {
		b.offsets = append(b.offsets, 0)
	}
	if n := min(maxSlots, 1<<bits.Len(uint(len(b.values)))); n > len(b.slots) {
		b.slots, b.dict = make([]slot, n), nil
	}
	if v.Dict != nil {
		b.internCodes(dst, v)
		return
	}
	if b.dict = nil; b.resting > 0 && b.copyTexts(dst, v) {
		b.resting -= len(dst)
		return
	}
	before := b.entries()
	b.internTexts(dst, v)
	b.sampled, b.repeated = b.sampled+len(dst), b.repeated+len(dst)-(b.entries()-before)
	if b.sampled >= sampleRows {
		if b.resting = 0; b.repeated < b.sampled/rareRepeats {
			b.resting = restRows
		}
		b.sampled, b.repeated = 0, 0
	}
}

func (b *buffer) internCodes(dst []int64, v *vec.Vector) {
	if b.dict != v.Dict {
		b.dict = v.Dict
		for i := range b.slots {
			b.slots[i].code = ^uint32(i) // which would be in another slot
		}
	}
	slots, mask := b.slots, uint32(len(b.slots)-1)
	for i, code := range v.Codes {
		s := &slots[code&mask]
		if s.code != code {
			*s = slot{b.add(v.Dict.At(code)), code}
		}
		dst[i] = int64(s.entry)
	}
}

func (b *buffer) internTexts(dst []int64, v *vec.Vector) {
	b.hashes = vec.Extended(b.hashes[:0], len(v.Texts))
	column.HashTexts(b.hashes, v.Texts, v.Heap)
	slots, mask := b.slots, uint32(len(b.slots)-1)
	for i, hash := range b.hashes {
		if i > 0 && v.Texts[i] == v.Texts[i-1] {
			dst[i] = dst[i-1]
			continue
		}
		text, s := v.Texts[i].Bytes(v.Heap), &slots[uint32(hash)&mask]
		if s.code != uint32(hash) || int(s.entry) >= b.entries() || !bytes.Equal(b.text(s.entry), text) {
			*s = slot{b.add(text), uint32(hash)}
		}
		dst[i] = int64(s.entry)
	}
}

// copyTexts gives each row an entry of its own, unless they are too large for that.
func (b *buffer) copyTexts(dst []int64, v *vec.Vector) bool {
	size := 0
	for i := range v.Texts {
		size += int(v.Texts[i].Len)
	}
	if size > maxRestingBytes {
		return false
	}
	first, heap, offsets := b.entries(), vec.Grown(b.heap, size), vec.Grown(b.offsets, len(dst))
	for i := range v.Texts {
		heap = append(heap, v.Texts[i].Bytes(v.Heap)...)
		dst[i], offsets = int64(first+i), append(offsets, int64(len(heap)))
	}
	b.heap, b.offsets = heap, offsets
	return true
}

func (b *buffer) add(text []byte) uint32 {
	b.heap = append(vec.Grown(b.heap, len(text)), text...)
	b.offsets = append(vec.Grown(b.offsets, 1), int64(len(b.heap)))
	return uint32(b.entries() - 1)
}
