package partition

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

func (f *fixture) files() []string {
	names, err := f.fs.List("/data")
	require.NoError(f, err)
	return names
}

func (f *fixture) finish(r *Rewrite, s *Segment, shape Shape) {
	require.NoError(f, r.Finish())
	require.NoError(f, f.lease.Verify(s, shape))
	for i := range s.Columns {
		require.True(f, s.InMemory() || s.Columns[i].File != 0)
	}
}

func TestUpdate(t *testing.T) {
	seeds(t, 40, func(t *testing.T, f *fixture) {
		s := f.neighbours(wide)[0]
		places := f.Perm(4)[:1+f.IntN(3)]
		patch := Shape{Time: -1}
		for _, place := range places {
			patch.Fields = append(patch.Fields, wide.Fields[1+place])
		}
		rows := append(f.someRows(s.Rows-1, []float64{f.Float64(), 5 / float64(s.Rows)}[f.IntN(2)]), uint32(s.Rows-1))
		values, want := f.batch(patch, len(rows), 0, 0), f.read(wide, s)
		for i, r := range rowsOf(values) {
			for c, place := range places {
				want[rows[i]][1+place] = r[c]
			}
		}
		r := f.rewrite()
		next, err := r.Update(t.Context(), s, rows, patch.Fields, values)
		require.NoError(t, err)
		f.finish(r, next, wide)
		f.same(want, f.read(wide, next))
		require.Equal(t, s.Live(), next.Live())
		if !s.InMemory() {
			require.Equal(t, s.Columns[0].Extent, next.Columns[0].Extent)
		}
		copied := f.onDisk(wide, next)
		require.False(t, copied.Patched())
		f.same(want, f.read(wide, copied))
	})
}

func TestConvert(t *testing.T) {
	seeds(t, 40, func(t *testing.T, f *fixture) {
		s, place := f.neighbours(wide)[0], []int{1, 3}[f.IntN(2)]
		from, to := wide.Fields[place], Field{ID: wide.Fields[place].ID, Type: vec.Symbol}
		convert := func(x vec.Value) vec.Value {
			return vec.Value{Type: to.Type, Valid: x.Valid, Text: "a long prefix " + strconv.FormatInt(x.Int, 10)}
		}
		if from.Type.IsText() {
			to.Type = vec.Long
			convert = func(x vec.Value) vec.Value { return vec.Value{Type: to.Type, Valid: x.Valid, Int: int64(len(x.Text))} }
		}
		want, seen := f.live(wide, s), 0
		for _, r := range want {
			if r[place].Type = to.Type; r[place].Valid {
				r[place] = convert(r[place])
			}
		}
		r := f.anyRewrite()
		next, err := r.Convert(t.Context(), s, from, to, func(out, in *vec.Vector) error {
			for i := range in.Len() {
				out.AppendValue(convert(in.Value(i)))
			}
			seen += in.Len()
			return nil
		})
		require.NoError(t, err)
		after := Shape{Fields: slices.Replace(slices.Clone(wide.Fields), place, place+1, to)}
		f.finish(r, next, after)
		f.same(want, f.live(after, next))
		require.True(t, seen == s.Live() || s.column(from.ID) == nil)
	})
}

func TestCopy(t *testing.T) {
	seeds(t, 20, func(t *testing.T, f *fixture) {
		s, narrow := f.segment(wide, f.batch(wide, f.size(), 0, 1000)), Shape{Fields: wide.Fields[:2]}
		r := f.rewrite()
		next, err := r.Copy(t.Context(), narrow, s)
		require.NoError(t, err)
		f.finish(r, next, narrow)
		f.same(f.read(narrow, s), f.read(narrow, next))
		require.Len(t, next.Columns, 2)
		require.Equal(t, s.Live(), next.Live())
		require.NotEqual(t, s.Columns[0].File, next.Columns[0].File)
		symbols, err := f.lease.Column(next, 2, vec.Symbol)
		require.NoError(t, err)
		require.NotNil(t, symbols.Dictionary())
	})
}

func TestSmallSegmentsShareAFile(t *testing.T) {
	f := newFixture(t, 1)
	r := f.rewrite()
	var inputs, results []*Segment
	for range 300 {
		segments, err := InMemory(wide, f.batch(wide, 3, 0, 10))
		require.NoError(t, err)
		m, err := r.Merge(t.Context(), wide, segments)
		require.NoError(t, err)
		inputs, results = append(inputs, segments...), append(results, m.Segment)
	}
	require.NoError(t, r.Finish())
	require.Len(t, f.files(), 1)
	f.same(f.live(wide, inputs...), f.live(wide, results...))
}

func TestRewriteFailsAtEachCall(t *testing.T) {
	f, injected := newFixture(t, 2), errors.New("injected")
	inputs, err := InMemory(wide, f.batch(wide, parallelRows/2, 0, 1000))
	require.NoError(t, err)
	inputs = append(inputs, inputs[0])
	for failing := int64(1); ; failing++ {
		var calls atomic.Int64
		f.fs.SetFault(func(_, _ string) error {
			if calls.Add(1) == failing {
				return injected
			}
			return nil
		})
		r := f.rewrite()
		m, err := r.Merge(t.Context(), wide, inputs)
		if err == nil {
			err = r.Finish()
		}
		if f.fs.SetFault(nil); calls.Load() < failing {
			require.NoError(t, err)
			require.Greater(t, failing, int64(3), "a file is created, written and synced")
			f.same(byTime(wide, f.live(wide, inputs...)), f.read(wide, m.Segment))
			return
		}
		require.ErrorIs(t, err, injected)
		r.Discard()
		require.Empty(t, f.files())
	}
}

func TestDamageIsNotCopied(t *testing.T) {
	f := newFixture(t, 3)
	segments, err := InMemory(wide, f.batch(wide, 100, 0, 1000))
	require.NoError(t, err)
	s := f.onDisk(wide, segments[0])
	name := f.files()[0]
	file, err := f.fs.Update(filepath.Join("/data", name))
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("damage"), s.Columns[2].Offset)
	require.NoError(t, errors.Join(err, file.Close()))

	r := f.rewrite()
	defer r.Discard()
	_, copyErr := r.Copy(t.Context(), wide, s)
	_, mergeErr := r.Merge(t.Context(), wide, []*Segment{s, s})
	for _, err := range []error{copyErr, mergeErr, f.lease.Verify(s, wide)} {
		require.ErrorIs(t, err, column.ErrCorrupt)
		require.ErrorContains(t, err, name)
	}
}

func TestVerifyChecksTimes(t *testing.T) {
	f, shape := newFixture(t, 0), Shape{Fields: wide.Fields[:1]}
	times := &vec.Vector{Type: vec.Timestamp, Ints: []int64{1, 3, 2, 4}}
	segments, err := InMemory(Shape{Fields: shape.Fields, Time: -1}, &vec.Batch{Rows: 4, Cols: []*vec.Vector{times}})
	require.NoError(t, err)
	s := f.onDisk(shape, segments[0])
	require.ErrorContains(t, f.lease.Verify(s, shape), "not those that the manifest records")
	s.MinTime, s.MaxTime = 1, 4
	require.ErrorContains(t, f.lease.Verify(s, shape), "out of order")
	require.ErrorContains(t, f.lease.Verify(s, Shape{Fields: []Field{{ID: 1, Type: vec.Double}}, Time: -1}), "holds TIMESTAMP instead of DOUBLE")
}
