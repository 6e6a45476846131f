// Package vectest makes and compares vectors for tests. It is not public API.
package vectest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/vec"
)

// Types has a type of each layout.
var Types = []vec.Type{vec.Long, vec.Double, vec.Varchar}

// Random returns n values with ties, extremes and perhaps NULLs. Text is
// sometimes coded, and has long shared prefixes.
func Random(rng *rand.Rand, t vec.Type, n int) *vec.Vector {
	v, spread, nulls := vec.New(t), int64(1)<<rng.IntN(40), rng.IntN(2) == 0
	for range n {
		switch x := rng.Int64N(spread) - spread/2; t.Layout() {
		case vec.IntLayout:
			v.AppendInt(rarely(rng, x, math.MinInt64, math.MaxInt64))
		case vec.FloatLayout:
			v.AppendFloat(rarely(rng, float64(x)/4, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)))
		case vec.TextLayout:
			v.AppendText([]byte(strings.Repeat("ab", rng.IntN(12)) + strings.Repeat("\x00", rng.IntN(2)) + []string{"", "x", "y", "é"}[x&3]))
		}
	}
	if t.InBytes() && n > 0 && rng.IntN(2) == 0 {
		dict := vec.NewDictionary(v, false)
		v = &vec.Vector{Type: t, Dict: dict, Codes: vec.Sequence(nil, 0, n)}
	}
	for row := range n {
		if nulls && rng.IntN(5) == 0 {
			v.SetNull(row)
		}
	}
	return v
}

func rarely[T any](rng *rand.Rand, usual T, rare ...T) T {
	if rng.IntN(20) == 0 {
		return rare[rng.IntN(len(rare))]
	}
	return usual
}

// Values returns the rows of v.
func Values(v *vec.Vector) []vec.Value {
	values := make([]vec.Value, v.Len())
	for row := range values {
		values[row] = v.Value(row)
	}
	return values
}

// Same reports whether two lists of values are equal, as GROUP BY sees it.
func Same(a, b []vec.Value) bool {
	return slices.EqualFunc(a, b, func(x, y vec.Value) bool { return x.Valid == y.Valid && x.Compare(y) == 0 })
}
