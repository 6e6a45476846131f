package fn

import (
	endian "encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// setting is an integer argument of a random function.
var setting = constant(integer)

var randomNumbers = family{"Random values", []function{
	{"rnd_double random", "At least 0 and below 1. The argument is a null rate.", example{"rnd_double() < 1", "true"}, []form{
		{params{optional(setting)}, drawing(vec.Double, 0, fractions(53))},
	}},
	{"rnd_float", "As `rnd_double`, but a FLOAT.", example{"rnd_float(1)", "NULL"}, []form{
		{params{optional(setting)}, drawing(vec.Float, 0, fractions(24))},
	}},
	{"rnd_boolean", "True or false, at even odds.", example{"rnd_boolean() IN (true, false)", "true"}, []form{
		{nil, drawing(vec.Bool, 0, uniform(0, 1))},
	}},
	{"rnd_long", "Any LONG, or with `(lo, hi, null_rate)` one from `lo` to `hi`, both included.", example{"rnd_long(1, 6, 0) BETWEEN 1 AND 6", "true"}, randomIntegers(vec.Long, math.MinInt64)},
	{"rnd_int", "As `rnd_long`, but an INT.", example{"rnd_int(7, 7, 0)", "7"}, randomIntegers(vec.Int, math.MinInt32)},
	{"rnd_short", "As `rnd_long`, but a SHORT.", example{"rnd_short(-1, -1)", "-1"}, randomIntegers(vec.Short, math.MinInt16)},
	{"rnd_byte", "As `rnd_long`, but a BYTE, and without bounds never negative.", example{"rnd_byte() >= 0", "true"}, randomIntegers(vec.Byte, 0)},
	{"rnd_timestamp", "`rnd_timestamp(lo, hi, null_rate)` is a TIMESTAMP from `lo` to `hi`, both included.", example{"year(rnd_timestamp('2024-01-01', '2024-12-31', 0))", "2024"}, randomTimes(vec.Timestamp)},
	{"rnd_timestamp_ns", "As `rnd_timestamp`, but a TIMESTAMP_NS.", example{"month(rnd_timestamp_ns('2024-02-01', '2024-02-29', 0))", "2"}, randomTimes(vec.TimestampNS)},
	{"rnd_date", "As `rnd_timestamp`, but a DATE.", example{"rnd_date('2024-03-04', '2024-03-04', 0)", "2024-03-04"}, randomTimes(vec.Date)},
	{"rnd_decimal", "`rnd_decimal(precision, scale, null_rate)` is any value of that DECIMAL that is not negative.", example{"typeOf(rnd_decimal(9, 2, 0))", "DECIMAL(9,2)"}, []form{
		{params{setting, setting, optional(setting)}, bindRandomDecimal},
	}},
	{"rnd_ipv4", "Any address but 0.0.0.0, or with `(subnet, null_rate)` one in a subnet.", example{"rnd_ipv4('10.1.2.3/32', 0)", "10.1.2.3"}, []form{
		{nil, drawing(vec.IPv4, 0, uniform(1, math.MaxUint32))},
		{params{constant(text), optional(setting)}, bindRandomAddress},
	}},
	{"rnd_double_array", "`rnd_double_array(1, null_rate, max_length)` is an array of 1 to `max_length`, or 16, values of `rnd_double(null_rate)`. `rnd_double_array(1, null_rate, 0, length)` has a fixed length. The 1 counts dimensions.", example{"typeOf(rnd_double_array(1))", "DOUBLE[]"}, []form{
		{params{setting, optional(setting), optional(setting), optional(repeated(setting))}, bindRandomArray},
	}},
}}

// dice is the wyrand generator, whose step, unlike a [rand.Source]'s, is inlined.
type dice uint64

func (d *dice) roll() uint64 {
	*d += 0xa0761d6478bd642f
	hi, lo := bits.Mul64(uint64(*d), uint64(*d)^0xe7037ed1a0b428db)
	return hi ^ lo
}

// below is uniform but for a bias of n in 2^64.
func (d *dice) below(n int) int {
	x, _ := bits.Mul64(d.roll(), uint64(n))
	return int(x)
}

// draw gives every row of out a random value.
type draw func(d *dice, out *vec.Vector) error

// drawing implements a random function whose null rate, if given, is argument rateAt.
func drawing(result vec.Type, rateAt int, values draw) binder {
	return drawingEither(result, rateAt, values, func(dice) draw { return values })
}

// drawingEither is [drawing] for a function that draws in another way when it is seeded.
func drawingEither(result vec.Type, rateAt int, values draw, seeded func(dice) draw) binder {
	return func(c *call) (*Scalar, error) {
		rate, err := c.nullRate(rateAt)
		s := &Scalar{Result: result, Volatile: true, Total: rate == 0, New: sampler{result, rate, values}.newBody}
		s.Seeded = func(seed uint64) *Scalar {
			d, twin := dice(seed), *s
			start := d.roll()
			twin.Params, twin.Seeded = append(slices.Clip(s.Params), vec.Long), nil
			twin.New = sampler{result, rate, seeded(d)}.perRow(start)
			return &twin
		}
		return s, err
	}
}

// sampler draws values and their NULLs.
type sampler struct {
	result vec.Type
	rate   int64
	values draw
}

func (s sampler) fill(d *dice, out *vec.Vector, n int) error {
	out.Resize(s.result, n)
	err := s.values(d, out)
	d.drawNulls(out, s.rate)
	return err
}

func (s sampler) newBody() Body {
	d := dice(rand.Uint64())
	return func(out *vec.Vector, _ []*vec.Vector, n int) error { return s.fill(&d, out, n) }
}

// perRow sets the dice anew from each row's number, the last argument, so that
// it does not matter which worker or batch has the row.
func (s sampler) perRow(start uint64) func() Body {
	return func() Body {
		var d dice
		var one vec.Vector
		return func(out *vec.Vector, args []*vec.Vector, _ int) error {
			out.Reset(s.result)
			for row, number := range args[len(args)-1].Ints {
				d = dice(start + uint64(number)*0x9e3779b97f4a7c15)
				d = dice(d.roll())
				if err := s.fill(&d, &one, 1); err != nil {
					return err
				}
				out.Append(&one, 0, 1)
				if err := checkBuilt(row, 0, len(out.Heap)); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// settingOr returns integer argument i, if there is one.
func (c *call) settingOr(i int, otherwise int64) int64 {
	if x, given := c.constant(i); given {
		return x.Int
	}
	return otherwise
}

func (c *call) nullRate(i int) (int64, error) {
	rate := c.settingOr(i, 0)
	if rate < 0 {
		return 0, fmt.Errorf("the null rate of %s must not be negative", c.Name)
	}
	return rate, nil
}

// drawNulls makes one row in rate NULL, on average, or none if that is 0.
func (d *dice) drawNulls(out *vec.Vector, rate int64) {
	if rate == 0 {
		return
	}
	n, greatestNull := out.Len(), math.MaxUint64/uint64(rate)
	out.Valid = out.Valid.Cleared(n)
	for row := range n {
		out.Valid[row>>6] |= uint64(bit(d.roll() > greatestNull)) << (row & 63)
	}
}

// fractions draws numbers below 1 that have this many binary digits.
func fractions(digits int) draw {
	return func(d *dice, out *vec.Vector) error {
		d.fillFractions(out.Floats, digits)
		return nil
	}
}

func (d *dice) fillFractions(dst []float64, digits int) {
	local, shift, unit := *d, (64-digits)&63, math.Ldexp(1, -digits)
	for i := range dst {
		dst[i] = float64(int64(local.roll()>>shift)) * unit
	}
	*d = local
}

func uniform(lo, hi int64) draw {
	return func(d *dice, out *vec.Vector) error {
		d.fillRange(out.Ints, lo, hi)
		return nil
	}
}

// fillRange rolls again where a product would favour some values, which in a
// range near 2^64 it does by up to twice.
func (d *dice) fillRange(dst []int64, lo, hi int64) {
	local, count := *d, uint64(hi-lo)+1
	if count == 0 {
		for i := range dst {
			dst[i] = int64(d.roll())
		}
		return
	}
	unfair := -count % count
	for i := 0; i < len(dst); {
		if x, rest := bits.Mul64(local.roll(), count); rest >= unfair {
			dst[i] = lo + int64(x)
			i++
		}
	}
	*d = local
}

func randomIntegers(t vec.Type, least int64) []form {
	_, greatest := t.Range()
	return []form{
		{nil, drawing(t, 0, uniform(least, greatest))},
		{params{setting, setting, optional(setting)}, bounded(t)},
	}
}

func randomTimes(t vec.Type) []form {
	return []form{
		{params{constant(instant), constant(instant), optional(setting)}, bounded(t)},
		{params{setting, setting, optional(setting)}, bounded(t)},
	}
}

// bounded implements a function of (lo, hi, null rate). A bound that does not
// convert to t is the caller's to report.
func bounded(t vec.Type) binder {
	return func(c *call) (*Scalar, error) {
		c.Params[0], c.Params[1] = t, t
		lo, _ := c.bounds(0)
		_, hi := c.bounds(1)
		if lo > hi {
			return nil, fmt.Errorf("the lower bound of %s is above its upper bound", c.Name)
		}
		return drawing(t, 2, uniform(lo, hi))(c)
	}
}

func bindRandomDecimal(c *call) (*Scalar, error) {
	precision, scale := c.settingOr(0, 0), c.settingOr(1, 0)
	if precision < 1 || precision > vec.MaxDigits || scale < 0 || scale > precision {
		return nil, fmt.Errorf("rnd_decimal takes a precision from 1 to %d, and a scale from 0 to the precision", vec.MaxDigits)
	}
	t, limit := vec.DecimalOf(int(precision), int(scale)), vec.Pow10(int(precision))
	if !t.InBytes() {
		return drawing(t, 2, uniform(0, limit.Int64()-1))(c)
	}
	spare := 64 - bits.Len64(uint64(limit.Hi))
	return drawing(t, 2, func(d *dice, out *vec.Vector) error {
		for row := 0; row < len(out.Texts); {
			if x := (vec.Int128{Hi: int64(d.roll() >> spare), Lo: d.roll()}); x.Compare(limit) < 0 {
				out.SetDecimal(row, x)
				row++
			}
		}
		return nil
	})(c)
}

func bindRandomAddress(c *call) (*Scalar, error) {
	subnet, err := netip.ParsePrefix(c.Args[0].Const.Text)
	if err != nil || !subnet.Addr().Is4() {
		return nil, fmt.Errorf("invalid subnet '%.80s': expected one such as '10.0.0.0/8'", c.Args[0].Const.Text)
	}
	first := int64(endian.BigEndian.Uint32(subnet.Masked().Addr().AsSlice()))
	return drawing(vec.IPv4, 1, uniform(first, first|math.MaxUint32>>subnet.Bits()))(c)
}

func bindRandomArray(c *call) (*Scalar, error) {
	const maxLength = 1 << 20
	shortest, longest := int64(1), c.settingOr(2, 16)
	if len(c.Args) == 4 && longest == 0 {
		shortest, longest = c.settingOr(3, 0), c.settingOr(3, 0)
	} else if len(c.Args) >= 4 {
		longest = -1
	}
	rate, err := c.nullRate(1)
	switch {
	case err != nil:
		return nil, err
	case c.settingOr(0, 1) != 1:
		return nil, errors.New("arrays have one dimension, so the first argument of rnd_double_array must be 1")
	case shortest < 0 || longest < shortest || longest > maxLength:
		return nil, fmt.Errorf("rnd_double_array takes a greatest length, or 0 and one fixed length, of up to %d", maxLength)
	}
	return drawing(vec.ArrayOf(vec.Double), len(c.Args), func(d *dice, out *vec.Vector) error {
		var elements vec.Vector
		for row := range out.Texts {
			elements.Resize(vec.Double, int(shortest)+d.below(int(longest-shortest+1)))
			d.fillFractions(elements.Floats, 53)
			d.drawNulls(&elements, rate)
			out.SetArray(row, &elements, 0, elements.Len())
			if err := checkBuilt(row, 0, len(out.Heap)); err != nil {
				return err
			}
		}
		return nil
	})(c)
}
