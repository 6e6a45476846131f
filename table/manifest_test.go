package table

import (
	"bytes"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

var memManifest = filepath.Join(memDir, manifestName)

func readManifest(t *testing.T, fsys vfs.FS) []byte {
	data, err := vfs.ReadFile(fsys, memManifest)
	require.NoError(t, err)
	return data
}

func replaceManifest(t *testing.T, fsys vfs.FS, data []byte) {
	require.NoError(t, (&manifest{fs: fsys}).writeNew(memManifest, data))
}

// closedDatabase returns a file system and the manifest in it.
func closedDatabase(t *testing.T) (*memfs.FS, []byte) {
	fsys := memfs.New()
	require.NoError(t, filled(t, memDir, Options{FS: fsys}).Close())
	return fsys, readManifest(t, fsys)
}

func TestManifestFormat(t *testing.T) {
	table, err := newTable(Schema{Name: "t", PartitionBy: partition.Day, Columns: []Column{{Name: "ts", Type: vec.Timestamp}}})
	require.NoError(t, err)
	table.id = 1
	segment := &partition.Segment{Rows: 9, MinTime: 1, MaxTime: 2, FirstCommit: 3, LastCommit: 3}
	segment.Columns = []partition.Column{{ID: 1, Extent: partition.Extent{File: 5, Offset: 64, Length: 128}}}
	data := encodeManifest(partition.Identity{0xaa}, &edit{
		counters: counters{lastCommit: 3, lastTable: 2, lastFile: 5},
		changes:  []change{createTable{table}, addSegments{1, []*partition.Segment{segment}}, dropTable{2}},
	})
	want := "747364626d616e69 01000000 aa000000000000000000000000000000 .{16}" + // header
		"6600000000000000 .{16}" + // mark
		"2200000000000000 03 02 05" + // length, counters
		"01 01 0174 00 02 01 01  01 027473 09 00" + // create table 1 with one column
		"03 01 01  00 02 04 09 03 03 01  01 05 40 8001" + // add one segment to it
		"02 02 .{16}" // drop table 2
	require.Regexp(t, "^"+strings.ReplaceAll(want, " ", "")+"$", hex.EncodeToString(data))
}

func TestDamagedManifestIsRefusedUntouched(t *testing.T) {
	fsys, good := closedDatabase(t)
	files := dataNames(t, fsys, memDir)
	refused := func(data []byte, want error) {
		replaceManifest(t, fsys, data)
		_, err := Open(memDir, Options{FS: fsys})
		require.ErrorIs(t, err, want)
		require.ErrorContains(t, err, manifestName)
		require.True(t, bytes.Equal(data, readManifest(t, fsys)))
		require.Equal(t, files, dataNames(t, fsys, memDir))
	}
	for i := range good {
		refused(good[:i], ErrCorrupt)
		flipped := bytes.Clone(good)
		flipped[i] ^= 0x10
		if i < markOffset || i >= framesStart {
			refused(flipped, ErrCorrupt)
			continue
		}
		replaceManifest(t, fsys, flipped) // the frames are whole without the mark
		s := open(t, memDir, Options{FS: fsys})
		require.Equal(t, someRows, stored(t, s, "t"))
		require.NoError(t, s.Close())
	}

	newer := bytes.Clone(good)
	newer[8]++
	appendSum(newer[:markOffset-sumBytes], 0)
	refused(newer, ErrVersion)
	refused(appendFrame(bytes.Clone(good), &edit{changes: []change{dropTable{7}}}), ErrCorrupt)

	require.NoError(t, fsys.Remove(memManifest))
	_, err := Open(memDir, Options{FS: fsys})
	require.ErrorIs(t, err, ErrCorrupt)
	require.Equal(t, files, dataNames(t, fsys, memDir))
}

func TestTornEditIsDropped(t *testing.T) {
	fsys, good := closedDatabase(t)
	longer := appendFrame(bytes.Clone(good), &edit{changes: []change{dropTable{1}}})
	for end := len(good); end < len(longer); end++ {
		replaceManifest(t, fsys, longer[:end])
		s := open(t, memDir, Options{FS: fsys})
		require.Equal(t, someRows, stored(t, s, "t"))
		require.NoError(t, s.Close())
	}
}

func TestRewriteBoundsTheManifestAndKeepsCounters(t *testing.T) {
	fsys := memfs.New()
	s := filled(t, memDir, Options{FS: fsys})
	long := strings.Repeat("n", 10_000)
	for range 100 {
		require.NoError(t, s.Create(schema(long, partition.Day)))
		require.NoError(t, s.Drop(long))
	}
	require.NoError(t, s.Close())
	require.Less(t, len(readManifest(t, fsys)), 2*minRewriteBytes)
	s = open(t, memDir, Options{FS: fsys})
	require.Equal(t, counters{lastCommit: 202, lastTable: 101, lastFile: 1}, s.catalog.counters)
	require.Equal(t, someRows, stored(t, s, "t"))
}
