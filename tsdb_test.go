package tsdb_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// endless has more rows than any test has time to read.
const endless = "long_sequence(1000000000000000)"

var noon = time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)

func openDir(t testing.TB, dir string, options ...tsdb.Option) *tsdb.DB {
	db, err := tsdb.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// open returns a new database on which script has run.
func open(t testing.TB, script string, options ...tsdb.Option) *tsdb.DB {
	db := openDir(t, t.TempDir(), options...)
	exec(t, db, script)
	return db
}

func exec(t testing.TB, db *tsdb.DB, query string) int64 {
	t.Helper()
	result, err := db.Exec(t.Context(), query)
	require.NoError(t, err)
	return result.RowsAffected
}

func collect[T any](ctx context.Context, db tsdb.Handle, query string, args ...any) (rows []T, err error) {
	for row, err := range tsdb.Select[T](ctx, db, query, args...) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func all[T any](t testing.TB, db tsdb.Handle, query string, args ...any) []T {
	t.Helper()
	rows, err := collect[T](t.Context(), db, query, args...)
	require.NoError(t, err)
	return rows
}

func one[T any](t testing.TB, db tsdb.Handle, query string, args ...any) T {
	t.Helper()
	rows := all[T](t, db, query, args...)
	require.Len(t, rows, 1)
	return rows[0]
}

func errorOf[T any](_ T, err error) error { return err }

func TestReopenReadOnly(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	require.Error(t, errorOf(tsdb.Open(dir, tsdb.ReadOnly())))
	require.NoDirExists(t, dir)

	db := openDir(t, dir)
	assert.EqualValues(t, 3, exec(t, db, "CREATE TABLE t (v LONG); INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3)"))
	require.NoError(t, db.Close())

	db = openDir(t, dir, tsdb.ReadOnly())
	assert.Equal(t, []int{1, 2, 3}, all[int](t, db, "SELECT v FROM t"))
	for _, write := range []string{"INSERT INTO t VALUES (4)", "DROP TABLE t", "CREATE TABLE u (v LONG)"} {
		assert.ErrorIs(t, errorOf(db.Exec(t.Context(), write)), tsdb.ErrReadOnly, write)
	}
	assert.ErrorIs(t, tsdb.Insert(t.Context(), db, "t", []struct{ V int }{{4}}), tsdb.ErrReadOnly)
}

func TestBadOptions(t *testing.T) {
	assert.ErrorContains(t, errorOf(tsdb.Open("")), "empty")
	assert.ErrorContains(t, errorOf(tsdb.Open(t.TempDir(), tsdb.WithThreads(-1))), "threads")
	assert.ErrorContains(t, errorOf(tsdb.Open(t.TempDir(), tsdb.WithMemoryLimit(-1))), "memory limit")
	assert.ErrorContains(t, errorOf(tsdb.Open(t.TempDir(), tsdb.WithChangeLogSize(-1))), "negative")
}

func TestOpenContextWaitsForTheLock(t *testing.T) {
	dir := t.TempDir()
	first := openDir(t, dir)
	require.ErrorIs(t, errorOf(tsdb.Open(dir)), tsdb.ErrLocked)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := tsdb.OpenContext(ctx, dir)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(50*time.Millisecond, func() { first.Close() })
	second, err := tsdb.OpenContext(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestScriptStopsAtItsFirstError(t *testing.T) {
	db := open(t, "CREATE TABLE t (v LONG)")
	result, err := db.Exec(t.Context(), "INSERT INTO t VALUES (1); INSERT INTO u VALUES (2); INSERT INTO t VALUES (3)")
	assert.ErrorIs(t, err, tsdb.ErrNotFound)
	assert.EqualValues(t, 1, result.RowsAffected)
	assert.Equal(t, []int{1}, all[int](t, db, "SELECT v FROM t"))
}

func TestErrors(t *testing.T) {
	db := open(t, "CREATE TABLE t (price DOUBLE)", tsdb.WithMemoryLimit(8<<20))
	ctx := t.Context()

	var placed *tsdb.SQLError
	require.ErrorAs(t, errorOf(db.Query(ctx, "SELECT 1,\n  prise FROM t")), &placed)
	assert.Equal(t, [2]int{2, 3}, [2]int{placed.Line, placed.Column})
	assert.Contains(t, placed.Message, "price")
	require.ErrorAs(t, errorOf(db.Prepare(ctx, "SELECT FROM")), &placed)

	assert.ErrorIs(t, errorOf(db.Exec(ctx, "CREATE TABLE t (v LONG)")), tsdb.ErrExists)
	assert.ErrorIs(t, db.QueryRow(ctx, "SELECT price FROM t").Scan(new(float64)), sql.ErrNoRows)
	assert.ErrorContains(t, errorOf(db.Query(ctx, "-- nothing")), "empty")
	assert.ErrorIs(t, errorOf(db.Exec(ctx, "SELECT string_agg(repeat('x', 100), '') FROM long_sequence(200000)")), tsdb.ErrMemoryLimit)
	assert.Equal(t, 1, one[int](t, db, "SELECT 1"))
}

func TestParameters(t *testing.T) {
	db := open(t, "")
	assert.Equal(t, 1, one[int](t, db, "SELECT $2 - $1", 2, uint8(3)))
	assert.Equal(t, "ab", one[string](t, db, "SELECT ? || ?", "a", []byte("b")))
	assert.Equal(t, 6, one[int](t, db, "SELECT :a * :b", sql.Named("b", 2), sql.Named("a", 3)))

	type level int16
	precise := noon.Add(time.Nanosecond)
	for _, c := range [][2]any{
		{nil, nil},
		{(*int)(nil), nil},
		{sql.NullString{}, nil},
		{sql.NullInt32{Int32: 4, Valid: true}, int64(4)},
		{new(level(7)), int64(7)},
		{true, true},
		{float32(0.5), 0.5},
		{"a\xffb", "a\uFFFDb"},
		{time.Second, int64(1e9)},
		{precise, precise},
		{noon.In(time.FixedZone("", 3600)), noon},
		{time.Time{}, time.Time{}},
	} {
		assert.Equal(t, c[1], one[any](t, db, "SELECT $1", c[0]))
	}

	for want, args := range map[string][]any{
		"out of range": {uint64(1 << 63)},
		"no SQL type":  {struct{}{}},
		"$1":           {},
		"given twice":  {sql.Named("a", 1), sql.Named("a", 2)},
	} {
		assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "SELECT $1", args...)), want)
	}
}

func TestPreparedStatementSeesNewRows(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (v LONG)"), t.Context()
	insert, err := db.Prepare(ctx, "INSERT INTO t VALUES ($1)")
	require.NoError(t, err)
	sum, err := db.Prepare(ctx, "SELECT sum(v) * $1 FROM t")
	require.NoError(t, err)
	for i, want := range []int{0, 1, 6} {
		require.NoError(t, errorOf(insert.Exec(ctx, i)))
		var got int
		require.NoError(t, sum.QueryRow(ctx, i).Scan(&got))
		assert.Equal(t, want, got)
	}
	require.NoError(t, sum.Close())
	assert.ErrorContains(t, errorOf(sum.Query(ctx, 1)), "closed")
}

func TestExplain(t *testing.T) {
	db := open(t, "CREATE TABLE readings (v LONG)")
	for _, explain := range []string{"EXPLAIN", "EXPLAIN ANALYZE"} {
		lines := all[struct{ Plan string }](t, db, explain+" SELECT v FROM readings")
		assert.Regexp(t, "Scan.*readings", lines)
	}
}

func TestConcurrentUse(t *testing.T) {
	db := open(t, "CREATE TABLE t (ts TIMESTAMP, v LONG) TIMESTAMP(ts) PARTITION BY DAY")
	type row struct {
		TS time.Time
		V  int
	}
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range 5 {
				assert.NoError(t, tsdb.Insert(t.Context(), db, "t", []row{{noon, 1}, {noon.AddDate(0, 0, 1), -1}}))
				var sum int
				assert.NoError(t, db.QueryRow(t.Context(), "SELECT sum(v) FROM t").Scan(&sum))
				assert.Zero(t, sum, "half a commit is visible")
			}
		})
	}
	clients.Wait()
	assert.Equal(t, 80, one[int](t, db, "SELECT count(*) FROM t"))
}
