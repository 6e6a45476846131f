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

// narrowest returns the packing for n values from lo to hi that are multiples of
// step apart. It scales them only if that saves bits, since scaling costs time.
func narrowest(lo, hi int64, step uint64, n int) packing {
	fit := func(step uint64) packing {
		last := uint64(hi-lo) / step
		return packing{lo, int64(step), widthOf(last), uint8(bits.Len64(last))}.over(n)
	}
	if scaled := fit(step); step == 1 || scaled.width < 64 && scaled.bits < fit(1).bits {
		return scaled
	}
	return fit(1)
}

// pack stores the lanes of values.
func (e *encoder) pack(l lanes, values []int64) {
	if !l.striped() {
		l.pack(values)
		return
	}
	e.whole = vec.Sized(e.whole, l.whole().words(l.n))
	if l.width == 64 {
		subtract(e.whole, values, l.base)
	} else {
		lanes{l.whole(), e.whole, l.n}.pack(values)
	}
	asm.PackStripes(l.data, e.whole, int(l.width), int(l.bits))
}

func (l lanes) pack(values []int64) {
	switch l.width {
	case 1:
		one := uint64(l.value(1))
		asm.Range(l.mask(), vec.View[uint64](values), one, one)
	case 8:
		packLanes(l.u8(), values, l.packing)
	case 16:
		packLanes(l.u16(), values, l.packing)
	case 32:
		packLanes(l.u32(), values, l.packing)
	case 64:
		copy(l.i64(), values)
	}
}

func packLanes[T asm.Narrow](dst []T, values []int64, p packing) {
	dst = dst[:len(values)]
	if p.scale == 1 {
		subtract(dst, values, p.base)
		return
	}
	d := newDivisor(uint64(p.scale))
	for i, x := range values {
		dst[i] = T(d.divide(uint64(x - p.base)))
	}
}

// subtract is unrolled, because the loop costs more than its work.
func subtract[T asm.Lane](dst []T, values []int64, base int64) {
	i := 0
	for ; i+4 <= len(values); i += 4 {
		d, v := (*[4]T)(dst[i:i+4]), (*[4]int64)(values[i:i+4])
		d[0], d[1], d[2], d[3] = T(v[0]-base), T(v[1]-base), T(v[2]-base), T(v[3]-base)
	}
	for ; i < len(values); i++ {
		dst[i] = T(values[i] - base)
	}
}
