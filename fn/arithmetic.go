package fn

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var arithmetic = family{"Arithmetic", []function{
	{"+", "Adds. An integer moves a time by that many of its own units. An INTERVAL moves it by its months first, stopping at the end of a short month.",
		example{"DATE '2024-01-31' + INTERVAL '1 month'", "2024-02-29T00:00:00.000000Z"}, []form{
			{params{integer, integer}, keepingUnit(binary(asm.AddInts))},
			{params{decimal, exact}, summing(asm.AddInts, addWide)},
			{params{exact, decimal}, summing(asm.AddInts, addWide)},
			{params{double, double}, plain(vec.Double, pairwise(asm.AddFloats))},
			{params{counted, integer}, shift(0, 1)},
			{params{integer, counted}, shift(1, 1)},
			{params{timestamp, interval}, moving(0, 1)},
			{params{interval, timestamp}, moving(1, 1)},
			{params{interval, interval}, combiningIntervals(vec.Int128.Add)},
			{params{declared(address), integer}, shift(0, 1)},
			{params{integer, declared(address)}, shift(1, 1)},
		}},
	{"-", "Subtracts. Two times give a LONG count of the finer one's units; for timestamps it converts to INTERVAL where one is expected.",
		example{"(TIMESTAMP '2024-01-02 06:00' - TIMESTAMP '2024-01-01')::INTERVAL", "1 day 06:00:00"}, []form{
			{params{integer, integer}, keepingUnit(binary(asm.SubtractInts))},
			{params{decimal, exact}, summing(asm.SubtractInts, subtractWide)},
			{params{exact, decimal}, summing(asm.SubtractInts, subtractWide)},
			{params{double, double}, plain(vec.Double, pairwise(asm.SubtractFloats))},
			{params{instant, instant}, bindTimeDifference},
			{params{counted, integer}, shift(0, -1)},
			{params{timestamp, interval}, moving(0, -1)},
			{params{interval, interval}, combiningIntervals(vec.Int128.Sub)},
			{params{declared(address), integer}, shift(0, -1)},
			{params{address, address}, plain(vec.Long, binary(asm.SubtractInts))},
		}},
	{"*", "Multiplies. The scale of a product of DECIMALs is the sum of theirs.", example{"19.99::DECIMAL(6,2) * 0.5", "9.995"}, []form{
		{params{integer, integer}, bindIntegerProduct},
		{params{decimal, exact}, bindDecimalProduct},
		{params{exact, decimal}, bindDecimalProduct},
		{params{double, double}, plain(vec.Double, pairwise(asm.MultiplyFloats))},
		{params{declared(interval), integer}, multiplyingInterval(0)},
		{params{declared(interval), double}, multiplyingInterval(0)},
		{params{integer, declared(interval)}, multiplyingInterval(1)},
		{params{double, declared(interval)}, multiplyingInterval(1)},
	}},
	{"/", "Divides. Integers round toward zero, DECIMALs give a DOUBLE, and a zero divisor gives NULL.", example{"7 / 2", "3"}, []form{
		{params{integer, integer}, inOneUnit(byConstant(quotientsBy, dividing(vec.Long, binary(quotients))))},
		{params{double, double}, dividing(vec.Double, pairwise(asm.DivideFloats))},
		{params{declared(interval), integer}, unlessByZero(vec.Interval, divideInterval)},
		{params{declared(interval), double}, unlessByZero(vec.Interval, divideInterval)},
	}},
	{"% mod", "The remainder, with the sign of the dividend. A zero divisor gives NULL.", example{"-7 % 3", "-1"}, []form{
		{params{integer, integer}, inOneUnit(byConstant(remaindersBy, dividing(vec.Long, pairwise(remainders))))},
		{params{decimal, exact}, bindDecimalRemainder},
		{params{exact, decimal}, bindDecimalRemainder},
		{params{double, double}, dividing(vec.Double, eachPair(func(a, b float64) (float64, bool) { return math.Mod(a, b), true }))},
	}},
	{"neg", "Negates.", example{"-INTERVAL '90 minutes'", "-01:30:00"}, []form{
		{params{integer}, keepingUnit(unary(negateInts))},
		{params{decimal}, mappingDecimals(vec.Int128.Neg)},
		{params{double}, plain(vec.Double, each(func(x float64) float64 { return -x }))},
		{params{declared(interval)}, checked(vec.Interval, byRow(negateInterval), overflow)},
	}},
}}

// keepingUnit implements a function of integers that gives a difference of
// timestamps, in the finer unit, if all its arguments are such.
func keepingUnit(l loop) binder {
	return func(c *call) (*Scalar, error) {
		result := vec.Long
		if c.Params[0].IsElapsed() && c.Params[len(c.Params)-1].IsElapsed() {
			result, _ = c.unify()
		}
		return monotonic(result, l, overflow)(c)
	}
}

