package mapping

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
)

func TestPoolEvictsOnlyIdleViews(t *testing.T) {
	fsys, dir := memfs.New(), t.TempDir()
	require.NoError(t, vfs.MkdirAll(fsys, dir))
	a, b, c := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c")
	for _, path := range []string{a, b, c} {
		f, err := fsys.Create(path)
		require.NoError(t, err)
		_, err = f.WriteAt([]byte(path), 0)
		require.NoError(t, err)
		require.NoError(t, f.Close())
	}
	pool := NewPool(fsys, 2)
	first, second := pool.NewHolder(), pool.NewHolder()
	viewA, err := first.Map(a)
	require.NoError(t, err)
	viewB, err := first.Map(b)
	require.NoError(t, err)
	_, err = second.Map(c)
	require.ErrorIs(t, err, ErrFull)

	require.True(t, second.Hold(viewA))
	first.Release()
	_, err = second.Map(c)
	require.NoError(t, err)
	require.False(t, first.Hold(viewB))
	require.Equal(t, 2, fsys.Users())

	pool.Evict(a)
	pool.Close()
	require.Equal(t, a, string(viewA.Bytes()))
	second.Release()
	require.Zero(t, fsys.Users())
}

func TestChangedFilesAreMappedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, dir := NewPool(vfs.OS{}, 100), t.TempDir()
		defer pool.Close()
		views := make([]*View, eagerChecks+1)
		path := func(i int) string { return filepath.Join(dir, fmt.Sprint(i)) }
		remapped := func() (n int) {
			h := pool.NewHolder()
			defer h.Release()
			for i, old := range views {
				v, err := h.Map(path(i))
				require.NoError(t, err)
				if views[i] = v; v != old {
					n++
				}
			}
			return n
		}
		for i := range views {
			require.NoError(t, os.WriteFile(path(i), []byte("data"), 0o600))
		}
		require.Equal(t, len(views), remapped())
		require.Zero(t, remapped())
		for i := range views {
			require.NoError(t, os.Chtimes(path(i), time.Time{}, time.Unix(1e9, 0)))
		}
		require.Equal(t, eagerChecks, remapped())
		time.Sleep(checkInterval)
		require.Equal(t, 1, remapped())
	})
}
