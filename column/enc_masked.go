package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// maskedWords returns the words that count lanes and a mask take.
func (b *block) maskedWords(count int) int { return b.words(count) + vec.MaskWords(b.rows) }

// paysToMask reports whether storing only so many exceptions, of a quarter of the
// rows at most, saves the third that makes up for the time that placing them takes.
func (b *block) paysToMask(count int) bool {
	return count <= b.rows/4 && b.maskedWords(count) <= b.words(b.rows)*2/3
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
	scatter(dst, laneValues[D](p, s), p.marked(), s)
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
