package vfs_test

import (
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
)

func write(t *testing.T, fsys vfs.FS, path, text string, sync bool) {
	f, err := fsys.Create(path)
	require.NoError(t, err)
	_, err = f.WriteAt([]byte(text), 0)
	require.NoError(t, err)
	if sync {
		require.NoError(t, f.Sync())
	}
	require.NoError(t, f.Close())
}

func TestFileSystemsAgree(t *testing.T) {
	for name, fsys := range map[string]vfs.FS{"os": vfs.OS{}, "memory": memfs.New()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			one, two := filepath.Join(dir, "one"), filepath.Join(dir, "two")
			require.NoError(t, vfs.MkdirAll(fsys, dir))
			require.NoError(t, vfs.MkdirAll(fsys, dir))
			write(t, fsys, one, "first", true)
			write(t, fsys, two, "", false)
			_, err := fsys.Create(one)
			require.ErrorIs(t, err, fs.ErrExist)

			empty, err := fsys.Map(two)
			require.NoError(t, err)
			require.Empty(t, empty.Bytes())
			require.NoError(t, empty.Close())

			require.NoError(t, fsys.Rename(one, two))
			names, err := fsys.List(dir)
			require.NoError(t, err)
			require.Equal(t, []string{"two"}, names)
			m, err := fsys.Map(two)
			require.NoError(t, err)
			m.Prefetch(1, 4)
			require.Equal(t, "first", string(m.Bytes()))
			require.NoError(t, m.Close())

			require.NoError(t, fsys.Remove(two))
			_, err = vfs.ReadFile(fsys, two)
			require.ErrorIs(t, err, fs.ErrNotExist)

			lock, err := fsys.Lock(one)
			require.NoError(t, err)
			_, err = fsys.Lock(one)
			require.ErrorIs(t, err, vfs.ErrLocked)
			_, err = fsys.LockShared(one)
			require.ErrorIs(t, err, vfs.ErrLocked)
			require.NoError(t, lock.Close())

			_, err = fsys.LockShared(two)
			require.ErrorIs(t, err, fs.ErrNotExist)
			first, err := fsys.LockShared(one)
			require.NoError(t, err)
			second, err := fsys.LockShared(one)
			require.NoError(t, err)
			require.NoError(t, first.Close())
			_, err = fsys.Lock(one)
			require.ErrorIs(t, err, vfs.ErrLocked)
			require.NoError(t, second.Close())

			lock, err = fsys.Lock(one)
			require.NoError(t, err)
			require.NoError(t, lock.Close())
		})
	}
}

func TestCrashKeepsWhatWasSynced(t *testing.T) {
	fsys, dir := memfs.New(), t.TempDir()
	require.NoError(t, vfs.MkdirAll(fsys, dir))
	write(t, fsys, filepath.Join(dir, "both"), "kept", true)
	write(t, fsys, filepath.Join(dir, "name"), "lost", false)
	require.NoError(t, fsys.SyncDir(dir))
	write(t, fsys, filepath.Join(dir, "bytes"), "lost", true)

	after, files := fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0), map[string]string{}
	names, err := after.List(dir)
	require.NoError(t, err)
	for _, name := range names {
		data, err := vfs.ReadFile(after, filepath.Join(dir, name))
		require.NoError(t, err)
		files[name] = string(data)
	}
	require.Equal(t, map[string]string{"both": "kept", "name": ""}, files)
}
