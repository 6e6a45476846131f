package partition

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// neighbours returns segments that may overlap, and may lack their last columns.
func (f *fixture) neighbours(shape Shape) (segments []*Segment) {
	step := []int64{0, 90, 100}[f.IntN(3)]
	for i := range 1 + f.Int64N(5) {
		older := shape
		older.Fields = shape.Fields[:len(shape.Fields)-f.IntN(2)*f.IntN(4)]
		s := f.segment(older, f.batch(older, f.size(), i*step, 101))
		s.FirstCommit, s.LastCommit = uint64(2*i+1), uint64(2*i+2)
		segments = append(segments, s)
	}
	return segments
}

func (f *fixture) merge(shape Shape, inputs []*Segment) *Merged {
	r := f.anyRewrite()
	m, err := r.Merge(f.Context(), shape, inputs)
	require.NoError(f, err)
	require.NoError(f, r.Finish())
	require.True(f, m.Segment == nil || m.Segment.InMemory() == (r.output == nil))
	return m
}

func TestMerge(t *testing.T) {
	seeds(t, 80, func(t *testing.T, f *fixture) {
		shape := wide
		shape.Time = min(f.IntN(5)-1, 0)
		inputs := f.neighbours(shape)
		shape.Fields = slices.Delete(slices.Clone(shape.Fields), 2, 2+f.IntN(2))
		want := byTime(shape, f.live(shape, inputs...))
		m := f.merge(shape, inputs)
		if len(want) == 0 {
			require.Nil(t, m.Segment)
			require.Nil(t, m.Carry(inputs))
			return
		}
		f.same(want, f.read(shape, m.Segment))
		require.NoError(t, f.lease.Verify(m.Segment, shape))
		require.LessOrEqual(t, len(m.Segment.Columns), len(shape.Fields))
		require.Equal(t, []uint64{1, uint64(2 * len(inputs))}, []uint64{m.Segment.FirstCommit, m.Segment.LastCommit})

		now := slices.Clone(inputs)
		for i, s := range now {
			now[i] = f.kill(s)
		}
		f.same(byTime(shape, f.live(shape, now...)), f.live(shape, m.Carry(now)))
	})
}

func TestLocateFollowsMerges(t *testing.T) {
	seeds(t, 30, func(t *testing.T, f *fixture) {
		inputs := f.neighbours(wide)
		current := make([]*Segment, len(inputs))
		for i, s := range inputs {
			current[i] = f.kill(s)
		}
		merged := slices.Clone(current)
		for _, n := range []int{min(2, len(inputs)), 0} { // two of them, and then all
			if n == 0 {
				n = len(current)
			}
			m := f.merge(wide, current[:n])
			m.Forward(m.Segment)
			current = slices.DeleteFunc(slices.Replace(current, 0, n, m.Segment), func(s *Segment) bool { return s == nil })
		}
		var after []row
		if len(current) > 0 {
			after = f.read(wide, current[0])
		}
		for i, s := range inputs {
			before := f.read(wide, s)
			for _, r := range f.someRows(s.Rows, 0.05) {
				now, at, ok := Locate(s, []uint32{r})
				if require.Equal(t, !merged[i].Dead.Has(int(r)), ok); ok {
					require.Same(t, current[0], now)
					f.same(before[r:r+1], after[at[0]:at[0]+1])
				}
			}
		}
	})
}

func TestLocateRefusesChangedRows(t *testing.T) {
	first, patched := &Segment{ID: 1, Rows: 9}, &Segment{ID: 2, Rows: 9}
	now, at, ok := Locate(first, []uint32{4})
	require.Equal(t, []any{first, []uint32{4}, true}, []any{now, at, ok})

	first.WithDead(Dead{}.With([]uint32{0})).ForwardTo(patched, []uint32{2, 4})
	now, at, ok = Locate(first, []uint32{1, 3})
	require.Equal(t, []any{patched, []uint32{1, 3}, true}, []any{now, at, ok})
	_, _, ok = Locate(first, []uint32{3, 4})
	require.False(t, ok)
}

func TestMergeCountsMemory(t *testing.T) {
	f := newFixture(t, 1)
	const rows = 2 * parallelRows
	shape := Shape{Fields: []Field{{ID: 1, Type: vec.Long}, {ID: 2, Type: vec.Long}, {ID: 3, Type: vec.Double}}, Time: -1}
	inputs, err := InMemory(shape, f.batch(shape, rows/2, 0, 1))
	require.NoError(t, err)
	inputs = append(inputs, inputs[0])
	merge := func(ctx context.Context, limit int64) error {
		pool := memory.NewPool(limit)
		defer pool.Close()
		r := f.dir.NewRewrite(f.lease, sched.New(3), pool.NewAccount())
		defer r.Discard()
		_, err := r.Merge(ctx, shape, inputs)
		require.Zero(t, pool.Used())
		return err
	}
	require.NoError(t, merge(t.Context(), rows*valueBytes*3/2), "there is room for one column at a time")
	require.ErrorIs(t, merge(t.Context(), rows*valueBytes/2), memory.ErrLimit)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, merge(cancelled, 1<<30), context.Canceled)
	require.Empty(t, f.files())
}
