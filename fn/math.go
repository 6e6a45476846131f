package fn

import (
	"math"
	"math/rand/v2"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var mathematics = family{"Numbers", []function{
	{"abs", "", example{}, []form{
		{params{integer}, monotonic(vec.Long, unary(absInts), overflow)},
		{params{double}, plain(vec.Double, each(math.Abs))},
	}},
	{"sign", "", example{}, []form{
		{params{integer}, plain(vec.Long, each(sign[int64]))},
		{params{double}, plain(vec.Double, each(sign[float64]))},
	}},
	{"floor", "", example{}, []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{double}, plain(vec.Double, each(math.Floor))},
	}},
	{"ceil ceiling", "", example{}, []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{double}, plain(vec.Double, each(math.Ceil))},
	}},
	{"round", "", example{}, []form{
		{params{integer}, plain(vec.Long, unary(identity[int64]))},
		{params{double}, plain(vec.Double, each(math.Round))},
		{params{integer, integer}, checked(vec.Long, eachPair(roundInt), overflow)},
		{params{double, integer}, plain(vec.Double, eachPair(roundFloat))},
	}},
	{"sqrt", "", example{}, []form{
		{params{double}, above(-math.SmallestNonzeroFloat64, math.Sqrt)},
	}},
	{"ln", "", example{}, []form{
		{params{double}, above(0, math.Log)},
	}},
	{"log log10", "", example{}, []form{
		{params{double}, above(0, log10)},
	}},
	{"exp", "", example{}, []form{
		{params{double}, plain(vec.Double, each(math.Exp))},
	}},
	{"power pow", "", example{}, []form{
		{params{double, double}, checked(vec.Double, eachPair(power), undefined)},
	}},
	{"sin", "", example{}, []form{
		{params{double}, plain(vec.Double, each(math.Sin))},
	}},
	{"cos", "", example{}, []form{
		{params{double}, plain(vec.Double, each(math.Cos))},
	}},
	{"pi", "", example{}, []form{
		{nil, generated(func() float64 { return math.Pi }, false)},
	}},
	{"random rnd_double", "", example{}, []form{
		{nil, generated(rand.Float64, true)},
	}},
}}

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

// roundInt rounds to a power of ten if places is negative, halves away from zero.
func roundInt(x, places int64) (int64, bool) {
	switch {
	case places >= 0:
		return x, true
	case places < -18:
		return 0, places < -19 || -5e18 < x && x < 5e18
	}
	unit := int64(math.Pow10(int(-places)))
	return calendar.Compose(x/unit+x%unit/(unit/2), unit, 0)
}

func roundFloat(x float64, places int64) (float64, bool) {
	const maxPlaces = 400 // beyond every double
	places = min(max(places, -maxPlaces), maxPlaces)
	scale := math.Pow10(int(max(places, -places)))
	switch {
	case places >= 0 && math.Abs(x*scale) < 1<<52:
		return math.Round(x*scale) / scale, true
	case places >= 0 || math.IsInf(x, 0): // there are no such digits to drop
		return x, true
	case math.IsInf(scale, 0):
		return x * 0, true
	}
	return math.Round(x/scale) * scale, true
}

// log10 is exact for powers of ten, which [math.Log10] is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Pow10(int(whole)) == x && !math.IsInf(y, 0) {
		return whole
	}
	return y
}

func power(x, y float64) (float64, bool) {
	return math.Pow(x, y), (x != 0 || !(y < 0)) && !(x < 0 && math.Floor(y) < y)
}

// above implements a function that is undefined at and below a limit.
func above(limit float64, f func(float64) float64) binder {
	return checked(vec.Double, unary(func(dst, src []float64) bool {
		outside := false
		for i, x := range src {
			outside = outside || x <= limit
			dst[i] = f(x)
		}
		return !outside
	}), undefined)
}

// generated implements a function of no arguments.
func generated(next func() float64, volatile bool) binder {
	return func(*call) (*Scalar, error) {
		s := stateless(vec.Double, func(out *vec.Vector, _ []*vec.Vector) error {
			for i := range out.Floats {
				out.Floats[i] = next()
			}
			return nil
		})
		s.Volatile = volatile
		return s, nil
	}
}
