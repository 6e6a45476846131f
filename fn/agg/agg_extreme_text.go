package agg

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// textExtreme is two words: a reference to the best text, and a lead that is no greater
// than its own. Most other texts lose by that, without the best being read.
type textExtreme struct{ direction }

// prefers reports whether a value that compares so with the best replaces it.
func (e textExtreme) prefers(comparison int) bool { return e.orient(comparison) > 0 }

func (textExtreme) words() int { return 2 }

// lead returns a text's first eight bytes as a number that is no less for a better text.
func (e textExtreme) lead(text []byte) uint64 {
	var first [8]byte
	if len(text) >= len(first) {
		first = [8]byte(text)
	} else {
		copy(first[:], text)
	}
	return binary.BigEndian.Uint64(first[:]) ^ uint64(e.direction^greatest)
}

func (e textExtreme) update(to Groups, in input) {
	v := in.args[0]
	if v.Dict != nil && v.Dict.Sorted() {
		e.offerCodes(to, v)
		return
	}
	flat := v.Flat(to.Texts.Scratch())
	spans(v, 0, len(to.Offsets), func(lo, hi int) {
		for row := lo; row < hi; row++ {
			if (row-lo)%hash.PrefetchBatch == 0 && len(to.Words) > cachedWords {
				e.touchRivals(to, flat, row, min(row+hash.PrefetchBatch, hi))
			}
			best, text := (*[2]uint64)(to.Words[to.Offsets[row]:]), flat.Texts[row].Bytes(flat.Heap)
			if lead := e.lead(text); lead >= best[1] && (best[0] == 0 || e.prefers(vec.CompareBytes(text, to.Texts.Bytes(best[0])))) {
				best[0], best[1] = to.Texts.Keep(v, row), lead
			}
		}
	})
}

// cachedWords is about the most states whose texts stay in the cache.
const cachedWords = 1 << 15

// touchRivals brings into the cache the best texts that some rows will be compared with.
func (e textExtreme) touchRivals(to Groups, flat *vec.Vector, lo, hi int) {
	var refs [hash.PrefetchBatch]uint64
	n := 0
	for row := lo; row < hi; row++ {
		best := (*[2]uint64)(to.Words[to.Offsets[row]:])
		refs[n] = best[0]
		n += branchless.OneIf(e.lead(flat.Texts[row].Bytes(flat.Heap)) >= best[1])
	}
	to.Texts.Touch(refs[:n])
}

// offerCodes offers each row to its group, for codes that compare as their text does.
func (e textExtreme) offerCodes(to Groups, v *vec.Vector) {
	// A best from another dictionary must be compared as text. What loses to it
	// is remembered, as every worse code loses too.
	var beaten [256]struct{ best, loser uint64 }
	base := to.Texts.Base(v.Dict)
	spans(v, 0, len(to.Offsets), func(lo, hi int) {
		for row := lo; row < hi; row++ {
			switch best, ref := &to.Words[to.Offsets[row]], base+uint64(v.Codes[row]); {
			case *best>>32 != base>>32:
				known := &beaten[uint8(*best^*best>>32)]
				if *best == 0 || known.best != *best || e.prefers(cmp.Compare(ref, known.loser)) {
					if e.offer(to, best, ref); *best != ref {
						known.best, known.loser = *best, ref
					}
				}
			case e.direction == greatest:
				*best = max(*best, ref)
			default:
				*best = min(*best, ref)
			}
		}
	})
}

func (e textExtreme) updateRun(to Groups, in input, lo, hi int) {
	v, best := in.args[0], &to.Words[0]
	if v.Dict != nil && v.Dict.Sorted() {
		masks(v, lo, hi, func(lo, hi int, mask vec.Mask) {
			low, high := asm.MinMaxLanes(v.Codes[lo:hi], mask)
			if e.direction == greatest {
				low = high
			}
			e.offer(to, best, to.Texts.Base(v.Dict)+uint64(low))
		})
		return
	}
	flat, first, row := within(v, lo, hi, to.Texts.Scratch()), lo, -1
	spans(v, lo, hi, func(lo, hi int) {
		if row < 0 {
			row = lo
		}
		row = first + e.bestRow(&flat, row-first, lo-first, hi-first)
	})
	if row >= 0 && (*best == 0 || e.prefers(vec.CompareBytes(v.Bytes(row), to.Texts.Bytes(*best)))) {
		*best = to.Texts.Keep(v, row)
	}
}

// bestRow returns the best of one flat row and rows lo to hi-1.
func (e textExtreme) bestRow(v *vec.Vector, best, lo, hi int) int {
	bar := hurdle{flip: uint64(e.direction ^ greatest)}
	for row := lo; row < hi; row++ {
		if row += bar.firstOver(v.Texts[row:hi], v.Heap); row < hi && e.prefers(v.Texts[row].Compare(v.Heap, &v.Texts[best], v.Heap)) {
			best = row
		}
	}
	return best
}

// hurdle rules out texts by their first 28 bytes, without a branch on where they differ.
// Addresses and paths tie on many more bytes than a header has.
type hurdle struct {
	flip   uint64 // makes a better text's numbers greater
	prefix uint32
	words  [3]uint64 // that follow the prefix, or less
}

// firstOver returns the index of the first text that may be as good as all before it,
// and raises the hurdle to that text. If there is none it returns their number.
func (b *hurdle) firstOver(headers []vec.Header, heap []byte) int {
	be, flip := binary.BigEndian, b.flip
	for i := range headers {
		h := &headers[i]
		prefix := h.PrefixKey() ^ uint32(flip)
		if prefix < b.prefix {
			continue
		}
		var x, y, z, unread uint64
		switch {
		case h.Len <= vec.InlineBytes:
			x, y, z = h.RestKey()^flip, flip, flip
		case h.Len < 28:
			x, unread = be.Uint64(heap[h.Rest+4:])^flip, math.MaxUint64
		default:
			text := (*[28]byte)(heap[h.Rest:])
			x, y, z = be.Uint64(text[4:])^flip, be.Uint64(text[12:])^flip, be.Uint64(text[20:])^flip
		}
		_, below := bits.Sub64(z|unread, b.words[2], 0)
		_, below = bits.Sub64(y|unread, b.words[1], below)
		_, below = bits.Sub64(x, b.words[0], below)
		if _, below = bits.Sub64(uint64(prefix), uint64(b.prefix), below); below == 0 {
			b.prefix, b.words = prefix, [3]uint64{x, y, z}
			return i
		}
	}
	return len(headers)
}

func (e textExtreme) offer(to Groups, best *uint64, ref uint64) {
	if *best == 0 || ref != 0 && e.prefers(to.Texts.Compare(ref, *best)) {
		*best = ref
	}
}

func (e textExtreme) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		e.offer(to, &to.Words[at], from[i*step])
	}
}
