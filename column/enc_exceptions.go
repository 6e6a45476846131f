package column

import (
	"bytes"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Sparse and masked blocks have lanes only for the exceptions to a usual value,
// and differ in how they say which rows those are.

// exceptions is the rows of a block that lack its usual value.
type exceptions struct {
	usual int64
	rows  vec.Mask
	count int
}

func findExceptions(values []int64, room *blockMask) exceptions {
	usual, rows := commonestSample(values), room.over(len(values))
	asm.Range(rows, vec.View[uint64](values), uint64(usual), uint64(usual))
	asm.Not(rows, len(values))
	return exceptions{usual, rows, asm.Count(rows)}
}

// commonestSample returns the value of most rows, if there is one, by a
// majority vote among a few of them.
func commonestSample(values []int64) (winner int64) {
	lead := 0
	for i := 0; i < len(values); i += len(values)/32 | 1 {
		if lead == 0 {
			winner = values[i]
		}
		if values[i] == winner {
			lead++
		} else {
			lead--
		}
	}
	return winner
}

func (b *block) hasExceptions() bool { return b.encoding == encSparse || b.encoding == encMasked }

// isUsual reports whether set is the block's usual value alone, so that a row's
// answer depends only on whether it is an exception.
func (b *block) isUsual(set *intSet) bool {
	return b.hasExceptions() && set.lo == b.param && set.hi == b.param
}

// markExceptions makes dst the rows that have a lane.
func (p payload) markExceptions(dst vec.Mask) {
	if p.encoding == encMasked {
		copy(dst, p.marked())
		return
	}
	markPositions(dst, p.positions())
}

func markPositions(dst vec.Mask, positions []uint16) {
	clear(dst)
	for _, row := range positions {
		dst.Set(int(row))
	}
}

// chosenLanes turns a mask of rows into one of lanes, and counts them. Nil is all.
func (p payload) chosenLanes(mask vec.Mask, room *blockMask) (vec.Mask, int) {
	chosen := room.over(p.count)
	switch {
	case mask == nil:
		return nil, p.count
	case p.encoding == encSparse:
		PickBits(chosen, mask, p.positions())
	case bytes.Equal(vec.View[byte](mask), vec.View[byte](p.marked())):
		return nil, p.count
	default:
		asm.Extract(room[:], mask, p.marked())
	}
	return chosen, asm.Count(chosen)
}

// selectExceptions decodes the rows of a mask.
func selectExceptions[D asm.Wide](dst []D, p payload, mask vec.Mask, s *Scratch) {
	var room blockMask
	chosen, count := p.chosenLanes(mask, &room)
	values := dst
	if count < len(dst) {
		if fill(dst, D(p.param)); count == 0 {
			return
		}
		s.listed = vec.Sized(s.listed, count)
		values = vec.View[D](s.listed)[:count]
	}
	if count == p.count {
		widen(values, p.lanes(), 0, s)
	} else {
		s.marked = asm.Rows(s.marked, chosen)
		pick(values, p.lanes(), s.marked)
	}
	if count < len(dst) {
		var marked blockMask
		p.markExceptions(marked.over(p.rows))
		scatter(dst, values, asm.Extract(room[:], marked[:], mask), s)
	}
}

// scatter puts values at the places that a mask marks.
func scatter[D asm.Wide](dst, values []D, places vec.Mask, s *Scratch) {
	s.marked = asm.Rows(s.marked, places)
	for j, place := range s.marked[:len(values)] {
		dst[place] = values[j]
	}
}

func matchExceptions(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	var room blockMask
	differ, count := room.over(p.count), p.count // the exceptions whose answer is not the usual one
	usual := set.has(p.param)
	if !p.isUsual(set) {
		if p.lanes().match(differ, set, s); usual {
			asm.Not(differ, p.count)
		}
		count = asm.Count(differ)
	}
	switch clear(dst); {
	case count == 0:
	case count == p.count:
		p.markExceptions(dst)
	case p.encoding == encSparse:
		flipRows(dst, p.positions(), differ)
	default:
		s.marked = asm.Rows(s.marked, p.marked())
		flipRows(dst, s.marked, differ)
	}
	if usual {
		asm.Not(dst, p.rows)
	}
}

// flipRows flips the bit of row positions[j] for each j in which.
func flipRows[I uint16 | uint32](dst vec.Mask, positions []I, which vec.Mask) {
	for w, word := range which {
		for ; word != 0; word &= word - 1 {
			row := positions[w<<6+bits.TrailingZeros64(word)]
			dst[row>>6] ^= 1 << (row & 63)
		}
	}
}
