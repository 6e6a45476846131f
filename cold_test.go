package tsdb_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/objects/objecttest"
	"github.com/tsdb/tsdb/internal/vfs"
)

// fillHistory makes a table of so many days, the last of which is today.
func fillHistory(t *testing.T, db *tsdb.DB, days, perDay int) {
	exec(t, db, fmt.Sprintf(`
		CREATE TABLE logs (ts TIMESTAMP, host SYMBOL, v DOUBLE, id VARCHAR, msg VARCHAR INDEX TEXT) TIMESTAMP(ts) PARTITION BY DAY DEDUP UPSERT KEYS (ts, host);
		INSERT INTO logs SELECT dateadd('d', %d, date_trunc('day', now())) + (x - 1) * %d, 'h' || x * x %% 401, sin(x), md5((x / 3)::VARCHAR),
			'request ' || x * 7919 %% 1000003 || CASE WHEN x %% 50021 = 7 THEN ' deadlock' ELSE ' took ' || x %% 977 || ' ms' END
		FROM long_sequence(%d)`, 1-days, 86_400_000_000/perDay, days*perDay))
}

func bytesUnder(t *testing.T, dir string) (size int64) {
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, _ := entry.Info(); info != nil && !entry.IsDir() {
			size += vfs.DiskBytes(info)
		}
		return err
	}))
	return size
}

const digest = `SELECT count(*) || ' ' || sum((v * 1e6)::LONG) || ' ' || count(DISTINCT id) || ' ' || max(msg) || ' ' ||
	count(*) FILTER (search(msg, 'deadlock OR 976')) FROM logs`

// TestColdStorage does the same to a table with a cold folder and to one without.
func TestColdStorage(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	location := objects.LocationOf(folder)
	db, local := openDir(t, dir, tsdb.WithColdCache(1)), openDir(t, t.TempDir())
	fillHistory(t, db, 6, 4000)
	fillHistory(t, local, 6, 4000)
	exec(t, db, "VACUUM TABLE logs")
	before := bytesUnder(t, filepath.Join(dir, "data"))
	exec(t, db, "ALTER TABLE logs SET COLD STORAGE '"+location+"' AFTER 1 DAY; VACUUM TABLE logs")
	assert.Equal(t, 4, one[int](t, db, "SELECT cold_partitions FROM cold_storage()"))
	assert.Less(t, bytesUnder(t, filepath.Join(dir, "data")), before/2)

	for _, change := range []string{
		"SELECT 1",
		"INSERT INTO logs SELECT ts, host, 2, id, 'again' FROM logs WHERE v > 0.999",
		"INSERT INTO logs SELECT ts + 1, host, 0, id, 'late deadlock' FROM logs WHERE v < -0.999",
		"DELETE FROM logs WHERE search(msg, '976') OR host = 'h4'",
		"UPDATE logs SET v = v + 1 WHERE host = 'h9'",
		"ALTER TABLE logs ADD COLUMN n INT; UPDATE logs SET n = 1 WHERE v > 1; ALTER TABLE logs DROP COLUMN n",
		"ALTER TABLE logs SET TTL 4 DAYS",
	} {
		exec(t, local, change)
		exec(t, db, change)
		require.Equal(t, one[string](t, local, digest), one[string](t, db, digest), change)
		exec(t, db, "VACUUM TABLE logs")
		require.NoError(t, db.Close())
		db = openDir(t, dir, tsdb.WithColdCache(1))
		require.Equal(t, one[string](t, local, digest), one[string](t, db, digest), change)

		reader := openDir(t, location, tsdb.ReadOnly())
		within := " WHERE ts < '" + one[string](t, reader, "SELECT reach::VARCHAR FROM cold_storage()") + "'"
		require.Equal(t, one[string](t, local, digest+within), one[string](t, reader, digest+within), change)
		require.ErrorIs(t, errorOf(collect[string](t.Context(), reader, digest)), tsdb.ErrPartial)
	}
	require.NoError(t, openDir(t, location, tsdb.ReadOnly()).Check(t.Context()))
	require.NoError(t, db.Check(t.Context()))
	want := one[string](t, local, digest)

	backup := t.TempDir()
	require.NoError(t, db.Backup(t.Context(), backup))
	require.NoError(t, db.Backup(t.Context(), backup))
	exec(t, db, "ALTER TABLE logs DROP COLD STORAGE")
	require.NoError(t, db.Close())
	require.NoError(t, os.RemoveAll(folder))
	for _, dir := range []string{dir, backup} {
		db := openDir(t, dir)
		assert.Equal(t, want, one[string](t, db, digest))
		assert.Zero(t, one[int](t, db, "SELECT count(*) FROM cold_storage()"))
		assert.NoError(t, db.Check(t.Context()))
	}
}

