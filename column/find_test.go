package column

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func TestFind(t *testing.T) {
	for seed, s := range shapes {
		rng := seeded(seed)
		v := s.vector(rng, 3*vec.BatchRows+100)
		if v.Type != vec.Long {
			continue
		}
		slices.Sort(v.Ints)
		values := []int64{oneOf(rng, extremeInts...)}
		for range 1 << rng.IntN(13) {
			values = append(values, oneOf(rng, v.Ints...)+rng.Int64N(3)-1)
		}
		slices.Sort(values)
		var want, got [][2]int
		for row, x := range v.Ints {
			if i, found := slices.BinarySearch(values, x); found {
				want = append(want, [2]int{i, row})
			}
		}
		require.NoError(t, stored(t, v).Find(values, new(Scratch), func(i, lo, hi int) {
			require.Equal(t, lo/vec.BatchRows, (hi-1)/vec.BatchRows)
			for row := lo; row < hi; row++ {
				got = append(got, [2]int{i, row})
			}
		}))
		require.True(t, slices.Equal(want, got), s.name)
	}
}
