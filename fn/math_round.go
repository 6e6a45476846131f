package fn

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var roundings = family{"Numbers", []function{
	{"floor", "The nearest whole number that is not greater. Like the other roundings, it gives a LONG for an integer and a DOUBLE for a FLOAT or DOUBLE.", example{"floor(-2.5)", "-3"}, []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{double}, plain(vec.Double, oneByOne(asm.FloorFloats))},
	}},
	{"ceil ceiling", "The nearest whole number that is not less.", example{"ceil(-2.5)", "-2"}, []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{double}, plain(vec.Double, oneByOne(asm.CeilFloats))},
	}},
	{"round", "Rounds to a number of decimal places, which may be negative and is 0 if left out. Halves go away from zero, and a double counts as the decimal that it prints as.", example{"round(1234.5, -2)", "1200"}, halfAway.forms()},
	{"round_half_even round_even", "As `round`, but halves go to the even digit.", example{"round_half_even(0.125, 2)", "0.12"}, halfEven.forms()},
	{"trunc round_down", "As `round`, but always towards zero.", example{"trunc(-1.279, 2)", "-1.27"}, towardsZero.forms()},
	{"round_up", "As `round`, but always away from zero.", example{"round_up(-1.271, 2)", "-1.28"}, awayFromZero.forms()},
}}

// direction says which neighbour takes a value that lies between two.
type direction int

const (
	halfAway direction = iota
	halfEven
	towardsZero
	awayFromZero
)

func (d direction) forms() []form {
	return []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{integer, integer}, checked(vec.Long, eachPair(d.roundInt), overflow)},
		{params{double, optional(integer)}, d.bindFloats},
	}
}

// nearest is [math.Round] without its branches.
func nearest(x float64) float64 {
	const justUnderHalf = 0.49999999999999994
	return math.Trunc(x + math.Copysign(justUnderHalf, x))
}

// roundInt rounds to a power of ten if places is negative.
func (d direction) roundInt(x, places int64) (int64, bool) {
	const halfOfBeyond = 5e18 // half of the first power of ten that is no LONG
	switch {
	case places >= 0 || x == 0:
		return x, true
	case places < -19:
		return 0, d != awayFromZero
	case places == -19:
		return 0, !d.carries(0, max(x, -max(x, -math.MaxInt64)), halfOfBeyond)
	}
	unit := int64(math.Pow10(int(-places)))
	units, rest := x/unit, x%unit
	return calendar.Compose(units+sign(x)*bit(d.carries(units, max(rest, -rest), unit/2)), unit, 0)
}

// carries reports whether whole units and a rest, which is not negative, round
// away from zero.
func (d direction) carries(units, rest, half int64) bool {
	switch d {
	case halfAway:
		return rest >= half
	case halfEven:
		return rest > half || rest == half && units&1 != 0
	}
	return d == awayFromZero && rest > 0
}

// exactPowers is the greatest exponent whose power of ten a double holds exactly.
const exactPowers = 22

func (d direction) bindFloats(c *call) (*Scalar, error) {
	places, known := c.constant(1)
	if len(c.Args) > 1 && (!known || places.Int < 0 || places.Int > exactPowers) {
		return plain(vec.Double, eachPair(d.roundFloat))(c)
	}
	scale := math.Pow10(int(places.Int))
	return stateless(vec.Double, func(out *vec.Vector, args []*vec.Vector) error {
		d.roundFloats(out.Floats, args[0].Floats, scale)
		return nil
	}), nil
}

// roundFloats rounds to multiples of 1/scale.
func (d direction) roundFloats(dst, src []float64, scale float64) {
	for i, x := range src {
		scaled := float64(x * scale) // the conversion forbids fusing with an addition
		switch n := nearest(scaled); {
		case !(math.Abs(scaled) < 1<<52): // there are no such digits to drop
			dst[i] = x
		case d <= halfEven && math.Abs(scaled-n) < 0.499: // nowhere near a tie
			dst[i] = n / scale
		default:
			dst[i] = d.units(x, scale, 1) / scale
		}
	}
}

func (d direction) roundFloat(x float64, places int64) (float64, bool) {
	const maxPlaces = 308 // of the greatest finite power of ten
	if places >= 0 {
		one := [1]float64{x}
		d.roundFloats(one[:], one[:], math.Pow10(int(min(places, maxPlaces+1))))
		return one[0], true
	}
	unit := math.Pow10(int(-max(places, -maxPlaces)))
	switch {
	case !(math.Abs(x/unit) < 1<<52):
		return x, true
	case places >= -maxPlaces:
		return d.units(x, 1, unit) * unit, true
	case d == awayFromZero && x != 0:
		return x * math.Inf(1), true
	}
	return x * 0, true
}

// units rounds x*scale/unit to a whole number. It compares candidates with x
// itself, as the product is inexact: 0.29*100 is below 29, yet 29/100 is 0.29.
func (d direction) units(x, scale, unit float64) float64 {
	size := math.Abs(x)
	n := nearest(size * scale / unit)
	switch candidate := n * unit / scale; {
	case candidate == size:
	case d == towardsZero:
		n -= float64(bit(candidate > size))
	case d == awayFromZero:
		n += float64(bit(candidate < size))
	default:
		below := math.Floor(size * scale / unit)
		tie := (below + 0.5) * unit / scale
		n = below + float64(bit(size > tie || size == tie && (d == halfAway || int64(below)&1 != 0)))
	}
	return math.Copysign(n, x)
}
