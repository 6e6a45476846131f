//go:build unix

package tsdb_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// openRead returns a database whose one data file has been read and verified.
func openRead(t *testing.T, threads int) (db *tsdb.DB, path string, content []byte) {
	dir := t.TempDir()
	db = openDir(t, dir, tsdb.WithThreads(threads))
	exec(t, db, "CREATE TABLE t AS SELECT x * x % 1000003 AS v FROM long_sequence(1000000)")
	paths, err := filepath.Glob(filepath.Join(dir, "data", "*"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	content, err = os.ReadFile(paths[0])
	require.NoError(t, err)
	// A file system's clock may be too coarse to tell the load from the damage.
	require.NoError(t, os.Chtimes(paths[0], time.Time{}, noon))
	one[int](t, db, "SELECT sum(v % 7) FROM t")
	return db, paths[0], content
}

func TestDamageBetweenQueries(t *testing.T) {
	const query = "SELECT sum(v % 7) FROM t"
	db, path, content := openRead(t, 1)
	want := one[int](t, db, query)
	flipped := append([]byte{}, content...)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{flipped, content[:len(content)-100], content[:5000], nil} {
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		_, err := collect[int](t.Context(), db, query)
		assert.ErrorIs(t, err, tsdb.ErrCorrupt)
		assert.ErrorContains(t, err, path)

		require.NoError(t, os.WriteFile(path, content, 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, noon))
		assert.Equal(t, want, one[int](t, db, query))
	}
}

func TestTruncationDuringQuery(t *testing.T) {
	db, path, _ := openRead(t, 1)
	var last error
	for _, last = range tsdb.Select[int](t.Context(), db, "SELECT v FROM t WHERE v % 1000 = 1") {
		require.NoError(t, os.Truncate(path, 0))
	}
	assert.ErrorIs(t, last, tsdb.ErrCorrupt)
	assert.ErrorContains(t, last, path)
}

func TestDamagedPartitionCanBeDropped(t *testing.T) {
	dir := t.TempDir()
	db := openDir(t, dir)
	exec(t, db, `CREATE TABLE t AS (SELECT (x * x)::TIMESTAMP ts FROM long_sequence(100000)) TIMESTAMP(ts) PARTITION BY DAY; VACUUM t`)
	paths, err := filepath.Glob(filepath.Join(dir, "data", "*"))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(paths[0], 0))
	_, err = collect[time.Time](t.Context(), db, "SELECT ts FROM t")
	require.ErrorIs(t, err, tsdb.ErrCorrupt)

	exec(t, db, "ALTER TABLE t DROP PARTITION WHERE ts < '1970-01-02'")
	assert.Zero(t, one[int](t, db, "SELECT count(*) FROM t"))
}

func TestTruncatedFilesAreAnError(t *testing.T) {
	db, path, _ := openRead(t, 4)
	require.NoError(t, os.Truncate(path, 4096))
	assert.ErrorIs(t, errorOf(db.Exec(t.Context(), "SELECT sum(v % 7) FROM t")), tsdb.ErrCorrupt)
}
