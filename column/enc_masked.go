package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// maskedWords returns the words that count lanes and a mask take.
func (b *block) maskedWords(count int) int { return b.whole().words(count) + vec.MaskWords(b.rows) }

// paysToMask reports whether storing only so many exceptions saves enough for
// the time that placing them takes: a third, and two bits on each row.
func (b *block) paysToMask(count int) bool {
	plain := b.words(b.rows)
	return b.maskedWords(count) <= min(plain*2/3, plain-2*vec.MaskWords(b.rows))
}

// marked returns the rows that have a lane.
func (p payload) marked() vec.Mask { return p.extra()[:vec.MaskWords(p.rows)] }

func (e *encoder) storeMasked(b *block, values []int64, odd exceptions) payload {
	b.param = odd.usual
	e.positions = asm.Rows(e.positions, odd.rows)
	p := e.storeChosen(b, encMasked, values)
	copy(p.marked(), odd.rows)
	return p
}

func decodeMasked[D asm.Wide](dst []D, p payload, s *Scratch) {
	fill(dst, D(p.param))
	values := laneValues[D](p, s)
	s.marked = asm.Rows(s.marked, p.marked())
	for j, row := range s.marked[:len(values)] {
		dst[row] = values[j]
	}
}

func pickMasked[D asm.Wide](dst []D, p payload, rows []uint32) {
	marked, values := p.marked(), p.lanes()
	w, before := 0, 0 // the lanes of the words before w
	for i, row := range rows {
		for ; w < int(row>>6); w++ {
			before += bits.OnesCount64(marked[w])
		}
		if upTo := marked[w] << (^row & 63); int64(upTo) < 0 {
			dst[i] = D(values.at(before + bits.OnesCount64(upTo) - 1))
		} else {
			dst[i] = D(p.param)
		}
	}
}

func matchMasked(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	var room blockMask
	differ := room.over(p.count) // the exceptions whose answer is not the usual one
	p.lanes().match(differ, set, s)
	usual := set.has(p.param)
	if usual {
		asm.Not(differ, p.count)
	}
	switch asm.Count(differ) {
	case p.count:
		copy(dst, p.marked())
	case 0:
		clear(dst)
	default:
		clear(dst)
		s.marked = asm.Rows(s.marked, p.marked())
		flipRows(dst, s.marked, differ)
	}
	if usual {
		asm.Not(dst, p.rows)
	}
}
