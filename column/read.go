package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// readInts decodes the chosen rows.
func readInts[D asm.Wide](dst []D, p payload, c *selection, s *Scratch) {
	switch {
	case c.count == p.rows:
		decode(dst, p, s)
	case c.mask != nil && p.encoding == encSparse, c.byMask() && p.encoding == encMasked:
		selectExceptions(dst, p, c.mask, s)
	case c.byMask() && p.encoding == encOffset && p.bits == 1:
		var room blockMask
		asm.WidenBits(dst, c.bitsOf(p.lanes().mask(), &room), D(p.base), D(p.scale))
	case c.count < p.manyRows(c.mask != nil):
		decodeRows(dst, p, c.listed(), s)
	case c.mask != nil:
		asm.Compress(dst, allRows[D](p, s), c.mask)
	default:
		vec.LookUp(dst, allRows[D](p, s), c.rows)
	}
}

// manyRows returns the number of chosen rows from which it is faster to decode
// the whole block, and choose among the results by a mask or by a list.
func (b *block) manyRows(byMask bool) int {
	switch {
	case b.encoding == encSparse:
		return b.rows / 32
	case b.encoding == encMasked:
		return b.rows / 16
	case b.encoding == encDictionary || b.encoding == encRuns:
		return b.rows / 3
	case b.encoding == encConstant:
		return b.rows
	case byMask || b.packed() || b.bits == 1:
		return b.rows / 2
	}
	return b.rows
}

// allRows returns the block's rows, for reading until s is next used.
func allRows[D asm.Wide](p payload, s *Scratch) []D {
	if p.bits == 64 && p.count == 0 {
		return vec.View[D](p.data)[:p.rows]
	}
	all := vec.View[D](s.rowInts(p.rows))[:p.rows]
	decode(all, p, s)
	return all
}

func decode[D asm.Wide](dst []D, p payload, s *Scratch) {
	switch p.encoding {
	case encSparse:
		decodeSparse(dst, p, s)
	case encRuns:
		decodeRuns(dst, p, s)
	case encDictionary:
		decodeDictionary(dst, p, s)
		return
	case encMasked:
		decodeMasked(dst, p, s)
	default:
		widen(dst, p.lanes(), p.param, s)
	}
	if p.width < 64 {
		s.Kernels.add(opWiden, p.form())
	}
}

func decodeRows[D asm.Wide](dst []D, p payload, rows []uint32, s *Scratch) {
	switch p.encoding {
	case encLine:
		pickLine(dst, p, rows)
	case encSparse:
		pickSparse(dst, p, rows)
	case encRuns:
		pickRuns(dst, p, rows, s)
	case encDictionary:
		pickDictionary(dst, p, rows, s)
	case encMasked:
		pickMasked(dst, p, rows)
	default:
		pick(dst, p.lanes(), rows)
	}
}

// laneValues returns the integers of a block that has count lanes.
func laneValues[D asm.Wide](p payload, s *Scratch) []D {
	s.listed = vec.Sized(s.listed, p.count)
	values := vec.View[D](s.listed)[:p.count]
	widen(values, p.lanes(), 0, s)
	return values
}

// rowLanes returns a lane for each of the block's rows: those stored if they
// are such, and otherwise decoded ones that last until s is next used.
func (p payload) rowLanes(s *Scratch) lanes {
	if p.encoding == encConstant || p.encoding == encOffset {
		return p.lanes()
	}
	return plainLanes(allRows[int64](p, s))
}
