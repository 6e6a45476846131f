package agg

import (
	"cmp"
	"encoding/binary"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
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
			best, text := (*[2]uint64)(to.Words[to.Offsets[row]:]), flat.Texts[row].Bytes(flat.Heap)
			if lead := e.lead(text); lead >= best[1] && (best[0] == 0 || e.prefers(vec.CompareBytes(text, to.Texts.Bytes(best[0])))) {
				best[0], best[1] = to.Texts.Keep(v, row), lead
			}
		}
	})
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
	var flip uint32
	if e.direction == least {
		flip = ^flip
	}
	leading := v.Texts[best].PrefixKey() ^ flip
	for row := lo; row < hi; row++ {
		if h := &v.Texts[row]; h.PrefixKey()^flip >= leading && e.prefers(h.Compare(v.Heap, &v.Texts[best], v.Heap)) {
			best, leading = row, h.PrefixKey()^flip
		}
	}
	return best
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
