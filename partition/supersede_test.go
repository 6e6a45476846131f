package partition

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// checkSupersede compares with a map that is filled from the last row back.
func (f *fixture) checkSupersede(shape Shape, keys []Field, segments []*Segment) {
	last := len(segments) - 1
	got, own, err := f.lease.Supersede(shape, keys, segments[:last], segments[last])
	require.NoError(f, err)
	got = append(got, own)

	type part struct {
		valid  bool
		number int64
		text   string
	}
	keyed, later := Shape{Fields: append([]Field{shape.Fields[shape.Time]}, keys...)}, map[[4]part]bool{}
	for i, s := range slices.Backward(segments) {
		var want []uint32
		for number, r := range slices.Backward(f.read(keyed, s)) {
			var key [4]part
			for k, x := range r {
				key[k] = part{x.Valid, x.Int + vec.FloatKey(x.Float), x.Text}
			}
			switch {
			case s.Dead.Has(number):
			case later[key]:
				want = append(want, uint32(number))
			case i == last:
				later[key] = true
			}
		}
		slices.Reverse(want)
		require.True(f, slices.Equal(want, got[i]), "segment %d of %d: %d deaths instead of %d", i, last+1, len(got[i]), len(want))
	}
}

func TestSupersede(t *testing.T) {
	seeds(t, 100, func(_ *testing.T, f *fixture) {
		segments, spread := f.neighbours(wide)[:1], int64(1)<<f.IntN(16)
		for range 1 + f.IntN(3) {
			segments = append(segments, f.segment(wide, f.batch(wide, f.size(), f.Int64N(spread), spread)))
		}
		var keys []Field
		for _, place := range f.Perm(4)[:f.IntN(4)] {
			keys = append(keys, wide.Fields[1+place])
		}
		f.checkSupersede(wide, keys, segments)
	})
}

func TestSupersedeAcrossWindows(t *testing.T) {
	shape := Shape{Fields: wide.Fields[:2]}
	for seed, spread := range []int64{2, 40, 100_000} {
		f := newFixture(t, seed)
		var segments []*Segment
		for _, rows := range []int{20_000, 2*windowRows + 9000} {
			added, err := InMemory(shape, f.batch(shape, rows, 0, spread))
			require.NoError(t, err)
			segments = append(segments, f.onDisk(shape, added[0]).WithDead(Dead{}.With(f.someRows(rows, 0.1))))
		}
		f.checkSupersede(shape, shape.Fields[1:], segments)
	}
}

func TestSupersedeFewRowsAmongManySeries(t *testing.T) {
	f, feed := newFixture(t, 0), newFeed(3000, 0)
	feed.shared = true
	var segments []*Segment
	for _, rows := range []int{30_000, 2000} {
		b := feed.batch(rows)
		for _, row := range f.someRows(rows, 0.01) {
			b.Cols[1].SetNull(int(row))
		}
		added, err := InMemory(ticks, b)
		require.NoError(t, err)
		segments, feed.late = append(segments, added...), 0.2
	}
	f.checkSupersede(ticks, ticks.Fields[1:2], segments)
	segments[0] = f.onDisk(ticks, segments[0]).WithDead(Dead{}.With(f.someRows(30_000, 0.1)))
	f.checkSupersede(ticks, ticks.Fields[1:2], segments)
}
