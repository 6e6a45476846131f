package column

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column/symbols"
	"github.com/tsdb/tsdb/vec"
)

const (
	// leastPackedBytes is the smallest heap that pays for a table of symbols.
	leastPackedBytes = 128 << 10

	// Raw text is read where it lies, but a batch of packed text may be decoded
	// into a heap of its own. To bound that heap, a column stays raw if its texts
	// of more than longText bytes come to more than maxLongBytes.
	longText     = 4 << 10
	maxLongBytes = 16 << 20
)

// textPacker writes packed text.
type textPacker struct {
	encoder             symbols.Encoder
	sample              [][]byte
	list, pairs, places []byte
	lengths             []uint16
	addresses           []uintptr
	heapBytes           int // of the text that it is prepared for
	indexes             bool
	trigrams            trigramWriter
}

// textOf returns a row of flat text, which is empty if it is NULL.
func textOf(v *vec.Vector, row int) []byte {
	if v.IsNull(row) {
		return nil
	}
	return v.Texts[row].Bytes(v.Heap)
}

// sharedBytes returns the length of the longest common prefix.
func sharedBytes(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if differ := le.Uint64(a[i:]) ^ le.Uint64(b[i:]); differ != 0 {
			return i + bits.TrailingZeros64(differ)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// prepare learns symbols for v, and reports whether packing is worth its cost to
// readers: whether it saves a quarter.
func (p *textPacker) prepare(v *vec.Vector) bool {
	heap, long := 0, 0
	for i := range v.Texts {
		if length := int(v.Texts[i].Len); length > vec.InlineBytes && !v.IsNull(i) {
			if heap += length; length > longText {
				long += length
			}
		}
	}
	if heap < leastPackedBytes || long > maxLongBytes {
		return false
	}
	defer func() { clear(p.sample) }()
	p.sample, p.heapBytes = p.sample[:0], heap
	raw, sampled := heap+headerBytes*len(v.Texts), 0
	for row := 1; row < len(v.Texts); row += max(raw*2/3/symbols.SampleBytes, 4) | 1 {
		text := textOf(v, row)
		text = text[:min(len(text), longText)]
		p.sample = append(p.sample, text[sharedBytes(text, textOf(v, row-1)):])
		if sampled += headerBytes; len(text) > vec.InlineBytes {
			sampled += len(text)
		}
	}
	p.encoder.Learn(p.sample)
	p.pairs = p.pairs[:0]
	for _, text := range p.sample {
		p.pairs = p.encoder.Append(p.pairs, text)
	}
	const listedBytes = 5 // for each text: its two numbers, its length, and its share of a place
	return sampled > 0 && raw*(len(p.pairs)+listedBytes*len(p.sample))/sampled+asm.SymbolsSize <= raw*3/4
}

// write stores v, for which p is prepared. If it is searchable, it gets an index.
func (p *textPacker) write(out *output, places tag, v *vec.Vector, searchable bool) {
	groups, text := out.startPaged(tagPacked), 0
	p.places, p.lengths = appendWords(p.places[:0], 0, 0), slices.Grow(p.lengths[:0], len(v.Texts))
	if p.indexes = searchable && len(v.Texts) >= minTrigramEntries; p.indexes {
		p.trigrams.start(groupCount(len(v.Texts)), p.heapBytes)
	}
	for lo := 0; lo < len(v.Texts) && out.err == nil; lo += groupEntries {
		hi := min(lo+groupEntries, len(v.Texts))
		p.prefetch(v.Texts[hi:min(hi+groupEntries, len(v.Texts))], v.Heap)
		if text += p.pack(v, lo, hi); p.indexes {
			p.trigrams.endGroup(lo/groupEntries, groupCount(len(v.Texts)))
		}
		var size [binary.MaxVarintLen64]byte
		groups.add(binary.AppendUvarint(size[:0], uint64(len(p.list))))
		groups.add(p.list)
		groups.add(p.pairs)
		p.places = appendWords(p.places, uint64(out.offset()-groups.start), uint64(text))
	}
	groups.finish()
	out.putPaged(places, p.places)
	out.putPaged(tagSymbols, p.encoder.Table())
	out.putPaged(tagLengths, vec.View[byte](p.lengths))
	if p.indexes {
		out.putPaged(tagTrigrams, vec.View[byte](p.trigrams.words))
	}
}

// prefetch asks for texts, which once sorted lie all over their heap.
func (p *textPacker) prefetch(headers []vec.Header, heap []byte) {
	const near = 64 << 10 // within which the processor foresees them
	if len(headers) == 0 || headers[0].Len > vec.InlineBytes && headers[len(headers)-1].Rest-headers[0].Rest < near {
		return
	}
	p.addresses = p.addresses[:0]
	for _, h := range headers {
		if h.Len > vec.InlineBytes {
			text := heap[h.Rest:][:h.Len]
			p.addresses = append(p.addresses, asm.Address(&text[0]), asm.Address(&text[h.Len/2]), asm.Address(&text[h.Len-1]))
		}
	}
	asm.Prefetch(p.addresses)
}

// pack makes the list and pairs of a group, and returns the size of its text.
func (p *textPacker) pack(v *vec.Vector, lo, hi int) (size int) {
	p.list, p.pairs = p.list[:0], p.pairs[:0]
	var previous []byte
	for row := lo; row < hi; row++ {
		text, before := textOf(v, row), len(p.pairs)
		shared := sharedBytes(text, previous)
		p.pairs = p.encoder.Append(p.pairs, text[shared:])
		p.list = binary.AppendUvarint(p.list, uint64(shared))
		p.list = binary.AppendUvarint(p.list, uint64((len(p.pairs)-before)/pairBytes))
		p.lengths = append(p.lengths, uint16(min(len(text), maxStoredLength)))
		if p.indexes {
			p.trigrams.add(lo/groupEntries, text[max(shared-trigramBytes+1, 0):])
		}
		size, previous = size+len(text), text
	}
	return size
}
