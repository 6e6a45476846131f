package column

import (
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// divisor divides its own multiples by a multiplication and a rotation.
type divisor struct {
	inverse uint64 // of the odd part, modulo 2⁶⁴
	shift   int
}

func newDivisor(d uint64) divisor {
	shift := bits.TrailingZeros64(d)
	odd := d >> shift
	inverse := odd // right in its low 3 bits, and each Newton step doubles that
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return divisor{inverse, shift}
}

// divide returns x/d if d divides x, and otherwise more than any quotient.
func (d divisor) divide(x uint64) uint64 { return bits.RotateLeft64(x*d.inverse, -d.shift) }

// commonDivisor returns the greatest that divides each value's distance from lo.
func commonDivisor(values []int64, lo, hi int64) uint64 {
	common := uint64(hi - lo)
	for len(values) > 0 && common > 1 {
		d, limit := newDivisor(common), math.MaxUint64/common
		for len(values) > 0 && d.divide(uint64(values[0]-lo)) <= limit {
			values = values[1:]
		}
		if len(values) > 0 {
			for rest := uint64(values[0] - lo); rest != 0; {
				common, rest = rest, common%rest
			}
		}
	}
	return max(common, 1)
}

// narrowest returns the packing for values from lo to hi that are multiples of
// step apart. It scales them only if that saves bits, since scaling costs time.
func narrowest(lo, hi int64, step uint64) packing {
	fit := func(step uint64) packing { return newPacking(lo, int64(step), bits.Len64(uint64(hi-lo)/step)) }
	if scaled := fit(step); step == 1 || scaled.width < 64 && scaled.bits < fit(1).bits {
		return scaled
	}
	return fit(1)
}

// pack stores the lanes of values. It may clear the slack after them.
func (e *encoder) pack(l lanes, values []int64) {
	base := l.base
	if l.scale != 1 && l.bits > 1 {
		e.quotients = vec.Sized(e.quotients, len(values))
		d := newDivisor(uint64(l.scale))
		for i, x := range values {
			e.quotients[i] = int64(d.divide(uint64(x - base)))
		}
		values, base = e.quotients, 0
	}
	switch l.bits {
	case 0:
	case 1:
		one := uint64(l.value(1))
		asm.Range(l.mask(), vec.View[uint64](values), one, one)
	case 8:
		Subtract(l.u8(), values, base)
	case 16:
		Subtract(l.u16(), values, base)
	case 32:
		Subtract(l.u32(), values, base)
	case 64:
		copy(l.i64(), values)
	default:
		asm.Pack(l.bytes(), values, int(l.bits), base)
	}
}

// Subtract sets dst to values less base. It is unrolled, because the loop costs more
// than its work.
func Subtract[T asm.Lane](dst []T, values []int64, base int64) {
	i := 0
	for ; i+4 <= len(values); i += 4 {
		d, v := (*[4]T)(dst[i:i+4]), (*[4]int64)(values[i:i+4])
		d[0], d[1], d[2], d[3] = T(v[0]-base), T(v[1]-base), T(v[2]-base), T(v[3]-base)
	}
	for ; i < len(values); i++ {
		dst[i] = T(values[i] - base)
	}
}
