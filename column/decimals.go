package column

import (
	"bytes"
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// powersOfTen are the divisors of decimals. Each is exact as a float64.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// ToDecimals scales values by the least power of ten that makes all of them integers,
// from which [FromDecimals] gives their very bits. There is none for NaN or -0.
func ToDecimals(dst []int64, values []float64) (exponent uint8, ok bool) {
	var decoded [256]float64
	// Short steps come first, since most powers fail at once.
	for lo, step := 0, 4; lo < len(values); {
		hi := min(lo+step, len(values))
		if scale(dst[lo:hi], values[lo:hi], powersOfTen[exponent], decoded[:hi-lo]) {
			lo, step = hi, min(4*step, len(decoded))
		} else if lo, exponent = 0, exponent+1; int(exponent) == len(powersOfTen) {
			return 0, false
		}
	}
	return exponent, true
}

// FromDecimals undoes [ToDecimals]. The two slices may be the same memory.
func FromDecimals(dst []float64, src []int64, exponent uint8) {
	asm.Decimals(dst, src, powersOfTen[exponent])
}

// scale rounds each value times power, and reports whether that loses nothing.
func scale(dst []int64, values []float64, power float64, decoded []float64) bool {
	// Floats near this one are the integers, so adding it rounds into the low bits.
	const rounder = 3 * asm.DecimalLimit
	for i, x := range values[:len(dst)] {
		dst[i] = int64(math.Float64bits(x*power+rounder) - math.Float64bits(rounder))
	}
	if lo, hi := asm.MinMaxInts(dst, nil); lo <= -asm.DecimalLimit || hi >= asm.DecimalLimit {
		return false
	}
	asm.Decimals(decoded, dst, power)
	return bytes.Equal(vec.View[byte](decoded), vec.View[byte](values))
}
