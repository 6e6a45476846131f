package record

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/vec"
)

// QuickNumbers returns a loop for LONG or DOUBLE, which any goroutine may use. It
// appends every step-th cell from at on, and returns the index of the first that
// is not in one of the commonest spellings.
func QuickNumbers(t vec.Type) func(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	return reading{typ: t}.newParser().quick
}

// AppendShortText is like the loops of [QuickNumbers], for ASCII that fits in a
// header, and a vector that has no NULLs.
func AppendShortText(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	for ; at < len(cells); at += step {
		c := cells[at]
		if c.End-c.Start > vec.InlineBytes || c.Escaped {
			break
		}
		appendHeader(dst, data, c)
		last := len(dst.Texts) - 1
		if h := &dst.Texts[last]; (uint64(binary.LittleEndian.Uint32(h.Prefix[:]))|h.Rest)&(0x80*eachByte) != 0 {
			dst.Texts = dst.Texts[:last]
			break
		}
	}
	return at
}