// bindIntegerProduct keeps the unit of a multiple of nanoseconds. Multiplying
// microseconds, like dividing either, may be meant to change it.
func bindIntegerProduct(c *call) (*Scalar, error) {
	result := vec.Long
	if a, b := c.Params[0], c.Params[1]; a == vec.Nanos && !b.IsElapsed() || b == vec.Nanos && !a.IsElapsed() {
		result = vec.Nanos
	}
	return monotonic(result, binary(asm.MultiplyInts), overflow)(c)
}

// inOneUnit brings two differences of timestamps to the finer of their units.
func inOneUnit(bind binder) binder {
	return func(c *call) (*Scalar, error) {
		if c.Params[0].IsElapsed() && c.Params[1].IsElapsed() {
			_, _ = c.unify() // they always have a common type
		}
		return bind(c)
	}
}

func negateInts(dst, src []int64) bool {
	var wrapped int64
	for i, x := range src {
		wrapped |= x & -x
		dst[i] = -x
	}
	return wrapped >= 0
}

// quotients takes a zero divisor for a one.
func quotients(dst, a, b []int64) bool {
	dst, b = dst[:len(a)], b[:len(a)]
	var overflowed int64
	for i, x := range a {
		overflowed |= bit(x == math.MinInt64) & bit(b[i] == -1)
		dst[i] = x / (b[i] | bit(b[i] == 0))
	}
	return overflowed == 0
}

func remainders(dst, a, b []int64) {
	dst, b = dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = x % (b[i] | bit(b[i] == 0))
	}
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
	return func(c *call) (*Scalar, error) {
		s := strict(result, func() kernel {
			var zeros vec.Mask
			return func(out *vec.Vector, args []*vec.Vector) error {
				zeros = nullWhereZero(out, args[1], zeros)
				return l.check(c, out, args, overflow)
			}
		})
		divisor, known := c.constant(1)
		least, _ := c.bounds(0)
		s.Total = divisor.Int != 0 || divisor.Float != 0
		s.CanFail = c.Name == "/" && result == vec.Long && least == math.MinInt64 && (!known || divisor.Int == -1)
		return s, nil
	}
}

// nullWhereZero makes NULL the rows of out whose divisor is zero. It returns its scratch.
func nullWhereZero(out, divisors *vec.Vector, zeros vec.Mask) vec.Mask {
	if zeros = vec.Sized(zeros, vec.MaskWords(out.Len())); divisors.Type.IsFloat() {
		asm.RangeFloat(zeros, divisors.Floats, 0, 0)
	} else {
		asm.Range(zeros, vec.View[uint64](divisors.Ints), 0, 0)
	}
	if asm.Count(zeros) > 0 {
		asm.Not(zeros, out.Len())
		out.AddNulls(&vec.Vector{Valid: zeros})
	}
	return zeros
}

// unlessByZero implements a division, a row at a time, of anything but plain numbers.
func unlessByZero(result vec.Type, compute func(out *vec.Vector, args []*vec.Vector, row int) bool) binder {
	isZero := func(v *vec.Vector, row int) bool {
		return v.Type.IsFloat() && v.Floats[row] == 0 || v.Type.IsExact() && v.Decimal(row).Sign() == 0
	}
	return func(c *call) (*Scalar, error) {
		s, err := checked(result, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			if isZero(args[1], row) {
				out.SetNull(row)
				return true
			}
			return compute(out, args, row)
		}), overflow)(c)
		s.Total = false
		return s, err
	}
}

// shift moves the time or address that is argument i by a number of its own
// units, forward or, with a direction of -1, back. A difference of timestamps in
// another unit moves a time as an INTERVAL does.
func shift(i int, direction int64) binder {
	return func(c *call) (*Scalar, error) {
		switch t, count := c.Params[i], c.Params[1-i]; {
		case isTime(t) && count.IsElapsed() && count != differenceTypes[t]:
			c.Params[i], c.Params[1-i] = max(t, vec.Timestamp), vec.Interval
			return moving(i, direction)(c)
		case direction < 0:
			return monotonic(t, binary(asm.SubtractInts), overflow)(c)
		default:
			return monotonic(t, binary(asm.AddInts), overflow)(c)
		}
	}
}

var differenceTypes = map[vec.Type]vec.Type{vec.Date: vec.Long, vec.Timestamp: vec.Micros, vec.TimestampNS: vec.Nanos}

// bindTimeDifference counts the finer of two times' units between them.
func bindTimeDifference(c *call) (*Scalar, error) {
	if c.isIntervalText(1) {
		c.Params = []vec.Type{max(c.Params[0], vec.Timestamp), vec.Interval}
		return moving(0, -1)(c)
	}
	if !isLiteralText(c.Args[0]) || !isLiteralText(c.Args[1]) {
		if _, err := c.unify(); err != nil {
			return nil, err
		}
	}
	unit := max(c.Params[0], c.Params[1])
	c.Params = []vec.Type{unit, unit}
	return monotonic(differenceTypes[unit], binary(asm.SubtractInts), overflow)(c)
}

func (c *call) isIntervalText(i int) bool {
	if !isLiteralText(c.Args[i]) {
		return false
	}
	_, ok := readsInterval(c.Args[i].Const.Text)
	return ok
}
