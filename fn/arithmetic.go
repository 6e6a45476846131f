package fn

import (
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var arithmetic = family{"Arithmetic", []function{
	{"+", "", example{}, []form{
		{params{integer, integer}, monotonic(vec.Long, binary(addInts), overflow)},
		{params{double, double}, plain(vec.Double, binary(addFloats))},
		{params{counted, integer}, shift(0, addInts)},
		{params{integer, counted}, shift(1, addInts)},
	}},
	{"-", "", example{}, []form{
		{params{integer, integer}, monotonic(vec.Long, binary(subtractInts), overflow)},
		{params{double, double}, plain(vec.Double, binary(subtractFloats))},
		{params{instant, instant}, bindTimeDifference},
		{params{counted, integer}, shift(0, subtractInts)},
	}},
	{"*", "", example{}, []form{
		{params{integer, integer}, monotonic(vec.Long, binary(multiplyInts), overflow)},
		{params{double, double}, plain(vec.Double, binary(multiplyFloats))},
	}},
	{"/", "", example{}, []form{
		{params{integer, integer}, byConstant(quotientsBy, dividing(vec.Long, binary(quotients)))},
		{params{double, double}, dividing(vec.Double, binary(divideFloats))},
	}},
	{"% mod", "", example{}, []form{
		{params{integer, integer}, byConstant(remaindersBy, dividing(vec.Long, binary(remainders)))},
		{params{double, double}, dividing(vec.Double, eachPair(func(a, b float64) (float64, bool) { return math.Mod(a, b), b != 0 }))},
	}},
	{"neg", "", example{}, []form{
		{params{integer}, monotonic(vec.Long, unary(negateInts), overflow)},
		{params{double}, plain(vec.Double, each(func(x float64) float64 { return -x }))},
	}},
	{"&", "", example{}, []form{
		{params{integer, integer}, plain(vec.Long, eachPair(func(a, b int64) (int64, bool) { return a & b, true }))},
	}},
	{"|", "", example{}, []form{
		{params{integer, integer}, plain(vec.Long, eachPair(func(a, b int64) (int64, bool) { return a | b, true }))},
	}},
	{"xor", "", example{}, []form{
		{params{integer, integer}, plain(vec.Long, eachPair(func(a, b int64) (int64, bool) { return a ^ b, true }))},
	}},
}}

func addInts(dst, a, b []int64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	var wrapped int64 // negative once a sum's sign differs from both operands'
	for i, x := range a {
		sum := x + b[i]
		wrapped |= (sum ^ x) & (sum ^ b[i])
		dst[i] = sum
	}
	return wrapped >= 0
}

func subtractInts(dst, a, b []int64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	var wrapped int64
	for i, x := range a {
		difference := x - b[i]
		wrapped |= (x ^ b[i]) & (x ^ difference)
		dst[i] = difference
	}
	return wrapped >= 0
}

func multiplyInts(dst, a, b []int64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	var lost int64 // not 0 once a product's high half is more than its sign
	for i, x := range a {
		y := b[i]
		hi, lo := bits.Mul64(uint64(x), uint64(y))
		lost |= (int64(hi) - x>>63&y - y>>63&x) ^ int64(lo)>>63
		dst[i] = int64(lo)
	}
	return lost == 0
}

func negateInts(dst, src []int64) bool {
	var wrapped int64
	for i, x := range src {
		wrapped |= x & -x
		dst[i] = -x
	}
	return wrapped >= 0
}

func addFloats(dst, a, b []float64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = x + b[i]
	}
	return true
}

func subtractFloats(dst, a, b []float64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = x - b[i]
	}
	return true
}

func multiplyFloats(dst, a, b []float64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = x * b[i]
	}
	return true
}

func divideFloats(dst, a, b []float64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	var zero int64
	for i, x := range a {
		zero |= bit(b[i] == 0)
		dst[i] = x / b[i]
	}
	return zero == 0
}

func quotients(dst, a, b []int64) bool {
	var bad int64
	for i, x := range a {
		zero := bit(b[i] == 0)
		bad |= zero | bit(x == math.MinInt64)&bit(b[i] == -1)
		dst[i] = x / (b[i] | zero)
	}
	return bad == 0
}

func remainders(dst, a, b []int64) bool {
	var bad int64
	for i, x := range a {
		zero := bit(b[i] == 0)
		bad |= zero
		dst[i] = x % (b[i] | zero)
	}
	return bad == 0
}

func quotientsBy(dst, src []int64, d divide.Divisor) {
	for i, x := range src {
		dst[i] = d.Trunc(x)
	}
}

func remaindersBy(dst, src []int64, d divide.Divisor) {
	for i, x := range src {
		dst[i] = x - d.Trunc(x)*d.Value()
	}
}

// byConstant divides with fast if the divisor is a positive constant.
func byConstant(fast func(dst, src []int64, d divide.Divisor), general binder) binder {
	return func(c *call) (*Scalar, error) {
		x, ok := c.constant(1)
		if !ok || x.Int <= 0 {
			return general(c)
		}
		d := divide.By(x.Int)
		return stateless(vec.Long, func(out *vec.Vector, args []*vec.Vector) error {
			fast(out.Ints, args[0].Ints, d)
			return nil
		}), nil
	}
}

// dividing implements a division or remainder, which is NULL for a zero divisor.
// The one error is the quotient of the least LONG and -1.
func dividing(result vec.Type, l loop) binder {
	explain := func(c *call, args []*vec.Vector, row int) error {
		if result == vec.Long && args[1].Ints[row] != 0 {
			return overflow(c, args, row)
		}
		return nil
	}
	return func(c *call) (*Scalar, error) {
		s, err := checked(result, l, explain)(c)
		divisor, known := c.constant(1)
		least, _ := c.bounds(0)
		s.Total = divisor.Int != 0 || divisor.Float != 0
		s.CanFail = c.Name == "/" && result == vec.Long && least == math.MinInt64 && (!known || divisor.Int == -1)
		return s, err
	}
}

// shift moves the time that is argument i by a number of its own units.
func shift(i int, f func(dst, a, b []int64) bool) binder {
	return func(c *call) (*Scalar, error) { return monotonic(c.Params[i], binary(f), overflow)(c) }
}

// bindTimeDifference counts the finer of two times' units between them.
func bindTimeDifference(c *call) (*Scalar, error) {
	if !isLiteralText(c.Args[0]) || !isLiteralText(c.Args[1]) {
		if _, err := c.unify(); err != nil {
			return nil, err
		}
	}
	unit := max(c.Params[0], c.Params[1])
	c.Params = []vec.Type{unit, unit}
	return monotonic(vec.Long, binary(subtractInts), overflow)(c)
}
