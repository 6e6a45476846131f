package fn

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var mathematics = family{"Numbers", []function{
	{"abs", "The magnitude.", example{"abs(-7)", "7"}, []form{
		{params{integer}, monotonic(vec.Long, unary(absInts), overflow)},
		{params{double}, plain(vec.Double, oneByOne(asm.AbsFloats))},
	}},
	{"sign", "-1, 0 or 1.", example{"sign(-2.5)", "-1"}, []form{
		{params{integer}, plain(vec.Long, each(sign[int64]))},
		{params{double}, plain(vec.Double, each(sign[float64]))},
	}},
	{"sqrt", "The square root. A negative argument is an error.", example{"sqrt(6.25)", "2.5"}, ofRange(0, math.Inf(1), func(dst, x, _ []float64) { asm.SquareRoots(dst, x) })},
	{"cbrt", "The cube root.", example{"cbrt(-27)", "-3"}, ofDouble(asm.Cbrt.Apply)},
	{"power pow", "The first argument to the power of the second. Zero to a negative power, or a negative number to a fractional one, is an error.", example{"power(2, 10)", "1024"}, []form{
		{params{double, double}, partial(powers, math.SmallestNonzeroFloat64, math.Inf(1), hasNoPower)},
	}},
	{"exp", "e to a power.", example{"exp(0)", "1"}, ofDouble(asm.Exp.Apply)},
	{"ln", "The natural logarithm. Like the other logarithms, it is an error at or below zero.", example{"ln(1)", "0"}, ofPositive(asm.Log.Apply)},
	{"log", "The logarithm to base 10, or to a base given first.", example{"log(3, 81)", "4"}, append(ofPositive(asm.Log10.Apply),
		form{params{double, double}, partial(logsTo, math.Inf(1), 0, hasNoLog)},
	)},
	{"log10", "The logarithm to base 10.", example{"log10(1000)", "3"}, ofPositive(asm.Log10.Apply)},
	{"log2", "The logarithm to base 2.", example{"log2(4096)", "12"}, ofPositive(asm.Log2.Apply)},
	{"gcd greatest_common_divisor", "The greatest common divisor, never negative.", example{"gcd(12, -18)", "6"}, []form{
		{params{integer, integer}, checked(vec.Long, eachPair(gcd), overflow)},
	}},
	{"lcm least_common_multiple", "The least common multiple, never negative.", example{"lcm(4, 6)", "12"}, []form{
		{params{integer, integer}, checked(vec.Long, eachPair(lcm), overflow)},
	}},
	{"factorial", "The product of 1 to n, for n from 0 to 20.", example{"factorial(5)", "120"}, []form{
		{params{integer}, requiring(0, inRange(0, maxFactorial), "expected 0 to 20", plain(vec.Long, each(factorial)))},
	}},
	{"bit_count", "The number of bits that are set, within the width of the argument's type.", example{"bit_count(13)", "3"}, []form{
		{params{integer}, bindBitCount},
	}},
	{"isnan", "Whether the number is NaN.", example{"isnan('NaN'::DOUBLE)", "true"}, predicateOf(math.IsNaN)},
	{"isinf", "Whether the number is an infinity.", example{"isinf(1e308)", "false"}, predicateOf(func(x float64) bool { return math.IsInf(x, 0) })},
	{"isfinite", "Whether the number is neither NaN nor an infinity.", example{"isfinite(1e308)", "true"}, predicateOf(finite)},
	{"width_bucket", "`width_bucket(x, lo, hi, n)` is which of `n` equal, half-open buckets from `lo` to `hi` holds `x`: 0 before the first, and `n + 1` after the last.", example{"width_bucket(35, 0, 100, 10)", "4"}, []form{
		{params{double, double, double, integer}, checked(vec.Long, eachRow(widthBucket), breaks("the bounds must be finite and differ, the count from 1 to 2147483647, and the value not NaN"))},
	}},
	{"size_pretty", "A count of bytes in units of 1024, with one decimal.", example{"size_pretty(1572864)", "1.5 MiB"}, []form{
		{params{integer}, building(vec.Varchar, prettySize)},
	}},
}}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func absInts(dst, src []int64) bool {
	var wrapped int64
	for i, x := range src {
		dst[i] = max(x, -x)
		wrapped |= dst[i]
	}
	return wrapped >= 0
}

