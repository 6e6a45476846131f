package tsdb_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

const readings = "CREATE TABLE readings (ts TIMESTAMP, sensor SYMBOL, value DOUBLE, seq INT) TIMESTAMP(ts) PARTITION BY DAY"

type reading struct {
	TS     time.Time
	Sensor string
	Value  *float64
	Seq    int
}

// never leaves an appender's commits to its size and to Flush.
var never = tsdb.WithMaxDelay(time.Hour)

func newAppender(t testing.TB, db *tsdb.DB, options ...tsdb.AppenderOption) *tsdb.Appender {
	a, err := db.Appender(t.Context(), "readings", options...)
	require.NoError(t, err)
	return a
}

func countReadings(t testing.TB, db *tsdb.DB) int {
	return one[int](t, db, "SELECT count(*) FROM readings")
}

func TestAppendEveryForm(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	a := newAppender(t, db, never)
	type name string
	text := []byte("longer than a header holds")
	require.NoError(t, errors.Join(
		a.Append(ctx, noon, "a", 0.5, 0),
		a.Append(ctx, "2024-03-04T12:00:00Z", name("b"), 1, uint8(1)),
		a.Append(ctx, &noon, text, (*float64)(nil), sql.NullInt64{Int64: 2, Valid: true}),
		a.TryAppend(noon, side(true), nil, new(any(3))),
		a.Append(ctx, reading{noon, "c", new(4.0), 4}),
		a.TryAppend(&reading{noon, "d", nil, 5}),
		a.AppendColumns(ctx, []time.Time{noon, noon}, []string{"e", "f"}, []float64{6, 7}, []int64{6, 7}),
		a.AppendColumns(ctx, []any{noon}, [][]byte{text}, nil, []*int{new(8)}),
		a.AppendColumns(ctx, []time.Time{}, nil, nil, nil),
	))
	clear(text)
	assert.Zero(t, countReadings(t, db))
	require.NoError(t, a.Flush(ctx))
	assert.Equal(t, []reading{
		{noon, "a", new(0.5), 0}, {noon, "b", new(1.0), 1}, {noon, "longer than a header holds", nil, 2},
		{noon, "buy", nil, 3}, {noon, "c", new(4.0), 4}, {noon, "d", nil, 5},
		{noon, "e", new(6.0), 6}, {noon, "f", new(7.0), 7}, {noon, "longer than a header holds", nil, 8},
	}, all[reading](t, db, "SELECT * FROM readings"))
}

func TestBadRowFailsOnlyItsCaller(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	a, long := newAppender(t, db, never), strings.Repeat("x", 20)
	times, seqs := slices.Repeat([]time.Time{noon}, 5000), make([]int, 5000)
	seqs[4500] = math.MaxInt32 + 1
	require.NoError(t, a.Append(ctx, noon, long, 1.0, 1))
	for pattern, err := range map[string]error{
		`has 4 columns, not 3`:                       a.Append(ctx, noon, "a", 1.0),
		`has 4 columns, not 5`:                       a.Append(ctx, noon, "a", 1.0, 1, 1),
		`has 4 columns, not 1`:                       a.Append(ctx, noon),
		`^column "ts": the column cannot be NULL`:    a.Append(ctx, nil, "a", 1.0, 1),
		`zero time`:                                  a.Append(ctx, time.Time{}, "a", 1.0, 1),
		`^column "seq": 2147483648 is out of range`:  a.Append(ctx, noon, long+"y", nil, seqs[4500]),
		`cannot write DOUBLE into INT`:               a.Append(ctx, noon, nil, nil, 1.5),
		`panicked: boom`:                             a.Append(ctx, noon, "a", explosive{}, 1),
		`pass a pointer to the map`:                  a.Append(ctx, noon, map[int]int{}, 1.0, 1),
		`^field reading\.Seq, column "seq": .*range`: a.Append(ctx, reading{noon, long, nil, seqs[4500]}),
		`field struct\.Volume has no column`:         a.Append(ctx, struct{ Volume int }{}),
		`nil pointer`:                                a.Append(ctx, (*reading)(nil)),
		`^rows\[4500\], column "seq"`:                a.AppendColumns(ctx, times, nil, nil, seqs),
		`"seq" has 1 values, but .* 5000`:            a.AppendColumns(ctx, times, nil, nil, seqs[:1]),
		`"sensor" needs a slice, not string`:         a.AppendColumns(ctx, times, "a", nil, nil),
		`"ts": the column cannot be NULL`:            a.AppendColumns(ctx, nil, nil, nil, seqs),
		`every column is nil`:                        a.AppendColumns(ctx, nil, nil, nil, nil),
	} {
		assert.Regexp(t, pattern, err)
	}
	require.NoError(t, a.Append(ctx, noon, long+"z", 2.0, 2))
	require.NoError(t, a.Close())
	assert.Equal(t, []reading{{noon, long, new(1.0), 1}, {noon, long + "z", new(2.0), 2}}, all[reading](t, db, "SELECT * FROM readings"))
}

