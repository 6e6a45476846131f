package pgvalue

import (
	"math"

	"github.com/tsdb/tsdb/vec"
)

// Tuple writes rows as DataRow and binary COPY both have them: the number of
// values, and each after its length.
type Tuple []tupleColumn

type tupleColumn struct {
	shortcut shortcut
	value    Appender
}

// shortcut marks the commonest kinds of column, which are written without a call.
type shortcut uint8

const (
	noShortcut shortcut = iota
	asBytes
	asInt8
	asFloat8
)

// NewTuple returns the writer of rows with these fields, each in its format.
func NewTuple(fields []vec.Field, formatOf func(field int) Format, d Dialect) Tuple {
	tuple := make(Tuple, len(fields))
	for i, field := range fields {
		t, f := field.Type, formatOf(i)
		switch tuple[i].value = d.appender(t, f); {
		case t.IsText():
			tuple[i].shortcut = asBytes
		case t.Plain() == vec.Long && f == Binary:
			tuple[i].shortcut = asInt8
		case t == vec.Double && f == Binary:
			tuple[i].shortcut = asFloat8
		}
	}
	return tuple
}

// Append appends one row of flat vectors.
func (t Tuple) Append(dst []byte, columns []*vec.Vector, row int) []byte {
	dst = be.AppendUint16(dst, uint16(len(t)))
	for i, v := range columns[:len(t)] {
		switch c := &t[i]; {
		case c.shortcut == noShortcut || v.IsNull(row):
			dst = appendField(dst, v, row, c.value)
		case c.shortcut == asBytes:
			h := &v.Texts[row]
			dst = append(be.AppendUint32(dst, h.Len), h.Bytes(v.Heap)...)
		case c.shortcut == asInt8:
			dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(v.Ints[row]))
		default:
			dst = be.AppendUint64(be.AppendUint32(dst, 8), math.Float64bits(v.Floats[row]))
		}
	}
	return dst
}