func TestALocationHasOneOwner(t *testing.T) {
	dir, clone, location := t.TempDir(), t.TempDir(), objects.LocationOf(t.TempDir())
	set := "ALTER TABLE logs SET COLD STORAGE '" + location + "' AFTER 1 DAY"
	late := "INSERT INTO logs (ts, host) SELECT min(ts), 'late' FROM logs; VACUUM TABLE logs"
	db, other := openDir(t, dir), openDir(t, t.TempDir())
	fillHistory(t, db, 4, 10)
	fillHistory(t, other, 4, 10)
	exec(t, db, set+"; VACUUM TABLE logs")
	assert.ErrorContains(t, errorOf(other.Exec(t.Context(), set)), "belongs to another database")

	require.NoError(t, db.Close())
	require.NoError(t, os.CopyFS(clone, os.DirFS(dir)))
	db, other = openDir(t, dir), openDir(t, clone)
	assert.ErrorContains(t, errorOf(other.Exec(t.Context(), late)), "this is a copy")
	exec(t, db, late)
	assert.ErrorContains(t, errorOf(other.Exec(t.Context(), set)), "another copy")
	assert.Equal(t, one[string](t, db, digest), one[string](t, other, digest))
}

func TestColdStorageRefusals(t *testing.T) {
	dir := t.TempDir()
	db := openDir(t, dir)
	exec(t, db, "CREATE TABLE t (ts TIMESTAMP) TIMESTAMP(ts) PARTITION BY DAY; CREATE TABLE flat (x INT)")
	for location, message := range map[string]string{
		"s3://key:hunter2@bucket/a": "no credentials", "s3://key:hun/ter2@bucket/a": "no credentials", "s3://bucket/a?key=hunter2": "no credentials",
		"s3://bucket/a": "connect/s3", "s3:///a": "names no bucket", "/mnt/cold": "looks like", "file://cold": "absolute path",
		objects.LocationOf(filepath.Join(dir, "data")): "database's own files",
	} {
		_, err := db.Exec(t.Context(), "ALTER TABLE t SET COLD STORAGE '"+location+"' AFTER 1 DAY")
		if assert.ErrorContains(t, err, message) {
			assert.NotContains(t, err.Error(), "ter2")
		}
	}
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "ALTER TABLE flat SET COLD STORAGE 'file:///a' AFTER 1 DAY")), "PARTITION BY")
	assert.ErrorContains(t, errorOf(tsdb.Open(objects.LocationOf(t.TempDir()))), "read-only")
	assert.ErrorIs(t, errorOf(tsdb.Open(objects.LocationOf(t.TempDir()), tsdb.ReadOnly())), fs.ErrNotExist)
}

// inMemory returns a store, and the option that makes it mem://.
func inMemory() (*objecttest.Store, tsdb.Option) {
	store := new(objecttest.Store)
	return store, tsdb.WithObjectStore("mem", store.Open)
}

const setCold = "ALTER TABLE logs SET COLD STORAGE 'mem://bucket' AFTER 1 DAY; VACUUM TABLE logs"

