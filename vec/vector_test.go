package vec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/vectest"
)

func TestCopiesMatchAModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		typ := vectest.Types[rng.IntN(len(vectest.Types))]
		v, want := vec.New(typ), []vec.Value{}
		for range 6 {
			src := vectest.Random(rng, typ, 1+rng.IntN(150))
			values := vectest.Values(src)
			rows := make([]uint32, rng.IntN(100))
			var chosen []vec.Value
			for i := range rows {
				rows[i] = uint32(rng.IntN(src.Len()))
				chosen = append(chosen, values[rows[i]])
			}
			switch lo := rng.IntN(src.Len()); rng.IntN(4) {
			case 0:
				v.Append(src, lo, src.Len())
				want = append(want, values[lo:]...)
			case 1:
				v.AppendRows(src, rows)
				want = append(want, chosen...)
			case 2:
				v.Gather(src, rows)
				want = append(want[:0], chosen...)
			case 3:
				v.AppendValue(values[lo])
				want = append(want, values[lo])
			}
			require.True(t, vectest.Same(want, vectest.Values(v)))
			require.True(t, vectest.Same(want, vectest.Values(v.Flat(new(vec.Vector)))))
			require.True(t, vectest.Same(values, vectest.Values(src)), "the source changed")
		}
	}
}

func TestHeaderHoldsTextOfEveryLength(t *testing.T) {
	heap := []byte("..." + strings.Repeat("abcdefghij", 3))
	for n := range 30 {
		h := vec.MakeHeader(heap[3:3+n], 3)
		require.Equal(t, heap[3:3+n], h.Bytes(heap))
		if n <= vec.InlineBytes {
			require.Equal(t, h, vec.MakeHeader(slices.Clone(heap[3:3+n]), 99), "short text is padded with zeros")
		}
	}
}

func TestFloatKeyFollowsSQL(t *testing.T) {
	ascending := []float64{math.Inf(-1), -1e300, -5e-324, 0, 5e-324, 1, math.Inf(1), math.NaN()}
	for i, x := range ascending[1:] {
		require.Less(t, vec.FloatKey(ascending[i]), vec.FloatKey(x))
		require.Equal(t, ascending[i], vec.KeyFloat(vec.FloatKey(ascending[i])))
	}
	require.Equal(t, vec.FloatKey(0), vec.FloatKey(math.Copysign(0, -1)))
	require.Equal(t, vec.FloatKey(math.NaN()), vec.FloatKey(-math.NaN()))
	require.True(t, math.IsNaN(vec.KeyFloat(vec.FloatKey(math.NaN()))))
}

func TestMaskRanges(t *testing.T) {
	const rows = 200
	for lo := range rows {
		for hi := lo + 1; hi <= rows; hi += 7 {
			m := vec.Mask(nil).Cleared(rows)
			m.SetRange(lo, hi)
			require.Equal(t, lo, m.Next(0, rows, true))
			require.Equal(t, hi, m.Next(lo, rows, false))
			require.Equal(t, rows, m.Next(hi, rows, true))
		}
	}
}
