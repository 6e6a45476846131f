package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/wal"
)

var memManifest = filepath.Join(memDir, manifestName)

func readManifest(t *testing.T, fsys vfs.FS) []byte {
	data, err := vfs.ReadFile(fsys, memManifest)
	require.NoError(t, err)
	return data
}

func replaceManifest(t *testing.T, fsys vfs.FS, data []byte) {
	require.NoError(t, fsys.Remove(memManifest))
	f, err := fsys.Create(memManifest)
	require.NoError(t, err)
	_, err = f.WriteAt(data, 0)
	require.NoError(t, errors.Join(err, f.Close()))
}

// closedDatabase returns a file system and the manifest in it.
func closedDatabase(t *testing.T) (*memfs.FS, []byte) {
	fsys := memfs.New()
	require.NoError(t, filled(t, memDir, Options{FS: fsys}).Close())
	return fsys, readManifest(t, fsys)
}

func TestEditFormat(t *testing.T) {
	table, err := newTable(Schema{Name: "t", PartitionBy: partition.Day, DedupKeys: []int{0}, Columns: []Column{{Name: "ts", Type: vec.Timestamp}}})
	require.NoError(t, err)
	segment := &partition.Segment{ID: 7, Rows: 9, MinTime: 1, MaxTime: 2, FirstCommit: 3, LastCommit: 3}
	segment.Columns = []partition.Column{{ID: 1, Extent: partition.Extent{File: 5, Offset: 64, Length: 128}}}
	table.id, table.flushed, table.partitions = 1, 3, partition.List{}.With([]*partition.Segment{segment})
	to := &catalog{counters: counters{3, 2, 7, 5, 4}, tables: []*Table{table}, positions: map[string]int64{"k": 8}, logs: []logFile{{number: 4}}}
	e := newEdit(&catalog{tables: []*Table{{id: 2}}}, to, placesOf(table), fileSizes{5: 128})
	want := "03 02 07 05 04  01 04 00 00" + // counters, and one open log file
		"01 02" + // drop table 2
		"02 01 0174 00 02 00 00 01  01 01 027473 09 00 00  01 00  00" + // table 1, its column, its key and no doubt
		"03 01 03" + // flushed up to commit 3
		"04 01 00 00 00 01  07 02 04 09 03 03 00 00  01 01 05 40 8001 00  00" + // add one segment
		"05 016b 10" + // source k is at 8
		"06 05 8001" // the size of file 5
	require.Equal(t, strings.ReplaceAll(want, " ", ""), hex.EncodeToString(e.bytes))
}

func TestDamagedManifestIsRefusedUntouched(t *testing.T) {
	const headerBytes = 44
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
		if i < headerBytes || i >= wal.Start { // the mark between them has two copies
			refused(flipped, ErrCorrupt)
		}
	}

	newer := bytes.Clone(good)
	newer[8]++
	binary.LittleEndian.PutUint64(newer[headerBytes-8:], xxhash.Sum64(newer[:headerBytes-8]))
	refused(newer, ErrVersion)

	replaceManifest(t, fsys, good)
	w, err := wal.Resume(fsys, memManifest, int64(len(good)))
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.Append([]byte{0, 0, 0, 0, 0, 0, tagDropTable, 7}), w.Close()))
	refused(readManifest(t, fsys), ErrCorrupt)

	require.NoError(t, fsys.Remove(memManifest))
	_, err = Open(memDir, Options{FS: fsys})
	require.ErrorIs(t, err, ErrCorrupt)
	require.Equal(t, files, dataNames(t, fsys, memDir))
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
	require.Equal(t, counters{lastCommit: 202, lastTable: 101, lastSegment: 4, lastFile: 1}, s.catalog.counters)
	require.Equal(t, someRows, stored(t, s, "t"))
}
