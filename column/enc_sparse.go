package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// rowsPerException bounds a sparse block's exceptions. With more, their positions
// would be larger than a mask.
const rowsPerException = 16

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

func decodeSparse[D asm.Wide](dst []D, p payload, s *Scratch) {
	fill(dst, D(p.param))
	values := laneValues[D](p, s)
	for j, row := range p.positions() {
		dst[row] = values[j]
	}
}

func pickSparse[D asm.Wide](dst []D, p payload, rows []uint32) {
	fill(dst, D(p.param))
	positions, exceptions, j := p.positions(), p.lanes(), 0
	for i, row := range rows {
		for j < len(positions) && uint32(positions[j]) < row {
			j++
		}
		if j == len(positions) {
			return
		}
		if uint32(positions[j]) == row {
			dst[i] = D(exceptions.at(j))
		}
	}
}

func matchSparse(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	var room blockMask
	differ := room.over(p.count) // the exceptions whose answer is not the usual one
	p.lanes().match(differ, set, s)
	if set.has(p.param) {
		dst.Filled(p.rows)
		asm.Not(differ, p.count)
	} else {
		clear(dst)
	}
	flipRows(dst, p.positions(), differ)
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

// selectExceptions turns a mask of rows into one of a sparse block's lanes,
// and counts them.
func selectExceptions(p payload, mask vec.Mask, room *blockMask) (vec.Mask, int) {
	if mask == nil {
		return nil, p.count
	}
	chosen := room.over(p.count)
	pickMask(chosen, mask, p.positions())
	return chosen, asm.Count(chosen)
}
