package partition

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// array is a sequence of integers in a spill, each stored as its distance from
// base in width bytes. With no width, element i is base + slope*i.
type array struct {
	base, slope int64
	at          address
	width       uint8
}

// packer moves arrays to and from a spill, for one goroutine.
type packer struct {
	spill   *spill
	words   []uint64
	written int // bytes
}

func (p *packer) put(data []byte) (address, error) {
	p.written += len(data)
	return p.spill.put(data)
}

// scratch returns n bytes, aligned for any width.
func (p *packer) scratch(n int) []byte {
	p.words = vec.Sized(p.words, (n+7)/8)
	return vec.View[byte](p.words)[:n]
}

// pack stores all of values: in the order of rows, unless that is nil.
func (p *packer) pack(values []int64, rows []uint32) (a array, err error) {
	if slope, straight := slopeOf(values); straight && rows == nil {
		return array{base: values[0], slope: slope}, nil
	}
	lo, hi := asm.MinMaxInts(values, nil)
	var packed []byte
	switch spread := uint64(hi - lo); {
	case spread == 0:
	case spread <= math.MaxUint8:
		packed = narrow(p.scratch(len(values)), values, rows, lo)
	case spread <= math.MaxUint16:
		packed = narrow(vec.View[uint16](p.scratch(2*len(values))), values, rows, lo)
	case spread <= math.MaxUint32:
		packed = narrow(vec.View[uint32](p.scratch(4*len(values))), values, rows, lo)
	case rows == nil:
		lo, packed = 0, vec.View[byte](values)
	default:
		lo = 0
		packed = narrow(vec.View[uint64](p.scratch(8*len(values))), values, rows, lo)
	}
	at, err := p.put(packed)
	return array{base: lo, at: at, width: uint8(len(packed) / len(values))}, err
}

// slopeOf returns the step from each value to the next, if all are the same.
func slopeOf(values []int64) (slope int64, straight bool) {
	slope = values[min(1, len(values)-1)] - values[0]
	next := values[0]
	for _, x := range values {
		if x != next {
			return 0, false
		}
		next += slope
	}
	return slope, true
}

func narrow[T asm.Lane](dst []T, values []int64, rows []uint32, base int64) []byte {
	if rows == nil {
		column.Subtract(dst, values, base)
	} else {
		for i, row := range rows[:len(dst)] {
			dst[i] = T(values[row] - base)
		}
	}
	return vec.View[byte](dst)
}

// unpack fills dst with the elements of a that begin at an index.
func (p *packer) unpack(dst []int64, a array, from int) error {
	width := int(a.width)
	if width == 8 {
		return p.spill.read(vec.View[byte](dst), a.at, from*width)
	}
	packed := p.scratch(len(dst) * width)
	if err := p.spill.read(packed, a.at, from*width); err != nil {
		return err
	}
	switch width {
	case 0:
		countFrom(dst, a.base+a.slope*int64(from), a.slope)
	case 1:
		asm.Widen(dst, packed, a.base, 1, 0)
	case 2:
		asm.Widen(dst, vec.View[uint16](packed), a.base, 1, 0)
	case 4:
		asm.Widen(dst, vec.View[uint32](packed), a.base, 1, 0)
	}
	return nil
}

func countFrom(dst []int64, first, step int64) {
	for i := range dst {
		dst[i], first = first, first+step
	}
}
