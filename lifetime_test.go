package tsdb_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// startReading returns an endless result, on its first row.
func startReading(ctx context.Context, t *testing.T, db *tsdb.DB) *tsdb.Rows {
	rows, err := db.Query(ctx, "SELECT x FROM "+endless)
	require.NoError(t, err)
	require.True(t, rows.Next())
	return rows
}

func TestCloseEndsEverything(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (v LONG)"), t.Context()
	stmt, err := db.Prepare(ctx, "SELECT 1")
	require.NoError(t, err)
	rows := startReading(ctx, t, db)
	running := make(chan error)
	for _, query := range []string{"SELECT sum(x % 3) FROM ", "INSERT INTO t SELECT x FROM "} {
		go func() { running <- errorOf(db.Exec(ctx, query+endless)) }()
	}
	require.Eventually(t, func() bool { return db.Stats().OpenQueries == 3 }, time.Minute, time.Millisecond)

	require.NoError(t, db.Close())
	assert.False(t, rows.Next())
	for i, err := range []error{
		<-running,
		<-running,
		rows.Err(),
		rows.Scan(new(int)),
		errorOf(stmt.Exec(ctx)),
		errorOf(db.Exec(ctx, "")),
		errorOf(collect[int](ctx, db, "SELECT 1")),
		tsdb.Insert(ctx, db, "t", []struct{ V int }{{1}}),
	} {
		assert.ErrorIs(t, err, tsdb.ErrClosed, i)
	}
	assert.NoError(t, rows.Close())
}

func TestCloseInsideSelect(t *testing.T) {
	db := open(t, "")
	var last error
	for _, last = range tsdb.Select[int](t.Context(), db, "SELECT x FROM "+endless) {
		require.NoError(t, db.Close())
	}
	assert.ErrorIs(t, last, tsdb.ErrClosed)
}

func TestUnopenedValues(t *testing.T) {
	for _, db := range []*tsdb.DB{nil, {}} {
		assert.ErrorIs(t, errorOf(db.Exec(t.Context(), "SELECT 1")), tsdb.ErrClosed)
		assert.ErrorIs(t, tsdb.Insert[struct{}](t.Context(), db, "t", nil), tsdb.ErrClosed)
		assert.NoError(t, db.Close())
	}
	var noContext context.Context
	assert.ErrorContains(t, errorOf(open(t, "").Exec(noContext, "SELECT 1")), "context is nil")
}

func TestCancellation(t *testing.T) {
	db := open(t, "CREATE TABLE t (v LONG)")
	ctx, cancel := context.WithCancel(t.Context())
	rows := startReading(ctx, t, db)
	cancel()
	for rows.Next() {
		continue
	}
	assert.ErrorIs(t, rows.Err(), context.Canceled)
	assert.ErrorIs(t, errorOf(db.Exec(ctx, "INSERT INTO t VALUES (1)")), context.Canceled)

	for _, query := range []string{"SELECT x FROM %s WHERE x % 2 = 2", "INSERT INTO t SELECT x FROM %s"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		assert.ErrorIs(t, errorOf(db.Exec(ctx, strings.Replace(query, "%s", endless, 1))), context.DeadlineExceeded)
		cancel()
	}
	assert.Zero(t, one[int](t, db, "SELECT count(*) FROM t"))
}

func TestClosingRowsInterruptsNext(t *testing.T) {
	rows, err := open(t, "").Query(t.Context(), "SELECT x FROM "+endless+" WHERE x % 2 = 2")
	require.NoError(t, err)
	time.AfterFunc(20*time.Millisecond, func() { rows.Close() })
	assert.False(t, rows.Next())
	assert.NoError(t, rows.Err())
}

func TestUnreadRowsBlockNothing(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT x FROM long_sequence(100000)", tsdb.WithThreads(2))
	var unread []*tsdb.Rows
	for range 8 {
		rows, err := db.Query(t.Context(), "SELECT x FROM t")
		require.NoError(t, err)
		require.True(t, rows.Next())
		unread = append(unread, rows)
	}
	assert.Equal(t, 50000, one[int](t, db, "SELECT sum(x % 2) FROM t"))
	exec(t, db, "DROP TABLE t")

	count := 1
	for unread[0].Next() {
		count++
	}
	require.NoError(t, unread[0].Err())
	assert.Equal(t, 100000, count, "the snapshot outlives its table")
}

func TestForgottenRowsGiveBackTheirMemory(t *testing.T) {
	db := open(t, "", tsdb.WithMemoryLimit(64<<20), tsdb.WithThreads(1))
	sortAndForget := func() error {
		rows, err := db.Query(t.Context(), "SELECT x FROM long_sequence(200000) ORDER BY x % 1000")
		if err != nil {
			return err
		}
		rows.Next()
		return rows.Err()
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		err = sortAndForget()
	}
	require.ErrorIs(t, err, tsdb.ErrMemoryLimit)
	assert.Eventually(t, func() bool {
		runtime.GC()
		return sortAndForget() == nil
	}, time.Minute, 10*time.Millisecond)
}
