package tsdb_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/objects/objecttest"
)

// namesUnder returns the files in a folder, with slashes.
func namesUnder(t *testing.T, folder string) (names []string) {
	found, err := objects.Folder(folder).List(t.Context(), "")
	require.NoError(t, err)
	for _, info := range found {
		names = append(names, info.Name)
	}
	return names
}

// requirePublished compares the rows of a folder's files with those of table t.
func requirePublished(t *testing.T, db *tsdb.DB, folder, row string) {
	t.Helper()
	var got []string
	for _, name := range namesUnder(t, folder) {
		if strings.HasSuffix(name, ".parquet") {
			got = append(got, all[string](t, db, "SELECT "+row+" FROM read_parquet($1)", filepath.Join(folder, name))...)
		}
	}
	require.Equal(t, all[string](t, db, "SELECT "+row+" FROM t"), got)
}

const fourDays = `CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v DOUBLE, w INT) TIMESTAMP(ts) PARTITION BY DAY DEDUP UPSERT KEYS (ts, k);
	INSERT INTO t SELECT dateadd('h', (x - 1)::INT, '2024-03-01'::TIMESTAMP), 'k' || x % 3, x + 0.25, x FROM long_sequence(96);`

func TestPublishingWritesWhatChanged(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	store, option := inMemory()
	db := openDir(t, dir, option)
	exec(t, db, fourDays+"ALTER TABLE t SET PUBLISHING '"+objects.LocationOf(folder)+"'")
	for _, step := range []struct {
		change string
		rows   int64
	}{
		{"SELECT 1", 96},
		{"VACUUM TABLE t", 0},
		{"INSERT INTO t VALUES ('2024-03-02T00:30', 'late', 0, 0)", 25},
		{"INSERT INTO t VALUES ('2024-03-02T00:30', 'late', 1, 1)", 25},
		{"UPDATE t SET v = -v WHERE w = 50", 24},
		{"DELETE FROM t WHERE w = 96", 23},
		{"ALTER TABLE t SET COLD STORAGE 'mem://cold' AFTER 1 DAY; VACUUM TABLE t", 0},
		{"ALTER TABLE t ALTER COLUMN k ADD INDEX TEXT; ALTER TABLE t ADD COLUMN n INT", 0},
		{"UPDATE t SET n = 1 WHERE w = 2", 24},
		{"ALTER TABLE t DROP COLUMN n", 24},
		{"ALTER TABLE t RENAME COLUMN w TO u", 96},
		{"ALTER TABLE t ALTER COLUMN v TYPE LONG; ALTER TABLE t ALTER COLUMN v TYPE DOUBLE", 96},
		{"ALTER TABLE t RENAME TO s; ALTER TABLE s RENAME TO t", 0},
		{"ALTER TABLE t DROP PARTITION LIST '2024-03-03'", 0},
		{"ALTER TABLE t SET TTL 2 DAYS", 0},
		{"ALTER TABLE t ADD COLUMN day INT", 48},
		{"TRUNCATE TABLE t", 0},
	} {
		exec(t, db, step.change)
		require.Equal(t, step.rows, exec(t, db, "PUBLISH TABLE t"), step.change)
		requirePublished(t, db, folder, "ts || k || v")
		require.Equal(t, len(namesUnder(t, folder))-2, one[int](t, db, "SELECT files FROM publishing()"))

		require.NoError(t, db.Close())
		db = openDir(t, dir, option)
		require.Zero(t, exec(t, db, "PUBLISH TABLE t"), step.change)
	}
	assert.Equal(t, []string{"_common_metadata", "_tsdb.json"}, namesUnder(t, folder))
	stored, _ := store.Usage()
	assert.Positive(t, stored)
}

func TestPublishedNamesAndTypes(t *testing.T) {
	for unit, name := range map[string]string{
		"NONE": "", "HOUR": "hour=2024-03-04T09/", "DAY": "partition_day=2024-03-04/", "WEEK": "week=2024-W10/", "MONTH": "month=2024-03/", "YEAR": "year=2024/",
	} {
		const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
		folder := t.TempDir()
		db := open(t, `CREATE TABLE t (ts TIMESTAMP_NS, day UUID, ids UUID[]) TIMESTAMP(ts) PARTITION BY `+unit+`;
			INSERT INTO t VALUES ('2024-03-04T09:30:00.000001999Z', '`+id+`', ARRAY['`+id+`'::UUID]);
			ALTER TABLE t SET PUBLISHING '`+objects.LocationOf(folder)+`'; PUBLISH TABLE t`)
		assert.Equal(t, "2024-03-04T09:30:00.000001Z 1709544600000001999 36 "+id,
			one[string](t, db, "SELECT ts || ' ' || ts_nanos || ' ' || length(day) || ' ' || ids[1] FROM read_parquet($1)", filepath.Join(folder, name+"data.parquet")))
	}
}

