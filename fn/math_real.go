package fn

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// realFunction sets dst to a function of x, and of y if it has two arguments.
type realFunction = func(dst, x, y []float64)

func rowByRow(f func(float64) float64) realFunction {
	return func(dst, src, _ []float64) {
		for i, x := range src {
			dst[i] = f(x)
		}
	}
}

// ofDouble is the form of a function that is defined everywhere.
func ofDouble(f realFunction) []form {
	return []form{{params{double}, plain(vec.Double, oneByOne(func(dst, src []float64) { f(dst, src, src) }))}}
}

// ofRange is the form of a function that is defined from least to greatest.
func ofRange(least, greatest float64, f realFunction) []form {
	return []form{{params{double}, partial(f, least, greatest, func(x, _ float64) bool { return x < least || x > greatest })}}
}

// partial implements a function that is undefined for some arguments, though for
// none whose first is from least to greatest. That range may be empty.
func partial(f realFunction, least, greatest float64, isUndefined func(x, y float64) bool) binder {
	return func(c *call) (*Scalar, error) {
		s := stateless(vec.Double, func(out *vec.Vector, args []*vec.Vector) error {
			xs, ys := args[0].Floats, args[len(args)-1].Floats
			f(out.Floats, xs, ys)
			if lo, hi := asm.MinMaxFloats(xs, out.Valid); lo >= least && hi <= greatest {
				return nil
			}
			for row, x := range xs {
				if isUndefined(x, ys[row]) && !out.IsNull(row) {
					return &RowError{row, undefined(c, args, row)}
				}
			}
			return nil
		})
		s.CanFail = true
		return s, nil
	}
}

func ofPositive(f realFunction) []form {
	return ofRange(math.SmallestNonzeroFloat64, math.Inf(1), f)
}

// predicateOf is the form of a predicate on a double.
func predicateOf(test func(float64) bool) []form {
	return []form{{params{double}, plain(vec.Bool, each(func(x float64) int64 { return bit(test(x)) }))}}
}