// keeper is a driver.Valuer that keeps its own address.
type keeper struct{ text string }

var kept *keeper

func (k *keeper) Value() (driver.Value, error) {
	kept = k
	return k.text, nil
}

func TestValuerNeverSeesTheCallersStack(t *testing.T) {
	a, local := newAppender(t, open(t, readings)), keeper{"before"}
	require.NoError(t, a.Append(t.Context(), noon, &local, nil, nil))
	local.text = "after"
	assert.Equal(t, "before", kept.text)
}

func TestAppendDoesNotAllocate(t *testing.T) {
	db := open(t, readings)
	a, ctx, seq := newAppender(t, db, never), t.Context(), 1000
	assert.Zero(t, testing.AllocsPerRun(10_000, func() {
		seq++
		_ = a.Append(ctx, noon.Add(time.Duration(seq)), "sensor"[:seq%6], float64(seq), seq)
		_ = a.TryAppend(reading{TS: noon, Seq: seq})
		_ = a.Append(ctx, &reading{TS: noon, Seq: seq})
	}))
	require.NoError(t, a.Close())
	assert.Equal(t, 3*(seq-1000), countReadings(t, db), "every row was taken")
}

func TestAppenderCommitsByTimeAndBySize(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	reaches := func(n int) {
		require.Eventually(t, func() bool { return countReadings(t, db) == n }, time.Minute, time.Millisecond)
	}
	require.NoError(t, newAppender(t, db).Append(ctx, reading{TS: noon}))
	reaches(1)

	bySize := newAppender(t, db, never, tsdb.WithCommitRows(10))
	for range 25 {
		require.NoError(t, bySize.Append(ctx, reading{TS: noon}))
	}
	reaches(21)

	byText := newAppender(t, db, never)
	require.NoError(t, byText.Append(ctx, reading{TS: noon, Sensor: strings.Repeat("x", 5<<20)}))
	reaches(22)
}

func TestAppendFromManyGoroutinesUntilClose(t *testing.T) {
	dir := t.TempDir()
	db := openDir(t, dir)
	exec(t, db, readings)
	a, taken := newAppender(t, db, tsdb.WithCommitRows(100), tsdb.WithMaxDelay(time.Millisecond)), make([]int, 8)
	var writers sync.WaitGroup
	for id := range taken {
		writers.Go(func() {
			for ; ; taken[id]++ {
				if err := a.Append(t.Context(), noon, "s", id, taken[id]); err != nil {
					assert.ErrorIs(t, err, tsdb.ErrClosed)
					return
				}
				if taken[id]%250 == id {
					assert.NoError(t, a.Flush(t.Context()))
				}
			}
		})
	}
	require.Eventually(t, func() bool { return countReadings(t, db) > 5000 }, time.Minute, time.Millisecond)
	require.NoError(t, db.Close())
	writers.Wait()
	assert.NoError(t, a.Close())

	db = openDir(t, dir)
	for id, n := range taken {
		seqs := all[int](t, db, "SELECT seq FROM readings WHERE value = $1", id)
		assert.True(t, slices.IsSorted(seqs))
		assert.Len(t, seqs, n)
		assert.Len(t, slices.Compact(seqs), n)
	}
}

func TestTryAppendMeetsPushBack(t *testing.T) {
	db := open(t, readings)
	a, taken := newAppender(t, db, tsdb.WithCommitRows(1)), 0
	var err error
	for ; err == nil; taken++ {
		err = a.TryAppend(reading{TS: noon})
	}
	require.ErrorIs(t, err, tsdb.ErrFull)
	require.NoError(t, a.Append(t.Context(), reading{TS: noon}))
	require.NoError(t, a.Close())
	assert.Equal(t, taken, countReadings(t, db))
}

func TestAppenderSurvivesAddColumn(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	a := newAppender(t, db, never)
	type noted struct {
		reading
		Note *string
	}
	require.NoError(t, a.Append(ctx, noon, "a", nil, 0))
	exec(t, db, "ALTER TABLE readings ADD COLUMN note VARCHAR")
	require.NoError(t, a.Append(ctx, noon, "a", nil, 1, "one"))
	require.NoError(t, a.Append(ctx, noon, "a", nil, 2))
	exec(t, db, "ALTER TABLE readings ADD COLUMN more INT")
	require.NoError(t, a.Flush(ctx))
	require.NoError(t, a.Append(ctx, noted{reading{TS: noon, Seq: 3}, new("three")}))
	require.NoError(t, a.Close())
	assert.Equal(t, []*string{nil, new("one"), nil, new("three")}, all[*string](t, db, "SELECT note FROM readings"))
}

