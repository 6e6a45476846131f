package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Read makes dst the chosen rows of a block. They ascend, each at most once,
// and nil means all. Text with a dictionary comes out coded.
func (r *Reader) Read(dst *vec.Vector, block int, rows []uint32, s *Scratch) error {
	p, err := r.load(block)
	if err != nil {
		return err
	}
	n := len(rows)
	if rows == nil || n == p.rows {
		rows, n = nil, p.rows
	}
	switch {
	case r.dictionary != nil:
		dst.ResizeCoded(r.typ, r.dictionary, n)
		readInts(dst.Codes, p, rows, s)
	case r.text != nil:
		err = readTexts(dst, r.text, block*vec.BatchRows, p.rows, rows)
		dst.Type = r.typ
	default:
		dst.Resize(r.typ, n)
		if len(dst.Floats) > 0 {
			readFloats(dst.Floats, p, rows, s)
		} else if len(dst.Ints) > 0 {
			readInts(dst.Ints, p, rows, s)
		}
	}
	switch {
	case p.nulls == 0:
	case rows == nil:
		dst.Valid = append(dst.Valid, p.valid()...)
	case p.allNull():
		dst.Valid = dst.Valid.Cleared(n)
	default:
		dst.Valid = vec.Sized(dst.Valid, vec.MaskWords(n))
		pickMask(dst.Valid, p.valid(), rows)
	}
	return err
}

// readInts decodes the chosen rows, or all if rows is nil.
func readInts[D asm.Wide](dst []D, p payload, rows []uint32, s *Scratch) {
	switch {
	case rows == nil:
		decode(dst, p, s)
	case len(rows) < p.manyRows():
		decodeRows(dst, p, rows)
	case p.encoding == encOffset:
		pick(dst, p.lanes().unstriped(s), rows)
	default:
		all := vec.View[D](s.rowInts(p.rows))[:p.rows]
		decode(all, p, s)
		lookUp(dst, all, rows)
	}
}

// manyRows returns the number of chosen rows from which it is faster to decode
// the whole block, and choose among the results.
func (b *block) manyRows() int {
	switch {
	case b.encoding == encSparse:
		return b.rows / 32
	case b.encoding == encMasked || b.encoding == encDictionary:
		return b.rows / 8
	case b.striped():
		return b.rows / 16
	case b.encoding == encLine || b.width == 1:
		return b.rows / 2
	}
	return b.rows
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
		widen(dst, p.lanes().unstriped(s), p.param)
	}
	if p.width < 64 {
		s.Kernels.add(opWiden, p.form())
	}
}

func decodeRows[D asm.Wide](dst []D, p payload, rows []uint32) {
	switch p.encoding {
	case encLine:
		pickLine(dst, p, rows)
	case encSparse:
		pickSparse(dst, p, rows)
	case encRuns:
		pickRuns(dst, p, rows)
	case encDictionary:
		pickDictionary(dst, p, rows)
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
	widen(values, p.lanes(), 0)
	return values
}

// rowLanes returns a lane for each of the block's rows: those stored if they
// are such, and otherwise decoded ones that last until s is next used.
func (p payload) rowLanes(s *Scratch) lanes {
	if p.encoding == encConstant || p.encoding == encOffset {
		return p.lanes().unstriped(s)
	}
	ints := s.rowInts(p.rows)
	decode(ints, p, s)
	return plainLanes(ints)
}
