package table

import (
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// randomRows returns rows at a number of distinct times, step apart, around 1970.
func randomRows(n int, times, step int64) []row {
	random, rows := rand.New(rand.NewPCG(uint64(n), 7)), make([]row, n)
	for i := range rows {
		texts := []string{"", "null", "short", fmt.Sprint("k", random.IntN(50)), fmt.Sprint("a longer value, number ", random.IntN(n))}
		rows[i] = row{(random.Int64N(times) - times/2) * step, int64(i), float64(random.IntN(9)-2) / 2, texts[random.IntN(len(texts))]}
	}
	return rows
}

// code makes text coded, by a dictionary with repeated and unused entries.
func code(v *vec.Vector) {
	entries := vec.New(vec.Varchar)
	entries.AppendText([]byte("unused"))
	entries.Append(v, 0, v.Len())
	*v = vec.Vector{Type: v.Type, Valid: v.Valid, Dict: vec.NewDictionary(entries, false), Codes: vec.Sequence(nil, 1, v.Len()+1)}
}

// writeShuffled has several writers take batches in no order, some of them coded.
func writeShuffled(t *testing.T, l *Load, rows []row) {
	const size, writers = 1000, 3
	starts := rand.New(rand.NewPCG(3, 4)).Perm((len(rows) + size - 1) / size)
	var group sync.WaitGroup
	for first := range writers {
		group.Go(func() {
			w := l.NewWriter()
			for i := first; i < len(starts); i += writers {
				lo := starts[i] * size
				b := batchOf(3*lo, rows[lo:min(lo+size, len(rows))]...)
				if i%4 < 2 {
					code(b.Cols[3])
				}
				assert.NoError(t, w.Write(b))
			}
		})
	}
	group.Wait()
}

func TestLoadSortsByTimeThenPosition(t *testing.T) {
	for name, c := range map[string]struct {
		period      partition.Period
		limit       int64
		times, step int64
		partitions  int
		split       bool
	}{
		"in memory":               {partition.Day, ample, 96, hour, 4, false},
		"spilled":                 {partition.Day, tight, 960, hour, 40, false},
		"split":                   {partition.None, tight, 5000, 1, 1, true},
		"all ties":                {partition.Year, tight, 1, 1, 1, true},
		"tiny partitions":         {partition.Hour, ample, 2000, hour, 2000, false},
		"tiny partitions spilled": {partition.Hour, tight, 2000, hour, 2000, false},
	} {
		t.Run(name, func(t *testing.T) {
			fsys, pool, rows := memfs.New(), memory.NewPool(c.limit), randomRows(40_000, c.times, c.step)
			s := open(t, memDir, Options{FS: fsys, Scheduler: sched.New(4), Limits: Limits{BulkBytes: 100_000}, Manual: true})
			spilled := false
			fsys.SetFault(func(_, path string) error {
				spilled = spilled || strings.HasSuffix(path, ".tmp")
				return nil
			})
			l, err := startLoad(s, schema("t", c.period), pool.NewAccount())
			require.NoError(t, err)
			writeShuffled(t, l, rows)
			n, err := commitLoad(t.Context(), l)
			require.NoError(t, err)
			require.EqualValues(t, len(rows), n)
			require.Zero(t, pool.Used())
			require.Equal(t, c.limit == tight, spilled)
			require.Len(t, dataNames(t, fsys, memDir), 1)
			requireRows(t, byTime(rows), stored(t, s, "t"))

			segments := segmentsOf(current(s, "t"))
			require.Equal(t, c.partitions, current(s, "t").PartitionCount())
			require.Equal(t, c.split, len(segments) > c.partitions)
			for i := 1; i < len(segments) && c.times > 1; i++ {
				require.Less(t, segments[i-1].MaxTime, segments[i].MinTime)
			}
		})
	}
}

// Writers take turns at chunks of rows that are in order, but perhaps for a few.
func TestLoadOfOrderedChunks(t *testing.T) {
	for name, c := range map[string]struct {
		chunk, tied, late int
		limit             int64
	}{
		"long chunks":  {40_000, 1, 0, ample},
		"short chunks": {700, 7, 0, ample},
		"ties":         {5000, 9000, 0, ample},
		"late rows":    {20_000, 3, 3, ample},
		"spilled":      {3000, 50, 1, 4 * tight},
	} {
		t.Run(name, func(t *testing.T) {
			rows := randomRows(130_000, 1, 1)
			for i := range rows {
				if rows[i].time = int64(i/c.tied*c.tied) * day / 50_000; i > 20_000 && i < 110_000 {
					rows[i].text, rows[i].price = fmt.Sprint(i, strings.Repeat("-", i%20)), float64(i)/100
				}
			}
			for i := range c.late {
				rows[len(rows)-1-30_000*i].time = rows[777*i].time
			}
			s, _ := manual(t, Options{Scheduler: sched.New(3), Limits: direct})
			l, err := startLoad(s, schema("u", partition.Day), account(c.limit))
			require.NoError(t, err)
			writers := []*Writer{l.NewWriter(), l.NewWriter(), l.NewWriter()}
			for lo := 0; lo < len(rows); {
				chunk := lo / c.chunk
				hi := min(lo+vec.BatchRows, (chunk+1)*c.chunk, len(rows))
				require.NoError(t, writers[chunk%len(writers)].Write(batchOf(chunk<<32+lo, rows[lo:hi]...)))
				lo = hi
			}
			_, err = commitLoad(t.Context(), l)
			require.NoError(t, err)
			requireRows(t, byTime(rows), stored(t, s, "u"))
			require.NoError(t, s.Check(t.Context()))
		})
	}
}

func TestTableWithoutTimeKeepsPositions(t *testing.T) {
	s, rows, untimed := open(t, memDir, Options{FS: memfs.New()}), randomRows(30_000, 1000, hour), schema("t", partition.None)
	untimed.Time = -1
	l, err := startLoad(s, untimed, account(tight))
	require.NoError(t, err)
	writeShuffled(t, l, rows)
	_, err = commitLoad(t.Context(), l)
	require.NoError(t, err)
	require.NoError(t, insert(s, "t", rows[:3]...))
	requireRows(t, append(rows, rows[:3]...), stored(t, s, "t"))
}

func TestCommitsKeepWriteOrder(t *testing.T) {
	s, _ := manual(t, Options{})
	require.NoError(t, insert(s, "t", row{time: day + 5, id: 1}, row{time: 5, id: 2}))
	require.NoError(t, insert(s, "t"))
	require.NoError(t, insert(s, "t", row{time: 5, id: 3}, row{time: 4, id: 4}))
	require.Equal(t, []row{{time: 5, id: 2}, {time: 4, id: 4}, {time: 5, id: 3}, {time: day + 5, id: 1}}, stored(t, s, "t"))

	var commits []uint64
	for _, seg := range segmentsOf(current(s, "t")) {
		commits = append(commits, seg.FirstCommit, seg.LastCommit)
	}
	require.Equal(t, []uint64{2, 2, 3, 3, 2, 2}, commits)
	require.Len(t, current(s, "t").Partitions(6, day+5), 1)
}

func TestPartitionBounds(t *testing.T) {
	for period, starts := range map[partition.Period][]int64{
		partition.Hour:  {-hour, 0},
		partition.Day:   {-day, 0},
		partition.Week:  {-3 * day},
		partition.Month: {-31 * day, 0},
		partition.Year:  {-365 * day, 0},
	} {
		s := open(t, memDir, Options{FS: memfs.New()})
		rows := []row{{time: math.MaxInt64}, {time: 0}, {time: math.MinInt64, id: math.MinInt64}, {time: -1, id: math.MaxInt64}, {time: math.MaxInt64 - 1}}
		require.NoError(t, s.Create(schema("t", period)))
		require.NoError(t, insert(s, "t", rows...))
		require.Equal(t, byTime(rows), stored(t, s, "t"))
		var got []int64
		for _, seg := range segmentsOf(current(s, "t")) {
			got = append(got, seg.Partition)
		}
		require.Equal(t, append([]int64{math.MinInt64}, starts...), got[:len(got)-1], period)
	}
}

func TestLargeColumnHasItsOwnFile(t *testing.T) {
	dir, rows := t.TempDir(), make([]row, 100)
	for i := range rows {
		noise := make([]byte, 100_000) // which does not compress
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(noise)
		rows[i].text = base64.StdEncoding.EncodeToString(noise)
	}
	s := open(t, dir, Options{Limits: direct})
	require.NoError(t, s.Create(schema("t", partition.Day)))
	require.NoError(t, insert(s, "t", rows...))
	require.Len(t, dataNames(t, vfs.OS{}, dir), 2)
	require.True(t, slices.Equal(rows, stored(t, s, "t")))
}

func TestSmallLoadIsLoggedInOrder(t *testing.T) {
	s, fsys := manual(t, Options{})
	rows := randomRows(9000, 50, hour)
	l, err := startLoad(s, schema("t", partition.Day), account(ample))
	require.NoError(t, err)
	writeShuffled(t, l, rows)
	_, err = commitLoad(t.Context(), l)
	require.NoError(t, err)
	require.Empty(t, dataNames(t, fsys, memDir))
	requireRows(t, byTime(rows), stored(t, s, "t"))
	requireRows(t, byTime(rows), stored(t, crash(t, fsys), "t"))
}

func TestFailedLoadLeavesNothing(t *testing.T) {
	nullIn := func(column int) func(*Store, *Load) {
		return func(_ *Store, l *Load) {
			b := batchOf(0, row{}, row{})
			b.Cols[column].SetNull(1)
			require.Error(t, l.NewWriter().Write(b))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		message string
		spoil   func(*Store, *Load)
	}{
		{`column "ts" is the designated timestamp of table "t" and cannot be NULL`, nullIn(0)},
		{`column "id" of table "t" is NOT NULL`, nullIn(1)},
		{"has 4 columns, but the rows have 1", func(_ *Store, l *Load) { _ = l.NewWriter().Write(vec.NewBatch(vec.Long)) }},
		{"already ended", func(_ *Store, l *Load) { l.Abort() }},
		{`table "t" does not exist: it was dropped`, func(s *Store, _ *Load) {
			require.NoError(t, s.Drop("t"))
			require.NoError(t, s.Create(schema("t", partition.Day)))
		}},
		{"context canceled", func(*Store, *Load) { cancel() }},
	} {
		fsys, pool := memfs.New(), memory.NewPool(tight)
		s := open(t, memDir, Options{FS: fsys, Limits: direct, Manual: true})
		require.NoError(t, s.Create(schema("t", partition.Day)))
		l, err := startLoad(s, schema("t", partition.Day), pool.NewAccount())
		require.NoError(t, err)
		writeShuffled(t, l, randomRows(15_000, 100, hour))
		c.spoil(s, l)
		_, err = commitLoad(ctx, l)
		require.ErrorContains(t, err, c.message)
		require.Empty(t, stored(t, s, "t"))
		require.Empty(t, dataNames(t, fsys, memDir))
		require.Zero(t, pool.Used())
	}
}

func TestConcurrentLoadsAndReads(t *testing.T) {
	s := open(t, memDir, Options{FS: memfs.New(), maxMappings: 5, Limits: Limits{TailBytes: 4000, LogBytes: 1000}})
	names := []string{"a", "b"}
	for _, name := range names {
		require.NoError(t, s.Create(schema(name, partition.Day)))
	}
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			for n := range int64(15) {
				assert.NoError(t, insert(s, names[i%2], row{time: n * hour, id: n}, row{time: day, id: -n}))
				snap, _ := s.Snapshot()
				rows, err := scan(snap, names[i%2])
				snap.Release()
				assert.NoError(t, err)
				sum := int64(0)
				for _, r := range rows {
					sum += r.id
				}
				assert.Zero(t, sum, "half of a commit is visible")
			}
		})
	}
	group.Wait()
	require.Len(t, stored(t, s, "a"), 90)
	require.Len(t, stored(t, s, "b"), 90)
}