func TestAppenderCountsTheRowsThatItLoses(t *testing.T) {
	db, err := tsdb.Open(t.TempDir())
	require.NoError(t, err)
	exec(t, db, readings)
	a, idle, ctx := newAppender(t, db, never), newAppender(t, db), t.Context()
	require.NoError(t, errors.Join(a.Append(ctx, reading{TS: noon}), a.Append(ctx, reading{TS: noon})))
	exec(t, db, "DROP TABLE readings; "+readings)

	assert.ErrorIs(t, idle.Append(ctx, reading{TS: noon}), tsdb.ErrConflict)
	assert.ErrorContains(t, a.Flush(ctx), `2 rows appended to table "readings" are held`)
	assert.ErrorIs(t, a.Append(ctx, reading{TS: noon}), tsdb.ErrNotFound)
	assert.ErrorContains(t, db.Close(), `the last 2 rows appended to table "readings" are lost`)
	assert.ErrorIs(t, a.Close(), tsdb.ErrNotFound)
	assert.ErrorIs(t, a.Flush(ctx), tsdb.ErrNotFound)
}

func TestAppenderRefuses(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	db := openDir(t, dir)
	exec(t, db, readings)
	assert.ErrorContains(t, errorOf(db.Appender(ctx, "reading")), `did you mean "readings"?`)
	assert.ErrorContains(t, errorOf(db.Appender(ctx, "readings", tsdb.WithCommitRows(-1))), "negative")
	assert.ErrorIs(t, errorOf(openDir(t, dir, tsdb.ReadOnly()).Appender(ctx, "readings")), tsdb.ErrReadOnly)
	assert.ErrorIs(t, (*tsdb.Appender)(nil).Append(ctx), tsdb.ErrClosed)

	ended, cancel := context.WithCancel(ctx)
	cancel()
	assert.ErrorIs(t, newAppender(t, db).Append(ended, reading{TS: noon}), context.Canceled)
}

func TestDedupKeyIsNeverRounded(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	a, fine := newAppender(t, db), noon.Add(1)
	exec(t, db, "ALTER TABLE readings DEDUP ENABLE UPSERT KEYS(ts, sensor)")
	for _, err := range []error{
		tsdb.Insert(ctx, db, "readings", []reading{{TS: fine}}),
		a.Append(ctx, fine, "a", nil, nil),
		a.Append(ctx, new(any(fine)), "a", nil, nil),
		a.Append(ctx, "2024-03-04T12:00:00.000000001Z", "a", nil, nil),
		a.AppendColumns(ctx, []time.Time{fine}, nil, nil, nil),
	} {
		assert.ErrorContains(t, err, "TIMESTAMP_NS")
	}
	require.NoError(t, errors.Join(a.Append(ctx, noon, "a", nil, 1), a.Append(ctx, noon, "a", nil, 2), a.Close()))
	assert.Equal(t, []int{2}, all[int](t, db, "SELECT seq FROM readings"))
}

func BenchmarkAppend(b *testing.B) {
	const create = "CREATE TABLE readings (ts TIMESTAMP, sensor SYMBOL, value DOUBLE, seq LONG) TIMESTAMP(ts) PARTITION BY DAY"
	sensors, ctx := []string{"north", "south", "east", "west"}, b.Context()
	b.Run("values", func(b *testing.B) {
		a := newAppender(b, open(b, create))
		for i := range b.N {
			_ = a.Append(ctx, time.UnixMicro(int64(i)), sensors[i&3], float64(i&1023), i)
		}
		require.NoError(b, a.Close())
	})
	b.Run("struct", func(b *testing.B) {
		a, value := newAppender(b, open(b, create)), 1.5
		for i := range b.N {
			_ = a.Append(ctx, reading{time.UnixMicro(int64(i)), sensors[i&3], &value, i})
		}
		require.NoError(b, a.Close())
	})
}

func BenchmarkInsertOneRow(b *testing.B) {
	db := open(b, readings)
	b.ReportAllocs()
	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := tsdb.Insert(b.Context(), db, "readings", []reading{{TS: time.Now(), Sensor: "north"}}); err != nil {
				b.Error(err)
			}
		}
	})
}