func TestColdReads(t *testing.T) {
	dir := t.TempDir()
	store, option := inMemory()
	db := openDir(t, dir, option)
	fillHistory(t, db, 32, 17_000)
	day := one[time.Time](t, db, "SELECT dateadd('h', 100, min(ts)) FROM logs")
	lookUps := []string{
		"SELECT ts || host || msg FROM logs WHERE search(msg, 'deadlock')",
		"SELECT id FROM logs WHERE search(msg, '\"request 7919\"')",
		"SELECT avg(v)::VARCHAR FROM logs WHERE host = 'h9' AND ts >= '" + day.Format(time.RFC3339) + "' AND ts < '" + day.AddDate(0, 0, 1).Format(time.RFC3339) + "' SAMPLE BY 1h",
	}
	scans := []string{
		digest,
		"SELECT host || max(msg) || min(id) FROM logs GROUP BY host ORDER BY host",
		"SELECT host || msg FROM logs LATEST ON ts PARTITION BY host ORDER BY host",
		"SELECT id || count(*) FROM logs WHERE msg LIKE '%took 97%' GROUP BY id ORDER BY count(*) DESC, id LIMIT 9",
		"SELECT min(v) || ' ' || sum(v)::INT FROM logs",
	}
	want := map[string][]string{}
	for _, query := range slices.Concat(lookUps, scans) {
		want[query] = all[string](t, db, query)
		require.NotEmpty(t, want[query])
	}
	exec(t, db, setCold)
	require.NoError(t, db.Close())
	stored, _ := store.Usage()

	t.Run("a look-up takes few round trips, and is then cached for good", func(t *testing.T) {
		defer store.Fail(nil)
		for _, query := range lookUps {
			options := []tsdb.Option{option, tsdb.ReadOnly(), tsdb.WithColdCacheDir(t.TempDir())}
			db := openDir(t, dir, options...)
			_, before := store.Usage()
			assert.LessOrEqual(t, store.RoundTrips(func() { assert.Equal(t, want[query], all[string](t, db, query)) }), 4, query)
			_, read := store.Usage()
			assert.Less(t, read-before, stored/10, query)
			require.NoError(t, db.Close())

			store.Fail(func(string, string) objecttest.Fault { return objecttest.Denied })
			assert.Equal(t, want[query], all[string](t, openDir(t, dir, options...), query))
			store.Fail(nil)
		}
	})
	t.Run("cached rows need no store, though the gaps between them are not cached", func(t *testing.T) {
		options := []tsdb.Option{option, tsdb.ReadOnly(), tsdb.WithColdCacheDir(t.TempDir())}
		at := func(hours int) string {
			return "'" + day.Truncate(24*time.Hour).Add(time.Duration(hours)*time.Hour).Format(time.RFC3339) + "'"
		}
		early, late := "ts < "+at(1), "ts >= "+at(14)
		query := func(when string) string {
			return "SELECT v FROM logs WHERE ts >= " + at(0) + " AND ts < " + at(15) + " AND (" + when + ")"
		}
		db := openDir(t, dir, options...)
		rows := slices.Concat(all[float64](t, db, query(early)), all[float64](t, db, query(late)))
		require.NoError(t, db.Close())

		store.Fail(func(string, string) objecttest.Fault { return objecttest.Denied })
		defer store.Fail(nil)
		assert.Equal(t, rows, all[float64](t, openDir(t, dir, options...), query(early+" OR "+late)))
	})
	t.Run("a damaged cache is fetched again", func(t *testing.T) {
		cache := t.TempDir()
		for range 2 {
			db := openDir(t, dir, option, tsdb.ReadOnly(), tsdb.WithColdCacheDir(cache))
			assert.Equal(t, want[lookUps[0]], all[string](t, db, lookUps[0]))
			require.NoError(t, db.Close())
			files, _ := filepath.Glob(filepath.Join(cache, "*", "*.col"))
			require.NotEmpty(t, files)
			for _, file := range files {
				require.NoError(t, os.WriteFile(file, bytes.Repeat([]byte{7}, 50_000), 0o600))
			}
		}
	})
	t.Run("a scan stays within the cache's bound", func(t *testing.T) {
		cache, bound := t.TempDir(), stored/3
		var most int64
		store.Fail(func(string, string) objecttest.Fault {
			most = max(most, bytesUnder(t, cache))
			return objecttest.None
		})
		db := openDir(t, dir, option, tsdb.ReadOnly(), tsdb.WithThreads(2), tsdb.WithColdCacheDir(cache), tsdb.WithColdCache(bound))
		assert.Equal(t, want[digest], all[string](t, db, digest))
		store.Fail(nil)
		assert.Less(t, most, bound+bound/8)
		assert.Greater(t, most, bound/2)
	})
	t.Run("the answers need no cache", func(t *testing.T) {
		db := openDir(t, dir, option, tsdb.ReadOnly(), tsdb.WithThreads(4), tsdb.WithColdCache(1))
		for query, rows := range want {
			assert.Equal(t, rows, all[string](t, db, query), query)
		}
	})
}