// sign leaves zero and NaN as they are.
func sign[T number](x T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}

// logsTo is exact for whole powers of the base.
func logsTo(dst, bases, xs []float64) {
	ofBases := make([]float64, len(bases))
	asm.Log.Apply(dst, xs, xs)
	asm.Log.Apply(ofBases, bases, bases)
	for i, base := range bases {
		dst[i] /= ofBases[i]
		if whole := nearest(dst[i]); math.Abs(dst[i]-whole) < 1e-9 && math.Pow(base, whole) == xs[i] {
			dst[i] = whole
		}
	}
}

func hasNoLog(base, x float64) bool { return base <= 0 || base == 1 || x <= 0 }

// powers makes the everyday powers of ten equal their literals, which a last digit's
// error would spoil.
func powers(dst, xs, ys []float64) {
	const mostExact = 22
	asm.Pow.Apply(dst, xs, ys)
	for i, x := range xs {
		if x == 10 && math.Abs(ys[i]) <= mostExact && float64(int(ys[i])) == ys[i] {
			dst[i] = math.Pow10(int(ys[i]))
		}
	}
}

func hasNoPower(x, y float64) bool { return x == 0 && y < 0 || x < 0 && math.Floor(y) < y }

// gcd takes one step of Euclid's, which brings numbers of any sizes close, and then
// Stein's, which need no division.
func gcd(a, b int64) (int64, bool) {
	x, y := uint64(max(a, -a)), uint64(max(b, -b))
	if x, y = max(x, y), min(x, y); y == 0 {
		return int64(x), int64(x) >= 0
	}
	x %= y
	twos := bits.TrailingZeros64(x | y)
	y >>= bits.TrailingZeros64(y) & 63
	for x != 0 {
		x >>= bits.TrailingZeros64(x) & 63
		x, y = max(x, y)-min(x, y), min(x, y)
	}
	divisor := int64(y << (twos & 63))
	return divisor, divisor >= 0
}

func lcm(a, b int64) (int64, bool) {
	if a == 0 || b == 0 {
		return 0, true
	}
	divisor, _ := gcd(a, b)
	a /= divisor
	product, ok := calendar.Compose(max(a, -a), max(b, -b), 0)
	return product, ok && a != math.MinInt64 && b != math.MinInt64
}

// maxFactorial has the greatest factorial that fits a LONG.
const maxFactorial = 20

func factorial(n int64) int64 {
	product := int64(1)
	for i := range min(n, maxFactorial) {
		product *= i + 1
	}
	return product
}

func widthBucket(args []*vec.Vector, row int) (int64, bool) {
	x, lo, hi, n := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row], args[3].Ints[row]
	if lo > hi {
		x, lo, hi = -x, -lo, -hi
	}
	switch {
	case n <= 0 || n > math.MaxInt32 || lo == hi || !finite(lo) || !finite(hi) || math.IsNaN(x):
		return 0, false
	case x < lo:
		return 0, true
	case x >= hi:
		return n + 1, true
	}
	if !finite((hi - lo) * float64(n)) {
		x, lo, hi = x/(1<<32), lo/(1<<32), hi/(1<<32)
	}
	return min(int64((x-lo)*float64(n)/(hi-lo))+1, n), true
}

func prettySize(dst []byte, args []*vec.Vector, row int) []byte {
	units := [...]string{" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}
	size, unit := float64(args[0].Ints[row]), 0
	for ; math.Abs(size) >= 1024; unit++ {
		size /= 1024
	}
	return append(strconv.AppendFloat(dst, size, 'f', 1, 64), units[unit]...)
}
