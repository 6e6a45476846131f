package engine_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/vec"
)

func TestAppenderCommitsHeldRowsOnceAfterAFault(t *testing.T) {
	errDisk := errors.New("the disk failed")
	for _, failing := range []string{"write", "sync"} {
		fs, ctx := memfs.New(), t.Context()
		e, err := engine.Open("/db", engine.Options{FS: fs})
		require.NoError(t, err)
		integersOf(t, e, "CREATE TABLE t (v LONG)")
		a, err := e.NewAppender(ctx, "t", engine.AppenderOptions{MaxDelay: time.Hour})
		require.NoError(t, err)
		add := func(v int) error { return a.Append(ctx, true, []any{v}) }
		require.NoError(t, errors.Join(add(1), a.Flush(ctx), add(2)))

		fs.SetFault(func(op, _ string) error { return map[string]error{failing: errDisk}[op] })
		require.ErrorIs(t, a.Flush(ctx), errDisk)
		require.ErrorIs(t, add(-1), errDisk)
		assert.Equal(t, []int64{1}, integersOf(t, e, "SELECT v FROM t"))

		fs.SetFault(func(string, string) error { return nil })
		require.Eventually(t, func() bool { return add(3) == nil }, time.Minute, time.Millisecond)
		require.NoError(t, a.Flush(ctx))
		recovered, err := engine.Open("/db", engine.Options{FS: fs.Kill(true)})
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 2, 3}, integersOf(t, recovered, "SELECT v FROM t"))
		require.NoError(t, errors.Join(recovered.Close(), e.Close()))
	}
}

func TestAppenderCloseOutlivesAFailureOfBackgroundWork(t *testing.T) {
	fs, ctx := memfs.New(), t.Context()
	e, err := engine.Open("/db", engine.Options{FS: fs})
	require.NoError(t, err)
	defer e.Close()
	integersOf(t, e, "CREATE TABLE t (v LONG); INSERT INTO t VALUES (1), (2); VACUUM TABLE t")
	a, err := e.NewAppender(ctx, "t", engine.AppenderOptions{MaxDelay: time.Hour})
	require.NoError(t, err)
	require.NoError(t, a.Append(ctx, true, []any{3}))

	// The log and the manifest still work, but the compaction after a delete fails.
	fs.SetFault(func(op, path string) error {
		if op == "write" && strings.Contains(path, "data") {
			return errors.New("the disk failed")
		}
		return nil
	})
	integersOf(t, e, "DELETE FROM t WHERE v = 1")
	require.Eventually(t, func() bool { return e.Stats().BackgroundError != nil }, time.Minute, time.Millisecond)
	require.NoError(t, a.Close())
	assert.Equal(t, []int64{2, 3}, integersOf(t, e, "SELECT v FROM t"))
}

func TestChangingColumnsKeepsAcceptedRows(t *testing.T) {
	for _, change := range []string{"DROP COLUMN w", "ALTER COLUMN w TYPE DOUBLE"} {
		e, err := engine.Open("/db", engine.Options{FS: memfs.New()})
		require.NoError(t, err)
		integersOf(t, e, "CREATE TABLE t (v LONG, w LONG)")
		a, err := e.NewAppender(t.Context(), "t", engine.AppenderOptions{MaxDelay: time.Hour})
		require.NoError(t, err)
		require.NoError(t, a.Append(t.Context(), true, []any{0, 0}))
		accepted := make(chan int64)
		go func() {
			rows := int64(1)
			for a.Append(t.Context(), true, []any{rows, rows}) == nil {
				rows++
			}
			accepted <- rows
		}()
		integersOf(t, e, "ALTER TABLE t "+change)
		rows := <-accepted
		require.NoError(t, a.Close())
		assert.Equal(t, []int64{rows}, integersOf(t, e, "SELECT count(*) FROM t"))
		require.NoError(t, e.Close())
	}
}

// integersOf runs SQL, and returns the first column of its rows.
func integersOf(t *testing.T, e *engine.Engine, sql string) (values []int64) {
	script, err := e.Parse(t.Context(), sql)
	require.NoError(t, err)
	cursor, err := e.Query(t.Context(), script, engine.Request{})
	require.NoError(t, err)
	require.NoError(t, cursor.Each(func(b *vec.Batch) error {
		values = append(values, b.Cols[0].Ints...)
		return nil
	}))
	return values
}
