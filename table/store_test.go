package table

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

var someRows = byTime(randomRows(100, 72, hour))

// filled opens a new database whose table t holds someRows.
func filled(t *testing.T, dir string, o Options) *Store {
	o.Limits, o.Manual = direct, true
	s := open(t, dir, o)
	require.NoError(t, s.Create(schema("t", partition.Day)))
	require.NoError(t, insert(s, "t", someRows...))
	return s
}

func TestReopen(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "db")
	s := filled(t, dir, Options{})
	require.NoError(t, s.Create(schema("Another", partition.None)))
	require.ErrorIs(t, s.Create(schema("T", partition.None)), ErrExists)
	require.ErrorIs(t, s.Drop("missing"), ErrNotFound)
	_, err := Open(dir, Options{})
	require.ErrorIs(t, err, ErrLocked)
	before := current(s, "t").Schema
	require.NoError(t, s.Close())
	require.ErrorIs(t, s.Drop("t"), ErrClosed)
	_, err = s.Snapshot()
	require.ErrorIs(t, err, ErrClosed)

	s = open(t, dir, Options{})
	tables := snapshot(t, s).Tables()
	require.Len(t, tables, 2)
	require.Equal(t, "Another", tables[0].Name)
	require.Equal(t, before, tables[1].Schema)
	require.EqualValues(t, 100, tables[1].Rows())
	require.Equal(t, someRows, stored(t, s, "T"))
}

func TestCreateValidates(t *testing.T) {
	s := open(t, memDir, Options{FS: memfs.New()})
	for message, spoil := range map[string]func(*Schema){
		"needs a name":                func(s *Schema) { s.Name = "" },
		"at least one column":         func(s *Schema) { s.Columns = nil },
		`two columns named "ID"`:      func(s *Schema) { s.Columns[2].Name = "ID" },
		"cannot have type NULL":       func(s *Schema) { s.Columns[2].Type = vec.Null },
		"DAY needs a designated":      func(s *Schema) { s.Time = -1 },
		"TIMESTAMP_NS, not LONG":      func(s *Schema) { s.Time = 1 },
		"is not one of its columns":   func(s *Schema) { s.Time = 4 },
		"must include its designated": func(s *Schema) { s.DedupKeys = []int{1} },
		`list "ts" twice`:             func(s *Schema) { s.DedupKeys = []int{0, 0} },
		"needs PARTITION BY":          func(s *Schema) { s.PartitionBy, s.TTL.N = partition.None, 1 },
		"unknown partition period":    func(s *Schema) { s.PartitionBy = 9 },
	} {
		bad := schema("t", partition.Day)
		spoil(&bad)
		require.ErrorContains(t, s.Create(bad), message)
	}
}

func TestReadOnly(t *testing.T) {
	fsys := memfs.New()
	_, err := Open(memDir, Options{FS: fsys, ReadOnly: true})
	require.ErrorIs(t, err, fs.ErrNotExist)

	filled(t, memDir, Options{FS: fsys})
	fsys.SetFault(func(op, _ string) error {
		if !slices.Contains([]string{"open", "read", "map", "lock", "close"}, op) {
			t.Errorf("a read-only database called %s", op)
		}
		return nil
	})
	reader := open(t, memDir, Options{FS: fsys, ReadOnly: true})
	require.Equal(t, someRows, stored(t, reader, "t"))
	require.ErrorIs(t, reader.Drop("t"), ErrReadOnly)
	require.ErrorIs(t, insert(reader, "t", row{}), ErrReadOnly)
	require.NoError(t, reader.Close())
	fsys.SetFault(nil)
}

func TestSnapshotOutlivesDropAndClose(t *testing.T) {
	fsys := memfs.New()
	s := filled(t, memDir, Options{FS: fsys})
	early, late := snapshot(t, s), snapshot(t, s)
	_, err := scan(early, "t")
	require.NoError(t, err)
	require.NoError(t, s.Drop("t"))
	late.Release()
	require.NoError(t, s.Close())

	rows, err := scan(early, "t")
	require.NoError(t, err)
	require.Equal(t, someRows, rows)
	early.Release()
	require.Empty(t, dataNames(t, fsys, memDir))
	require.Zero(t, fsys.Users())
}

func TestMoreFilesThanMappings(t *testing.T) {
	fsys := memfs.New()
	s := open(t, memDir, Options{FS: fsys, maxMappings: 3, Limits: direct, Manual: true})
	require.NoError(t, s.Create(schema("t", partition.Day)))
	for _, r := range someRows[:10] {
		require.NoError(t, insert(s, "t", r))
	}
	for range 2 {
		require.Equal(t, someRows[:10], stored(t, s, "t"))
		require.Equal(t, 3+3, fsys.Users(), "the locks, the manifest and the mappings")
	}
	snap, table := snapshot(t, s), current(s, "t")
	for _, seg := range slices.Backward(segmentsOf(table)) {
		first, err := snap.Column(seg, table.Columns[3])
		require.NoError(t, err)
		again, err := snap.Column(seg, table.Columns[3])
		require.NoError(t, err)
		require.Same(t, first, again)
	}
	absent, err := snap.Column(segmentsOf(table)[0], Column{ID: 9, Type: vec.Long})
	require.NoError(t, err)
	require.Equal(t, 1, absent.Stats().Nulls)
}

func TestOpenRemovesOnlyItsOwnStrays(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, filled(t, dir, Options{}).Close())
	live := dataNames(t, vfs.OS{}, dir)[0]
	ours := live[:9]
	foreign := []string{"notes.txt", "00000000-00000007.col", live + ".bak", ours + "7.col"}
	for _, name := range append([]string{ours + "00000007.col", ours + "00000008.tmp"}, foreign...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, dataName, name), nil, 0o600))
	}
	s := open(t, dir, Options{Limits: direct})
	require.NoError(t, insert(s, "t", row{}))
	require.ElementsMatch(t, append(foreign, live, ours+"00000009.col"), dataNames(t, vfs.OS{}, dir))
}

func TestDamagedDataFile(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
		"short":   func(path string) error { return os.Truncate(path, 200) },
		"header": func(path string) error {
			data, err := os.ReadFile(path)
			data[30]++
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		},
	} {
		dir := t.TempDir()
		s := filled(t, dir, Options{})
		file := dataNames(t, vfs.OS{}, dir)[0]
		require.NoError(t, damage(filepath.Join(dir, dataName, file)))
		_, err := scan(snapshot(t, s), "t")
		require.ErrorIs(t, err, ErrCorrupt, name)
		require.ErrorContains(t, err, file, name)
	}
}
