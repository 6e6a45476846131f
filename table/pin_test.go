package table

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPinKeepsFilesUntilReleased(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 8, 8)
	held := snapshot(t, newReader(t, fsys, memDir))
	require.NoError(t, w.Drop("t"))
	require.NoError(t, w.Close())
	w = open(t, memDir, Options{FS: fsys, Manual: true})
	require.NoError(t, w.Maintain(t.Context()))

	rows, err := scan(held, "t")
	require.NoError(t, err)
	requireRows(t, numbered(0, 8), rows)
	held.Release()
	snapshot(t, held.store).Release() // which unmaps what has gone
	require.NoError(t, w.Maintain(t.Context()))
	require.Empty(t, dataNames(t, fsys, memDir))
}

func TestIdleReaderPinsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, fsys := manual(t, Options{})
		grow(t, w, 0, 8, 8)
		r := newReader(t, fsys, memDir)
		requireRows(t, numbered(0, 8), stored(t, r, "t"))
		require.Equal(t, 1, r.Stats().Mappings)
		time.Sleep(followerIdle)
		synctest.Wait()
		require.Zero(t, r.Stats().Mappings)
		require.NoError(t, w.Drop("t"))
		require.Empty(t, dataNames(t, fsys, memDir))
	})
}

func TestOverlappingReadersDoNotStopRemoval(t *testing.T) {
	w, fsys := manual(t, Options{})
	r := newReader(t, fsys, memDir)
	older, want := snapshot(t, r), []row(nil)
	for i := range 20 {
		require.NoError(t, w.Truncate(t.Context(), "t"))
		grow(t, w, i, i+1, i+1)
		newer := snapshot(t, r)
		rows, err := scan(older, "t")
		require.NoError(t, err)
		requireRows(t, want, rows)
		older.Release()
		older, want = newer, numbered(i, i+1)
		require.LessOrEqual(t, len(dataNames(t, fsys, memDir)), 4)
	}
}
