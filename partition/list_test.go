package partition

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListMatchesSortedSegments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list List
	var all []*Segment
	var versions []List
	for range 60 {
		added := make([]*Segment, 100)
		for i := range added {
			start := 10 * random.Int64N(3000)
			added[i] = &Segment{Rows: 1, Partition: start, MinTime: start + 2, MaxTime: start + 5}
		}
		list, all = list.With(added), append(all, added...)
		versions = append(versions, list)
	}
	require.Greater(t, len(list.pages), 3)
	for i, version := range versions { // later versions must have left it alone
		want := slices.Clone(all[:100*(i+1)])
		slices.SortStableFunc(want, func(a, b *Segment) int { return int(a.Partition - b.Partition) })
		require.True(t, slices.Equal(want, slices.Collect(version.Segments())))
		require.EqualValues(t, len(want), version.Rows())
	}
	whole := list.Between(math.MinInt64, math.MaxInt64)
	require.Len(t, whole, list.Len())
	for range 200 {
		lo := random.Int64N(31000) - 500
		hi := lo + random.Int64N(1<<random.IntN(14))
		want := slices.DeleteFunc(slices.Clone(whole), func(p *Partition) bool { return p.MaxTime < lo || p.MinTime > hi })
		require.True(t, slices.Equal(want, list.Between(lo, hi)))
	}
	require.Empty(t, list.Between(4, 3))
	require.Empty(t, List{}.Between(0, 1))
}

func TestListsBranch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	type version struct {
		list  List
		model map[int64][]*Segment
	}
	versions := []version{{model: map[int64][]*Segment{}}}
	for range 40 {
		v := versions[max(0, len(versions)-1-random.IntN(3))]
		v.model = maps.Clone(v.model)
		first, action := random.Int64N(1000), random.IntN(3)
		for start, end := first, first+random.Int64N(3*pagePartitions); start < end; start++ {
			added := []*Segment{{Rows: 3, Partition: start, Dead: Dead{}.With([]uint32{1})}}
			switch action {
			case 0:
				v.list, v.model[start] = v.list.With(added), slices.Concat(v.model[start], added)
			case 1:
				v.list, v.model[start] = v.list.Replace(start, added), added
			default:
				v.list = v.list.Replace(start, nil)
				delete(v.model, start)
			}
		}
		versions = append(versions, v)
	}
	for _, v := range versions {
		var want []*Segment
		for _, start := range slices.Sorted(maps.Keys(v.model)) {
			require.True(t, slices.Equal(v.model[start], v.list.Partition(start).Segments))
			want = append(want, v.model[start]...)
		}
		require.True(t, slices.Equal(want, slices.Collect(v.list.Segments())))
		require.Equal(t, []int{len(v.model), 2 * len(want)}, []int{v.list.Len(), int(v.list.Rows())})
		require.Nil(t, v.list.Partition(-1))
	}
}

func TestParsePeriod(t *testing.T) {
	p, ok := ParsePeriod("Month")
	require.True(t, ok)
	require.Equal(t, "MONTH", p.String())
	_, ok = ParsePeriod("minute")
	require.False(t, ok)
}
