package mapping

import (
	"path/filepath"
	"testing"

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
