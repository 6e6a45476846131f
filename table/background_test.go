package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

// clock is a time, in microseconds, that a test sets.
type clock int64

func (c *clock) now() time.Time { return time.UnixMicro(int64(*c)) }

// holds reports whether any file of the database has some text in it.
func holds(t *testing.T, fsys vfs.FS, text string) bool {
	for _, dir := range []string{memDir, filepath.Join(memDir, dataName)} {
		names, err := fsys.List(dir)
		require.NoError(t, err)
		for _, name := range names {
			if data, _ := vfs.ReadFile(fsys, filepath.Join(dir, name)); strings.Contains(string(data), text) {
				return true
			}
		}
	}
	return false
}

func TestCompactionRewritesRowsFewTimes(t *testing.T) {
	s, fsys := manual(t, Options{})
	var all []row
	for rows := range slices.Chunk(randomRows(256*200, 1000, 1), 200) {
		require.NoError(t, insert(s, "t", rows...))
		require.NoError(t, s.Maintain(t.Context()))
		require.Less(t, s.Stats().Segments, 2*16)
		all = append(all, rows...)
	}
	stats := s.Stats()
	require.Less(t, stats.CompactionBytes, 6*stats.FlushBytes)
	require.Len(t, dataNames(t, fsys, memDir), stats.Files)
	requireRows(t, byTime(all), byTime(stored(t, crash(t, fsys), "t")))
}

func TestDeletedValuesLeaveTheDisk(t *testing.T) {
	const secret = "a secret that must not stay"
	for name, remove := range map[string]func(*Store){
		"delete":         func(s *Store) { require.NoError(t, deleting(t, begin(t, s), -1).Commit(t.Context())) },
		"upsert":         func(s *Store) { require.NoError(t, insert(s, "t", row{id: -1})) },
		"drop column":    func(s *Store) { require.NoError(t, s.DropColumn("t", "text")) },
		"drop partition": func(s *Store) { require.NoError(t, s.DropPartitions(t.Context(), "t", []int64{0})) },
	} {
		for _, vacuum := range []bool{true, false} {
			var now clock
			s, fsys := manual(t, Options{Now: now.now}, dedup)
			require.NoError(t, insert(s, "t", append([]row{{id: -1, text: secret}}, someRows...)...))
			require.NoError(t, s.Maintain(t.Context()))
			remove(s)
			require.NoError(t, s.Maintain(t.Context()))
			require.True(t, holds(t, fsys, secret), name)
			rows := current(s, "t").Rows()
			if vacuum {
				require.NoError(t, s.Vacuum(t.Context(), "t"))
			}
			for i := 0; i < 2 && !vacuum; i++ {
				now += clock(hour)
				require.NoError(t, s.Maintain(t.Context()))
			}
			require.False(t, holds(t, fsys, secret), name)
			require.Equal(t, rows, current(crash(t, fsys), "t").Rows())
		}
	}
}

func TestTablesThatPinTheLogFlushTogether(t *testing.T) {
	const tables = 200
	s, fsys := manual(t, Options{Limits: Limits{LogBytes: 8000}, Now: new(clock).now})
	for i := range tables {
		require.NoError(t, s.Create(schema(fmt.Sprint("t", i), partition.Day)))
	}
	for i := range tables {
		require.NoError(t, insert(s, fmt.Sprint("t", i), row{id: int64(i)}))
	}
	require.Greater(t, s.Stats().LogBytes, int64(8000))
	calls := callsOf(fsys, func() { require.NoError(t, s.flushAndExpire(t.Context(), s.dueTails)) })
	require.Len(t, slices.DeleteFunc(calls, func(call string) bool { return !strings.HasPrefix(call, "sync") }), 3)
	require.LessOrEqual(t, s.Stats().LogBytes, int64(8000))
	require.Less(t, s.Stats().Flushes, int64(tables))
	recovered := crash(t, fsys)
	for i := range tables {
		require.Equal(t, ids(int64(i)), stored(t, recovered, fmt.Sprint("t", i)))
	}
}

func TestIdleTailIsFlushed(t *testing.T) {
	var now clock
	s, _ := manual(t, Options{Now: now.now})
	require.NoError(t, insert(s, "t", row{}))
	for _, flushes := range []int64{0, 1} {
		require.NoError(t, s.flushAndExpire(t.Context(), s.dueTails))
		require.Equal(t, flushes, s.Stats().Flushes)
		now += 10e6
	}
	require.Zero(t, s.Stats().TailBytes)
}

func TestPushBackBoundsTailsAndSegments(t *testing.T) {
	for _, limits := range []Limits{{TailBytes: 5000}, direct} {
		s := open(t, memDir, Options{FS: memfs.New(), Limits: limits})
		require.NoError(t, s.Create(schema("t", partition.Day)))
		for id := range int64(400) {
			require.NoError(t, insert(s, "t", row{id: id}))
			require.Less(t, s.Stats().TailBytes, int64(7000))
			require.Less(t, s.Stats().Segments, 2*crowdedSegments)
		}
		require.Len(t, stored(t, s, "t"), 400)
	}
}

func TestTTLCountsFromTheNewestRowThatIsNotInTheFuture(t *testing.T) {
	now := clock(100*day + hour)
	s, fsys := manual(t, Options{Now: now.now}, func(s *Schema) { s.TTL = calendar.Stride{N: 2, Unit: calendar.Day} })
	requireDays := func(want ...int64) {
		t.Helper()
		require.NoError(t, s.Maintain(t.Context()))
		var days []int64
		for _, p := range placesOf(current(s, "t")) {
			days = append(days, p.start/day)
		}
		require.Equal(t, want, days)
	}
	require.NoError(t, insert(s, "t", row{time: day}, row{time: 2 * day}, row{time: 4*day - 1}, row{time: 100*day + 2*hour}, row{time: 999 * day}))
	requireDays(1, 2, 3, 100, 999)
	require.NoError(t, insert(s, "t", row{time: 4 * day}, row{time: 0}))
	require.EqualValues(t, 1, s.Stats().RowsExpired)
	requireDays(2, 3, 4, 100, 999)

	l, err := begin(t, s).NewLoad(current(s, "t"), LoadOptions{RefuseExpired: true})
	require.NoError(t, err)
	require.NoError(t, l.NewWriter().Write(batchOf(0, row{time: 5 * day}, row{time: 50 * day})))
	_, err = commitLoad(t.Context(), l)
	require.ErrorContains(t, err, "TTL of 2d")

	require.NoError(t, insert(s, "t", row{time: 100 * day}, row{time: 100*day + 3*hour}))
	requireDays(100, 999)
	require.Len(t, stored(t, crash(t, fsys), "t"), 4)
}

func TestTTLInMonths(t *testing.T) {
	s, _ := manual(t, Options{})
	march31 := calendar.Days(2024, 3, 31) * day
	require.NoError(t, insert(s, "t", row{time: march31}, row{time: march31 - 31*day}, row{time: march31 - 31*day - 1}))
	require.NoError(t, s.SetTTL(t.Context(), "t", calendar.Stride{N: 1 << 60, Unit: calendar.Year}))
	require.NoError(t, s.SetTTL(t.Context(), "t", calendar.Stride{N: 1 << 60, Unit: calendar.Week}))
	require.Len(t, stored(t, s, "t"), 3)
	require.NoError(t, s.SetTTL(t.Context(), "t", calendar.Stride{N: 1, Unit: calendar.Month}))
	require.Equal(t, []row{{time: march31 - 31*day}, {time: march31}}, stored(t, s, "t"))
}
