package order_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
	"github.com/tsdb/tsdb/vec/vectest"
)

func TestSortAgreesWithAStableComparisonSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var sorter order.Sorter
	for range 300 {
		n := rng.IntN(1 << rng.IntN(13))
		keys := make([]order.Key, 1+rng.IntN(3))
		for i := range keys {
			v := vectest.Random(rng, vectest.Types[rng.IntN(len(vectest.Types))], n)
			keys[i] = order.Key{Vector: v, Desc: rng.IntN(2) == 0, NullsFirst: rng.IntN(2) == 0}
		}
		got, want := vec.Sequence(nil, 0, n), vec.Sequence(nil, 0, n)
		sorter.Sort(got, keys...)
		slices.SortStableFunc(want, func(a, b uint32) int { return order.Compare(keys, int(a), keys, int(b)) })
		require.Equal(t, want, got)
	}
}

func TestNullsKeepTheirEndInBothDirections(t *testing.T) {
	v := &vec.Vector{Type: vec.Long, Ints: []int64{2, 0, -1}}
	v.SetNull(1)
	for key, want := range map[order.Key][]uint32{
		{Vector: v}:             {2, 0, 1},
		{Vector: v, Desc: true}: {0, 2, 1},
		{Vector: v, Desc: true, NullsFirst: true}: {1, 0, 2},
	} {
		rows := []uint32{0, 1, 2}
		order.Sort(rows, key)
		require.Equal(t, want, rows)
	}
}

func TestTextWithAVeryLongSharedPrefix(t *testing.T) {
	v, prefix := vec.New(vec.Varchar), strings.Repeat("x", 100_000)
	for _, last := range "jihgfedcba" {
		v.AppendText([]byte(prefix + string(last)))
	}
	rows := vec.Sequence(nil, 0, v.Len())
	order.Sort(rows, order.Key{Vector: v})
	require.Equal(t, []uint32{9, 8, 7, 6, 5, 4, 3, 2, 1, 0}, rows)
}

func TestFewRunsMergeStably(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 1))
	for range 300 {
		v := vec.New(vec.Long)
		for range 1 + rng.IntN(9) {
			run, base := make([]int64, 1+rng.IntN(1<<rng.IntN(9))), rng.Int64N(60)
			for i := range run {
				run[i] = (base + rng.Int64N(40)) << 20
			}
			slices.Sort(run)
			v.Ints = append(v.Ints, run...)
		}
		want, got := vec.Sequence(nil, 0, v.Len()), vec.Sequence(nil, 0, v.Len())
		slices.SortStableFunc(want, func(a, b uint32) int { return cmp.Compare(v.Ints[a], v.Ints[b]) })
		order.Sort(got, order.Key{Vector: v})
		require.Equal(t, want, got)
	}
}