func TestLocalPartitionsOutlastTheStore(t *testing.T) {
	store, option := inMemory()
	db := openDir(t, t.TempDir(), option, tsdb.WithColdCache(1))
	fillHistory(t, db, 4, 3000)
	exec(t, db, setCold)
	want, first := one[string](t, db, digest), one[time.Time](t, db, "SELECT min(ts) FROM logs")

	hung := make(chan struct{}, 1000)
	store.Fail(func(string, string) objecttest.Fault { hung <- struct{}{}; return objecttest.Hung })
	ctx, cancel := context.WithCancel(t.Context())
	waiting := make(chan error)
	go func() { waiting <- errorOf(db.Exec(ctx, "INSERT INTO logs (ts, host) VALUES ($1, 'h1')", first)) }()
	<-hung
	go func() { waiting <- errorOf(collect[string](ctx, db, digest)) }()
	<-hung

	assert.Equal(t, 12_000, one[int](t, db, "SELECT count(*) FROM logs"))
	assert.NotEmpty(t, one[string](t, db, digest+" WHERE ts >= date_trunc('day', now())"))
	assert.Len(t, all[string](t, db, "SELECT msg FROM logs ORDER BY ts DESC LIMIT 5"), 5)
	exec(t, db, "INSERT INTO logs (ts, host) VALUES (now(), 'new'); DELETE FROM logs WHERE host = 'new' AND ts >= dateadd('h', -1, now())")
	cancel()
	for range 2 {
		assert.ErrorIs(t, <-waiting, context.Canceled, "had the rest waited for these, they would have timed out")
	}

	store.Fail(func(string, string) objecttest.Fault { return objecttest.Denied })
	assert.ErrorIs(t, errorOf(collect[string](t.Context(), db, digest)), tsdb.ErrUnavailable)
	assert.ErrorIs(t, errorOf(db.Exec(t.Context(), "VACUUM TABLE logs")), tsdb.ErrUnavailable)
	assert.Contains(t, one[string](t, db, "SELECT error FROM cold_storage()"), "permission denied")
	store.Fail(nil)
	assert.Equal(t, want, one[string](t, db, digest))
}

func TestAQueryEndsWithoutWhatItFetchedAhead(t *testing.T) {
	store, option := inMemory()
	db := openDir(t, t.TempDir(), option, tsdb.WithThreads(1))
	fillHistory(t, db, 6, 3000)
	exec(t, db, setCold)
	found, err := store.List(t.Context(), "segment")
	require.NoError(t, err)
	oldest := slices.MinFunc(found, func(a, b objects.Info) int { return strings.Compare(a.Name, b.Name) }).Name
	var hung atomic.Int64
	store.Fail(func(_, name string) objecttest.Fault {
		if name == oldest {
			return objecttest.None
		}
		hung.Add(1)
		return objecttest.Hung
	})
	ctx, cancel := context.WithTimeout(t.Context(), objects.DefaultTimeout)
	defer cancel()
	var rows []string
	// Answers are held back, or the query could end before it has asked for anything ahead.
	store.RoundTrips(func() { rows, err = collect[string](ctx, db, "SELECT msg FROM logs WHERE v > 0 LIMIT 3") })
	require.NoError(t, cmp.Or(err, ctx.Err()))
	assert.Len(t, rows, 3)
	assert.Positive(t, hung.Load())
}

// TestLongHistoryDocs runs the examples that name S3.
func TestLongHistoryDocs(t *testing.T) {
	for _, page := range []string{"docs/cold.md", "docs/publishing.md"} {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		db := openDir(t, t.TempDir(), tsdb.WithObjectStore("s3", new(objecttest.Store).Open))
		fillHistory(t, db, 40, 2)
		examples := regexp.MustCompile("(?s)```sql remote\n(.*?)```").FindAllSubmatch(text, -1)
		require.NotEmpty(t, examples)
		for _, example := range examples {
			exec(t, db, string(example[1]))
		}
	}
}

func TestOrphansOutlastTheGracePeriod(t *testing.T) {
	dir := t.TempDir()
	store, option := inMemory()
	objectCount := func() int {
		found, err := store.List(t.Context(), "")
		require.NoError(t, err)
		return len(found)
	}
	synctest.Test(t, func(t *testing.T) {
		db := openDir(t, dir, option, tsdb.WithColdGrace(2*time.Hour))
		fillHistory(t, db, 5, 10)
		exec(t, db, "ALTER TABLE logs SET COLD STORAGE 'mem://bucket' AFTER 1 DAY")
		time.Sleep(2 * time.Minute)
		require.Equal(t, 3+1, objectCount())

		exec(t, db, "DROP TABLE logs")
		time.Sleep(90 * time.Minute)
		require.NoError(t, db.Close())
		require.Equal(t, 3+1, objectCount())
		openDir(t, dir, option, tsdb.WithColdGrace(2*time.Hour))
		time.Sleep(90 * time.Minute)
		require.Zero(t, objectCount())
	})
}
