package partition

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/vectest"
)

const hour = 3_600_000_000

// wide has a column of each layout, and a gap in its IDs.
var wide = Shape{Fields: []Field{{ID: 1, Type: vec.Timestamp}, {ID: 2, Type: vec.Symbol}, {ID: 3, Type: vec.Double}, {ID: 5, Type: vec.Long}, {ID: 6, Type: vec.Varchar}}}

// row is the model of a row.
type row []vec.Value

type fixture struct {
	testing.TB
	*rand.Rand
	fs    *memfs.FS
	dir   *Directory
	lease *Lease
	pool  *memory.Pool
}

func newFixture(t testing.TB, seed int) *fixture {
	fs := memfs.New()
	require.NoError(t, fs.Mkdir("/data"))
	f := newFixtureIn(t, fs, "/data")
	f.Rand, f.fs = rand.New(rand.NewPCG(uint64(seed), 7)), fs
	return f
}

func newFixtureIn(t testing.TB, fs vfs.FS, path string) *fixture {
	f := &fixture{TB: t, dir: NewDirectory(DirectoryOptions{FS: fs, Path: path}), pool: memory.NewPool(1 << 30)}
	f.lease = f.dir.NewLease()
	t.Cleanup(func() {
		f.lease.Release()
		f.dir.Close()
		require.Zero(t, f.pool.Used())
		f.pool.Close()
	})
	return f
}

func (f *fixture) rewrite() *Rewrite {
	return f.dir.NewRewrite(f.lease, sched.New(2), f.pool.NewAccount())
}

// anyRewrite writes to memory or to the disk.
func (f *fixture) anyRewrite() *Rewrite {
	if f.IntN(2) == 0 {
		return f.dir.NewMemoryRewrite(f.lease)
	}
	return f.rewrite()
}

func (f *fixture) size() int { return 1 + f.IntN(1<<f.IntN(15)) }

// batch returns rows with times from first, within a spread.
func (f *fixture) batch(shape Shape, rows int, first, spread int64) *vec.Batch {
	b := &vec.Batch{Rows: rows}
	for _, field := range shape.Fields {
		v := vectest.Random(f.Rand, vectest.Types[field.Type.Layout()], rows)
		v.Type = field.Type
		b.Cols = append(b.Cols, v)
	}
	if shape.Time >= 0 {
		times, late := vec.New(vec.Timestamp), []float64{0, 0.1, 1}[f.IntN(3)]
		for i := range int64(rows) {
			if f.Float64() < late {
				i = f.Int64N(int64(rows))
			}
			times.AppendInt(first + i*spread/int64(rows))
		}
		b.Cols[shape.Time] = times
	}
	return b
}

// segment returns b, which is of one partition, in memory or on disk, perhaps with dead rows.
func (f *fixture) segment(shape Shape, b *vec.Batch) *Segment {
	segments, err := InMemory(shape, b)
	require.NoError(f, err)
	require.Len(f, segments, 1)
	s := segments[0]
	if f.IntN(2) == 0 {
		s = f.onDisk(shape, s)
	}
	return f.kill(s)
}

func (f *fixture) onDisk(shape Shape, s *Segment) *Segment {
	r := f.rewrite()
	s, err := r.Copy(f.Context(), shape, s)
	require.NoError(f, err)
	require.NoError(f, r.Finish())
	return s
}

func (f *fixture) kill(s *Segment) *Segment {
	return s.WithDead(s.Dead.With(f.someRows(s.Rows, []float64{0, 0, 0, 0.01, 0.5, 1}[f.IntN(6)])))
}

func (f *fixture) someRows(n int, share float64) (rows []uint32) {
	for i := range uint32(n) {
		if f.Float64() < share {
			rows = append(rows, i)
		}
	}
	return rows
}

// read returns every row of s, dead or not.
func (f *fixture) read(shape Shape, s *Segment) []row {
	b := &vec.Batch{Rows: s.Rows}
	for _, field := range shape.Fields {
		r, err := f.lease.Column(s, field.ID, field.Type)
		require.NoError(f, err)
		whole, v := vec.New(field.Type), new(vec.Vector)
		for block := range vec.BatchCount(s.Rows) {
			require.NoError(f, r.Read(v, block, nil, new(column.Scratch)))
			whole.Append(v, 0, v.Len())
		}
		b.Cols = append(b.Cols, whole)
	}
	return rowsOf(b)
}

func (f *fixture) live(shape Shape, segments ...*Segment) (rows []row) {
	for _, s := range segments {
		for i, r := range f.read(shape, s) {
			if !s.Dead.Has(i) {
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func (f *fixture) same(want, got []row) {
	f.Helper()
	require.Len(f, got, len(want))
	for i := range want {
		if !vectest.Same(want[i], got[i]) {
			require.Equal(f, want[i], got[i], "row %d", i)
		}
	}
}

func rowsOf(b *vec.Batch) []row {
	rows := make([]row, b.Rows)
	for i := range rows {
		rows[i] = make(row, len(b.Cols))
		for c, v := range b.Cols {
			rows[i][c] = v.Value(i)
		}
	}
	return rows
}

func byTime(shape Shape, rows []row) []row {
	if shape.Time < 0 {
		return rows
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a[shape.Time].Int, b[shape.Time].Int) })
}

// seeds runs a test once for each seed below n.
func seeds(t *testing.T, n int, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	for seed := range n {
		t.Run("", func(t *testing.T) { test(t, newFixture(t, seed)) })
	}
}
