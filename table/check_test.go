package table

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/wal"
)

// invert flips a byte of a file. Doing it again undoes it.
func invert(t *testing.T, fsys vfs.FS, path string, at int64) {
	file, err := fsys.Update(path)
	require.NoError(t, err)
	defer file.Close()
	var b [1]byte
	_, err = file.ReadAt(b[:], at)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte{^b[0]}, at)
	require.NoError(t, err)
}

func dataPaths(t *testing.T, fsys vfs.FS, dir string) (paths []string) {
	for _, name := range dataNames(t, fsys, dir) {
		paths = append(paths, filepath.Join(dir, dataName, name))
	}
	return paths
}

func TestCheckFindsEveryFlippedByte(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 3, 6)
	requireRows(t, numbered(0, 6), stored(t, w, "t")) // so that it has all been verified once
	require.NoError(t, w.Check(t.Context()))
	for _, path := range append(dataPaths(t, fsys, memDir), w.manifest.path(), logPath(memDir, w.lastLog)) {
		data, err := vfs.ReadFile(fsys, path)
		require.NoError(t, err)
		for at := range int64(len(data)) {
			if isMark := at >= wal.Start-32 && at < wal.Start && !strings.HasSuffix(path, ".col"); isMark {
				continue // either copy is enough
			}
			invert(t, fsys, path, at)
			if err := w.Check(t.Context()); err == nil && data[at] == 0 && strings.HasSuffix(path, ".col") {
				r := newReader(t, fsys, memDir) // to which padding must make no difference
				requireRows(t, numbered(0, 6), stored(t, r, "t"))
				require.NoError(t, r.Close())
			} else {
				require.ErrorIs(t, err, ErrCorrupt, "%s at %d", path, at)
				require.ErrorContains(t, err, path)
			}
			invert(t, fsys, path, at)
		}
	}
}

func TestCheckNamesEachDamagedFileOnce(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 8, 8)
	grow(t, w, 8, 16, 16)
	grow(t, w, 16, 24, 30)
	r, paths, log := newReader(t, fsys, memDir), dataPaths(t, fsys, memDir), logPath(memDir, w.lastLog)
	invert(t, fsys, paths[0], 0)
	require.NoError(t, fsys.Remove(paths[2]))
	invert(t, fsys, log, w.log.Size()-1)
	for _, s := range []*Store{w, r} {
		lines := strings.Split(s.Check(t.Context()).Error(), "\n")
		require.Len(t, lines, 3)
		for i, path := range []string{log, paths[0], paths[2]} {
			require.Contains(t, lines[i], path)
		}
	}
	require.NoError(t, r.Close())
	require.ErrorIs(t, r.Check(t.Context()), ErrClosed)
}
