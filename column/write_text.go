package column

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/vec"
)

// maxBoundBytes is the longest text kept as a column's Min or Max, which every
// open Reader holds in memory.
const maxBoundBytes = 256

// dictionaryLimit returns the most distinct values for which v gets a
// dictionary. With more, its codes and its sorting would buy almost nothing.
func (b *Buffers) dictionaryLimit(v *vec.Vector) int {
	switch {
	case b.Brief:
		return v.Len() / 8
	case v.Type == vec.Symbol:
		return v.Len()
	}
	return v.Len() * 3 / 4
}

func (b *Buffers) writeText(v *vec.Vector) Stats {
	c := &b.coder
	defer c.release()
	if c.code(v, b.dictionaryLimit(v)) {
		return b.writeCoded(v)
	}
	return b.writePlain(v.Flat(&c.flat))
}

func (b *Buffers) writeCoded(v *vec.Vector) Stats {
	c := &b.coder
	codes := func(lo, hi int) []int64 {
		c.block = vec.Sized(c.block, hi-lo)
		for i, key := range c.keys[lo:hi] {
			c.block[i] = int64(c.codes[key])
		}
		return c.block
	}
	stats := b.writeBlocks(v, codes)
	b.indexInts(v, codes)
	entries := &c.sorted
	b.writeEntries(tagDictionary, tagCodeGroups, entries, v.Type)
	b.indexWords(wordRows{v, entries, func(row int) uint32 { return c.codes[c.keys[row]] }})
	if stats.Nulls < stats.Rows {
		b.writeBounds(&stats, entries.Bytes(0), entries.Bytes(entries.Len()-1))
	}
	return stats
}

var zeros [vec.BatchRows]int64

func (b *Buffers) writePlain(v *vec.Vector) Stats {
	stats := b.writeBlocks(v, func(lo, hi int) []int64 { return zeros[:hi-lo] })
	b.writeEntries(tagHeaders, tagRowGroups, v, v.Type)
	b.indexTexts(v)
	b.indexWords(wordRows{v, v, func(row int) uint32 { return uint32(row) }})
	if !b.Brief {
		least, greatest := textBounds(v)
		b.writeBounds(&stats, least, greatest)
	}
	return stats
}

func textBounds(v *vec.Vector) (least, greatest []byte) {
	for i := range v.Texts {
		if v.IsNull(i) {
			continue
		}
		text := v.Texts[i].Bytes(v.Heap)
		if least == nil || precedes(text, least) {
			least = text
		}
		if precedes(greatest, text) {
			greatest = text
		}
	}
	return least, greatest
}

// precedes reports whether a is less than b. Most texts differ in their first word.
func precedes(a, b []byte) bool {
	if len(a) >= 8 && len(b) >= 8 {
		if x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b); x != y {
			return x < y
		}
	}
	return string(a) < string(b)
}

// writeEntries stores flat text, under the tag for the form that suits it.
// NULLs become empty.
func (b *Buffers) writeEntries(raw, packed tag, v *vec.Vector, t vec.Type) {
	if !b.Brief && b.packer.prepare(v, packed == tagRowGroups) {
		b.packer.write(&b.out, packed, v, t.IsText())
	} else {
		b.writeRaw(raw, v)
	}
}

func (b *Buffers) writeRaw(t tag, v *vec.Vector) {
	headers, heapBytes := b.out.startPaged(t), 0
	for lo := 0; lo < len(v.Texts); lo += headersPerPage {
		b.headers = append(b.headers[:0], v.Texts[lo:min(lo+headersPerPage, len(v.Texts))]...)
		for i := range b.headers {
			switch h := &b.headers[i]; {
			case v.IsNull(lo + i):
				*h = vec.Header{}
			case h.Len > vec.InlineBytes:
				h.Rest = uint64(heapBytes)
				heapBytes += int(h.Len)
			}
		}
		headers.add(vec.View[byte](b.headers))
	}
	headers.finish()

	heap := b.out.startPaged(tagHeap)
	for i := 0; i < len(v.Texts) && heapBytes > 0; i++ {
		if i%vec.PrefetchedAtOnce == 0 {
			v.PrefetchAfter(i)
		}
		if h := &v.Texts[i]; h.Len > vec.InlineBytes && !v.IsNull(i) {
			heap.add(h.Bytes(v.Heap))
		}
	}
	heap.finish()
}

func (b *Buffers) writeBounds(stats *Stats, least, greatest []byte) {
	if max(len(least), len(greatest)) > maxBoundBytes {
		return
	}
	stats.setTextBounds(least, greatest)
	data := le.AppendUint32(nil, uint32(len(least)))
	b.out.putSection(tagBounds, append(append(data, least...), greatest...))
}
