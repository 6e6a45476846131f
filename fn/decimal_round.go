package fn

import "github.com/tsdb/tsdb/vec"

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
	if places, known := c.constant(1); known || len(c.Args) == 1 {
		kept = int(min(max(places.Int, 0), int64(scale)))
	}
	result := decimalHolding(wholeDigits(t)+1, kept)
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
