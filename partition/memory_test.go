package partition

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func TestInMemory(t *testing.T) {
	seeds(t, 60, func(t *testing.T, f *fixture) {
		shape := wide
		if shape.Period = Period(f.IntN(3)); shape.Period == None {
			shape.Time = f.IntN(2) - 1
		}
		b := f.batch(shape, f.size(), -2*hour, []int64{1, 50, 40 * hour}[f.IntN(3)])
		want := byTime(shape, rowsOf(b))
		segments, err := InMemory(shape, b)
		require.NoError(t, err)
		for _, v := range b.Cols {
			clear(v.Ints)
			clear(v.Heap)
		}
		f.same(want, f.live(shape, segments...))
		for i, s := range segments {
			require.True(t, s.InMemory())
			require.NoError(t, f.lease.Verify(s, shape))
			require.True(t, i == 0 || segments[i-1].Partition < s.Partition)
		}
	})
}

func TestInMemoryAtTheEdges(t *testing.T) {
	f, shape := newFixture(t, 0), Shape{Fields: wide.Fields[:1], Period: Day}
	times := &vec.Vector{Type: vec.Timestamp, Ints: []int64{math.MaxInt64, 0, math.MinInt64, math.MaxInt64 - 1}}
	b := &vec.Batch{Rows: 4, Cols: []*vec.Vector{times}}
	segments, err := InMemory(shape, b)
	require.NoError(t, err)
	require.Len(t, segments, 3)
	f.same(byTime(shape, rowsOf(b)), f.live(shape, segments...))

	times.SetNull(1)
	_, err = InMemory(shape, b)
	require.ErrorContains(t, err, "cannot be NULL")
	_, err = InMemory(wide, b)
	require.ErrorContains(t, err, "does not have 4 rows")
	segments, err = InMemory(shape, vec.NewBatch(vec.Timestamp))
	require.NoError(t, err)
	require.Empty(t, segments)
}
