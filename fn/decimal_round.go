package fn

import (
	"cmp"

	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

// decimalFunctions are the exact forms of functions that other families describe.
var decimalFunctions = family{"Numbers", []function{
	{"abs", "", example{}, []form{
		{params{decimal}, mappingDecimals(vec.Int128.Abs)},
		{params{{name: "LONG", takes: vec.Type.IsElapsed}}, keepingUnit(unary(absInts))},
	}},
	{"sign", "", example{}, []form{
		{params{decimal}, plain(vec.Long, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			out.Ints[row] = int64(args[0].Decimal(row).Sign())
			return true
		}))},
	}},
	{"floor", "", example{}, roundingForms(func(rest, _, _ int) bool { return rest < 0 })},
	{"ceil", "", example{}, roundingForms(func(rest, _, _ int) bool { return rest > 0 })},
	{"round", "", example{}, roundingForms(func(_, half, _ int) bool { return half >= 0 })},
	{"trunc", "", example{}, roundingForms(func(_, _, _ int) bool { return false })},
	{"round_up", "", example{}, roundingForms(func(rest, _, _ int) bool { return rest != 0 })},
	{"round_half_even", "", example{}, roundingForms(func(_, half, odd int) bool { return half+odd > 0 })},
}}

// decimalRounding decides whether a number rounds away from zero. It is given
// the sign of the digits that are dropped, how they compare with a half, and 1
// if those that are kept are odd.
type decimalRounding func(rest, half, odd int) (away bool)

func roundingForms(r decimalRounding) []form {
	return []form{{params{decimal, optional(integer)}, r.bind}}
}

// bind gives the result the scale that is asked for, if that is a constant.
func (r decimalRounding) bind(c *call) (*Scalar, error) {
	t, scale := c.Params[0], c.Params[0].Scale()
	kept := scale
	asked, known := c.constant(1)
	if known = known || len(c.Args) == 1; known {
		kept = int(min(max(asked.Int, 0), int64(scale)))
	}
	result := decimalHolding(wholeDigits(t)+1, kept)
	if known && asked.Int >= 0 && kept < scale && !t.InBytes() {
		n := r.narrowed(vec.Pow10(scale - kept).Int64())
		return whole(result, func(out *vec.Vector, args []*vec.Vector) error {
			n.round(out.Ints, args[0].Ints)
			return nil
		})(c)
	}
	l := byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		places := scale
		if len(args) == 1 {
			places = 0
		} else if asked := args[1].Ints[row]; asked < int64(scale) {
			places = int(max(asked, -vec.MaxDigits-1))
		}
		x := r.drop(args[0].Decimal(row), scale-places)
		if kept-places > vec.MaxDigits {
			return setDecimal(out, row, x) && x.Sign() == 0
		}
		x, ok := x.Mul(vec.Pow10(kept - places))
		return setDecimal(out, row, x) && ok
	})
	return checked(result, l, overflow)(c)
}

// drop returns x without its last digits.
func (r decimalRounding) drop(x vec.Int128, digits int) vec.Int128 {
	kept, rest, half := vec.Int128{}, x, -1
	if digits <= vec.MaxDigits {
		kept, rest = x.QuoRem(vec.Pow10(digits))
		other, _ := vec.Pow10(digits).Sub(rest.Abs())
		half = rest.Abs().Compare(other)
	}
	if r(rest.Sign(), half, int(kept.Lo&1)) {
		kept, _ = kept.Add(vec.Int128Of(int64(rest.Sign())))
	}
	return kept
}

// narrowRounding is a [decimalRounding] of 64-bit integers to a count of some unit.
type narrowRounding struct {
	unit divide.Divisor
	// away has the least rest that rounds away from zero: for a positive number and
	// a negative one, and for an even count and an odd one.
	away [2][2]int64
}

func (r decimalRounding) narrowed(unit int64) narrowRounding {
	n := narrowRounding{unit: divide.By(unit), away: [2][2]int64{{unit, unit}, {unit, unit}}}
	for negative := range 2 {
		for odd := range 2 {
			for _, rest := range []int64{unit/2 + 1, unit / 2, 1} {
				if r(1-2*negative, cmp.Compare(rest, unit/2), odd) {
					n.away[negative][odd] = rest
				}
			}
		}
	}
	return n
}

func (n *narrowRounding) round(dst, src []int64) {
	dst, unit := dst[:len(src)], n.unit
	for i, x := range src {
		sign := x >> 63
		magnitude := x ^ sign - sign
		count := unit.FloorPositive(magnitude)
		count += bit(magnitude-count*unit.Value() >= n.away[sign&1][count&1])
		dst[i] = count ^ sign - sign
	}
}
