package memfs_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
)

var (
	root, _ = filepath.Abs("/")
	path    = filepath.Join(root, "file")
)

// newFile returns an empty file whose name is durable.
func newFile(t *testing.T) (*memfs.FS, vfs.File) {
	disk := memfs.New()
	f, err := disk.Create(path)
	require.NoError(t, err)
	require.NoError(t, disk.SyncDir(root))
	return disk, f
}

func contents(t *testing.T, disk *memfs.FS) string {
	data, err := vfs.ReadFile(disk, path)
	require.NoError(t, err)
	return string(data)
}

func TestSyncFaults(t *testing.T) {
	for fault, durable := range map[error]string{memfs.ErrFull: "", memfs.ErrSkip: "", memfs.ErrLate: "text"} {
		disk, f := newFile(t)
		_, err := f.WriteAt([]byte("text"), 0)
		require.NoError(t, err)
		disk.SetFault(func(string, string) error { return fault })
		if err := f.Sync(); errors.Is(fault, memfs.ErrSkip) {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, fault)
		}
		require.Equal(t, "text", contents(t, disk.Kill(false)))
		require.Equal(t, durable, contents(t, disk.Kill(false).Crash(rand.New(rand.NewPCG(1, 1)), 0)))
	}
}

func TestFailedSyncDropsItsPages(t *testing.T) {
	disk, f := newFile(t)
	_, err := f.WriteAt([]byte("lost"), 0)
	require.NoError(t, err)
	disk.SetFault(func(string, string) error { return memfs.ErrFull })
	require.Error(t, f.Sync())
	disk.SetFault(nil)
	require.NoError(t, f.Sync())
	require.Empty(t, contents(t, disk.Kill(true)))
}

func TestSectorsArriveInAnyOrder(t *testing.T) {
	disk, f := newFile(t)
	data := make([]byte, 1024)
	data[511], data[1023] = 1, 2
	_, err := f.WriteAt(data, 0)
	require.NoError(t, err)
	random, seen := rand.New(rand.NewPCG(1, 1)), map[byte]bool{}
	for range 100 {
		if left := contents(t, disk.Crash(random, 0.6)); len(left) == len(data) {
			seen[left[511]+left[1023]] = true
		}
	}
	require.Len(t, seen, 4)
}

func TestDiskFills(t *testing.T) {
	disk, f := newFile(t)
	disk.SetRoom(3)
	n, err := f.WriteAt([]byte("abcde"), 0)
	require.ErrorIs(t, err, memfs.ErrFull)
	require.Equal(t, 3, n)
	_, err = f.WriteAt([]byte("A"), 0)
	require.NoError(t, err)
	disk.SetRoom(memfs.Unlimited)
	_, err = f.WriteAt([]byte("de"), 3)
	require.NoError(t, err)
	require.Equal(t, "Abcde", contents(t, disk))
}
