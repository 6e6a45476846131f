package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

// flushedIDs returns a store whose table has one segment on disk, and its rows.
func flushedIDs(t *testing.T, o Options, count int) (*Store, *memfs.FS, []row) {
	s, fsys := manual(t, o)
	rows := make([]row, count)
	for i := range rows {
		rows[i].id = int64(i)
	}
	require.NoError(t, insert(s, "t", rows...))
	require.NoError(t, s.Maintain(t.Context()))
	return s, fsys, rows
}

func isPatched(s *Store) bool {
	return slices.ContainsFunc(segmentsOf(current(s, "t")), (*partition.Segment).Patched)
}

func TestUpdateOfFewRowsWritesNoFile(t *testing.T) {
	s, fsys, rows := flushedIDs(t, Options{}, 100)
	reader, files := newReader(t, fsys, memDir), dataNames(t, fsys, memDir)
	for id := range int64(17) {
		require.Equal(t, files, dataNames(t, fsys, memDir))
		rows[5*id].price = float64(id + 1)
		require.NoError(t, pricing(t, begin(t, s), rows[5*id].price, 5*id).Commit(t.Context()))
		require.Equal(t, id < 16, isPatched(s))
		require.NoError(t, s.Backup(t.Context(), backupDir))
		for _, got := range [][]row{stored(t, s, "t"), stored(t, reader, "t"), stored(t, crash(t, fsys), "t"), restored(t, fsys, backupDir)} {
			requireRows(t, rows, got)
		}
	}
}

func TestReplacedValuesLeaveTheManifest(t *testing.T) {
	const secret = 1234.5678
	now := time.Now()
	for name, tidy := range map[string]func(*Store) error{
		"vacuum": func(s *Store) error { return s.Vacuum(t.Context(), "t") },
		"an hour": func(s *Store) error {
			now = now.Add(time.Hour)
			return s.Maintain(t.Context())
		},
	} {
		for _, reopen := range []bool{false, true} {
			o := Options{Now: func() time.Time { return now }, Manual: true}
			s, fsys, _ := flushedIDs(t, o, 100)
			inManifest := func() bool {
				return bytes.Contains(readManifest(t, fsys), binary.LittleEndian.AppendUint64(nil, math.Float64bits(secret)))
			}
			require.NoError(t, pricing(t, begin(t, s), secret, 7).Commit(t.Context()))
			require.NoError(t, pricing(t, begin(t, s), 1, 7).Commit(t.Context()))
			if o.FS = fsys; reopen {
				require.NoError(t, s.Close())
				s = open(t, memDir, o)
			}
			require.NoError(t, s.Maintain(t.Context()))
			require.True(t, inManifest())
			require.NoError(t, tidy(s))
			require.False(t, inManifest() || isPatched(s), name)
		}
	}
}

func TestPatchMovesToColdStorage(t *testing.T) {
	s, _, rows := flushedIDs(t, Options{Cold: ColdOptions{Cache: partition.CacheOptions{Dir: t.TempDir()}}}, 100)
	rows[7].price = 3
	require.NoError(t, pricing(t, begin(t, s), 3, 7).Commit(t.Context()))
	require.NoError(t, insert(s, "t", row{time: 9 * day}))
	require.NoError(t, s.SetCold(t.Context(), "t", objects.LocationOf(t.TempDir()), calendar.Stride{N: 1, Unit: calendar.Day}))
	require.NoError(t, s.Maintain(t.Context()))
	require.True(t, segmentsOf(current(s, "t"))[0].Frozen() && !isPatched(s))
	requireRows(t, rows, stored(t, s, "t")[:len(rows)])
}