func TestPublishedNanosecondsGiveWayToAColumnOfTheirName(t *testing.T) {
	folder := t.TempDir()
	db := open(t, `CREATE TABLE t (ts TIMESTAMP_NS); INSERT INTO t VALUES ('1970-01-01T00:00:00.000001999Z');
		ALTER TABLE t SET PUBLISHING '`+objects.LocationOf(folder)+`'; PUBLISH TABLE t;
		ALTER TABLE t ADD COLUMN ts_nanos LONG; PUBLISH TABLE t`)
	assert.Equal(t, "true 1999", one[string](t, db, "SELECT (ts_nanos IS NULL) || ' ' || ts_nanos_ FROM read_parquet($1)", filepath.Join(folder, "data.parquet")))
}

// TestAnInterruptedRoundIsMadeGood stops a round at each of its requests, and then
// takes the table back to what the round before had published.
func TestAnInterruptedRoundIsMadeGood(t *testing.T) {
	store, option := inMemory()
	lost := objecttest.Unanswered
	store.Fail(func(method, _ string) (f objecttest.Fault) {
		if method == "Put" { // of the claim, which then finds itself
			f, lost = lost, objecttest.None
		}
		return f
	})
	db := open(t, fourDays+"ALTER TABLE t SET PUBLISHING 'mem://lake'; PUBLISH TABLE t", option)
	for requests, finished := 0, false; !finished; requests++ {
		exec(t, db, "INSERT INTO t VALUES ('2024-03-02T00:30', 'a', 0, 0), ('2024-03-03T00:30', 'a', 0, 0), ('2024-03-09', 'a', 0, 0)")
		left := requests
		store.Fail(func(string, string) objecttest.Fault {
			if left--; left < 0 {
				return objecttest.Denied
			}
			return objecttest.None
		})
		_, err := db.Exec(t.Context(), "PUBLISH TABLE t")
		finished = err == nil
		assert.Equal(t, finished, one[bool](t, db, "SELECT error IS NULL FROM publishing()"))
		store.Fail(nil)
		exec(t, db, "DELETE FROM t WHERE k = 'a'; PUBLISH TABLE t")

		folder := t.TempDir()
		require.NoError(t, objecttest.Copy(t.Context(), objects.Folder(folder), store))
		requirePublished(t, db, folder, "ts || k || v")
	}
}

func TestPublishingInTheBackground(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	db := openDir(t, dir)
	exec(t, db, fourDays+"ALTER TABLE t SET PUBLISHING '"+objects.LocationOf(folder)+"' EVERY 1 SECOND")
	require.NoError(t, db.Close())
	db = openDir(t, dir)
	require.Eventually(t, func() bool {
		return one[bool](t, db, "SELECT as_of IS NOT NULL OR error IS NOT NULL FROM publishing()")
	}, time.Minute, 20*time.Millisecond)
	exec(t, db, "ALTER TABLE t DROP PUBLISHING")
	requirePublished(t, db, folder, "ts || k || v")
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "PUBLISH TABLE t")), "SET PUBLISHING")
}

func TestAPublishedLocationHasOneOwner(t *testing.T) {
	dir, clone, backup, folder, full := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(full, "data.parquet"), nil, 0o600))
	location := objects.LocationOf(folder)
	set := "ALTER TABLE t SET PUBLISHING '" + location + "'"
	db := openDir(t, dir)
	exec(t, db, fourDays+set+"; PUBLISH TABLE t; CREATE TABLE u (ts TIMESTAMP) TIMESTAMP(ts) PARTITION BY DAY")
	for statement, message := range map[string]string{
		"ALTER TABLE u SET PUBLISHING '" + location + "/u'":               "apart from the others",
		"ALTER TABLE u SET COLD STORAGE '" + location + "/u' AFTER 1 DAY": "holds nothing else",
		"ALTER TABLE u SET PUBLISHING '" + objects.LocationOf(full) + "'": "not empty",
		set + " EVERY 1 MONTH": "EVERY takes", set + " EVERY -1h": "EVERY takes", set + " EVERY 5T": "EVERY takes",
	} {
		assert.ErrorContains(t, errorOf(db.Exec(t.Context(), statement)), message)
	}
	assert.ErrorContains(t, errorOf(open(t, fourDays).Exec(t.Context(), set)), "belongs to another database")
	assert.Zero(t, exec(t, db, set+" EVERY 5 MINUTES; PUBLISH TABLE t"))

	require.NoError(t, db.Backup(t.Context(), backup))
	assert.Zero(t, one[int](t, openDir(t, backup), "SELECT count(*) FROM publishing()"))

	require.NoError(t, db.Close())
	require.NoError(t, os.CopyFS(clone, os.DirFS(dir)))
	db, other := openDir(t, dir), openDir(t, clone)
	assert.ErrorContains(t, errorOf(other.Exec(t.Context(), "PUBLISH TABLE t")), "this is a copy")
	assert.EqualValues(t, 96, exec(t, other, set+"; PUBLISH TABLE t"))
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "PUBLISH TABLE t")), "another copy")
}
