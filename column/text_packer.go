package column

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"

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

	// leastBlockText is the mean length of text below which a group has too few bytes
	// to repeat much within itself.
	leastBlockText = 128
	// stretchBytes of text are given symbols together. More would leave the cache.
	stretchBytes = 16 << 10
)

// textPacker writes packed text.
type textPacker struct {
	inBlocks  bool // rather than by symbols
	heapBytes int  // of the text that it is prepared for
	indexes   bool

	encoder            symbols.Encoder
	sample             [][]byte
	shared             []int  // for each text of a stretch, its bytes in common with the one before
	joined             []byte // the texts of a block
	list, body, places []byte
	lengths            []uint16
	addresses          []uintptr
	trigrams           trigramWriter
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

// prepare chooses how to pack v, and reports whether that is worth its cost to readers:
// whether it saves a quarter. Only text that is mostly read in order may go in blocks.
func (p *textPacker) prepare(v *vec.Vector, inOrder bool) bool {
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
	raw := heap + headerBytes*len(v.Texts)
	size := p.sizeBySymbols(v, raw)
	p.heapBytes, p.inBlocks = heap, false
	if inOrder && heap >= leastBlockText*len(v.Texts) {
		if blocks := p.sizeInBlocks(v, raw); blocks < size {
			size, p.inBlocks = blocks, true
		}
	}
	return size <= raw*3/4
}

// listedBytes is about what a text takes beside its body: its numbers in a list, its
// length, and its share of a place.
const listedBytes = 5

// sizeBySymbols learns symbols for text of a raw size, and estimates its size by them.
func (p *textPacker) sizeBySymbols(v *vec.Vector, raw int) int {
	defer func() { clear(p.sample) }()
	p.sample = p.sample[:0]
	sampled := 0
	for row := 1; row < len(v.Texts); row += max(raw*2/3/symbols.SampleBytes, 4) | 1 {
		text := textOf(v, row)
		text = text[:min(len(text), longText)]
		p.sample = append(p.sample, text[sharedBytes(text, textOf(v, row-1)):])
		if sampled += headerBytes; len(text) > vec.InlineBytes {
			sampled += len(text)
		}
	}
	if sampled == 0 {
		return raw
	}
	pairs := p.encoder.Learn(p.sample)
	return raw*(pairs+listedBytes*len(p.sample))/sampled + asm.SymbolsSize
}

// sizeInBlocks estimates the size of text of a raw size from some of its blocks.
func (p *textPacker) sizeInBlocks(v *vec.Vector, raw int) int {
	const blocks = 8
	sampled, size := 0, 0
	for lo := 0; lo < len(v.Texts); lo += (groupCount(len(v.Texts))/blocks + 1) * groupEntries {
		hi := min(lo+groupEntries, len(v.Texts))
		p.packBlock(v, lo, hi)
		sampled, size = sampled+len(p.joined)+headerBytes*(hi-lo), size+len(p.body)+listedBytes*(hi-lo)
	}
	return raw * size / sampled
}

// write stores v, for which p is prepared. If it is searchable, it gets an index.
func (p *textPacker) write(out *output, places tag, v *vec.Vector, searchable bool) {
	groups, text, n := out.startPaged(tagPacked), 0, len(v.Texts)
	p.places, p.lengths = appendWords(p.places[:0], 0, 0), slices.Grow(p.lengths[:0], n)
	if p.indexes = searchable && n >= minTrigramEntries; p.indexes {
		p.trigrams.start(groupCount(n), p.heapBytes)
	}
	for lo := 0; lo < n && out.err == nil; {
		for first, end := lo, p.readStretch(v, lo); lo < end; lo += groupEntries {
			hi := min(lo+groupEntries, n)
			if p.inBlocks {
				p.packBlock(v, lo, hi)
			} else {
				p.packSymbols(p.shared[lo-first : hi-first])
			}
			for row := lo; row < hi; row++ {
				length := len(textOf(v, row))
				text, p.lengths = text+length, append(p.lengths, uint16(min(length, maxStoredLength)))
			}
			var size [binary.MaxVarintLen64]byte
			groups.add(binary.AppendUvarint(size[:0], uint64(len(p.list))))
			groups.add(p.list)
			groups.add(p.body)
			p.places = appendWords(p.places, uint64(out.offset()-groups.start), uint64(text))
		}
	}
	groups.finish()
	if p.inBlocks {
		out.putPaged(tagRowBlocks, p.places)
	} else {
		out.putPaged(places, p.places)
		out.putPaged(tagSymbols, p.encoder.Table())
	}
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

// readStretch indexes some groups from a row on, finds their symbols if they are to have
// any, and returns the row after them.
func (p *textPacker) readStretch(v *vec.Vector, lo int) int {
	p.encoder.Reset()
	p.shared = p.shared[:0]
	for size, n := 0, len(v.Texts); lo < n && size < stretchBytes; {
		hi, group := min(lo+groupEntries, n), lo/groupEntries
		p.prefetch(v.Texts[hi:min(hi+groupEntries, n)], v.Heap)
		for previous := []byte(nil); lo < hi; lo++ {
			text := textOf(v, lo)
			shared := sharedBytes(text, previous)
			if !p.inBlocks {
				p.encoder.Add(text[shared:])
			}
			if p.indexes {
				p.trigrams.add(group, text[max(shared-trigramBytes+1, 0):])
			}
			p.shared, size, previous = append(p.shared, shared), size+1+len(text)-shared, text
		}
		if p.indexes {
			p.trigrams.endGroup(group, groupCount(n))
		}
	}
	p.encoder.Encode()
	return lo
}

// packSymbols makes the list and body of a stretch's next group.
func (p *textPacker) packSymbols(shared []int) {
	p.list, p.body = p.list[:0], p.body[:0]
	for _, bytes := range shared {
		before := len(p.body)
		p.body = p.encoder.Append(p.body)
		p.list = binary.AppendUvarint(binary.AppendUvarint(p.list, uint64(bytes)), uint64((len(p.body)-before)/pairBytes))
	}
}

// packBlock makes the list and body of a group that is a block.
func (p *textPacker) packBlock(v *vec.Vector, lo, hi int) {
	p.list, p.joined = p.list[:0], p.joined[:0]
	for row := lo; row < hi; row++ {
		text := textOf(v, row)
		p.list, p.joined = binary.AppendUvarint(p.list, uint64(len(text))), append(p.joined, text...)
	}
	p.body = s2.Encode(vec.Sized(p.body, s2.MaxEncodedLen(len(p.joined))), p.joined)
}
