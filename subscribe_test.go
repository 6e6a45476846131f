package tsdb_test

import (
	"context"
	"encoding/json"
	"iter"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

const numbersTable = "CREATE TABLE numbers (n LONG, word VARCHAR); INSERT INTO numbers SELECT x, 'a long word, number ' || x FROM long_sequence(10000)"

// follow returns a function that takes a subscription's next change.
func follow[T any](t *testing.T, db *tsdb.DB, query string, args ...any) func() (tsdb.Change[T], error) {
	next, stop := iter.Pull2(tsdb.Subscribe[T](t.Context(), db, query, args...))
	t.Cleanup(stop)
	return func() (tsdb.Change[T], error) {
		change, err, ok := next()
		require.True(t, ok)
		return change, err
	}
}

func TestSubscribeResumesAfterARestart(t *testing.T) {
	const query = "SELECT n FROM numbers WHERE n > $1"
	dir := t.TempDir()
	db := openDir(t, dir)
	exec(t, db, numbersTable)
	var stored []byte
	for change, err := range tsdb.Subscribe[int](t.Context(), db, query, 100) {
		require.NoError(t, err)
		if change.Row == 5000 {
			stored, err = json.Marshal(change.Position)
			require.NoError(t, err)
			break
		}
	}
	assert.Zero(t, db.Stats().Subscriptions)
	exec(t, db, "UPDATE numbers SET n = 20000 WHERE n = 6000")
	require.NoError(t, db.Close())

	db = openDir(t, dir)
	var at tsdb.Position
	require.NoError(t, json.Unmarshal(stored, &at))
	_, err := follow[int](t, db, query, 101, tsdb.ResumeFrom(at))()
	require.ErrorIs(t, err, tsdb.ErrWrongPosition)

	var want []tsdb.Change[int]
	for n := 5001; n <= 10000; n++ {
		want = append(want, tsdb.Change[int]{Row: n, Last: n == 10000})
	}
	want = append(want, tsdb.Change[int]{Row: 6000, Retracted: true, Live: true}, tsdb.Change[int]{Row: 20000, Live: true, Last: true})
	next := follow[int](t, db, query, tsdb.ResumeFrom(at), 100)
	for _, expected := range want {
		change, err := next()
		require.NoError(t, err)
		expected.Position = change.Position
		require.Equal(t, expected, change)
	}
}

func TestSubscribeWakesForACommit(t *testing.T) {
	db := open(t, numbersTable)
	type number struct {
		N    int
		Word *string
	}
	written := make(chan error, 1)
	writeSoon := sync.OnceFunc(func() { // though progress is reported again if the commit is slow
		time.AfterFunc(time.Millisecond, func() { written <- tsdb.Insert(t.Context(), db, "numbers", []number{{N: -1}}) })
	})
	change, err := follow[number](t, db, "SELECT * FROM numbers", tsdb.SkipHistory(), tsdb.OnProgress(func(tsdb.Position) { writeSoon() }))()
	require.NoError(t, err)
	require.NoError(t, <-written)
	assert.Equal(t, number{N: -1}, change.Row)
	assert.Equal(t, 1, db.Stats().Subscriptions)
}

func TestSubscribeEndsWithItsContextOrItsDatabase(t *testing.T) {
	db := open(t, numbersTable)
	lastError := func(ctx context.Context, args ...any) (last error) {
		for _, last = range tsdb.Subscribe[int](ctx, db, "SELECT n FROM numbers", args...) {
			if last == nil && len(args) == 0 {
				require.NoError(t, db.Close()) // which must not wait for this loop
			}
		}
		return last
	}
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, lastError(ctx, tsdb.OnProgress(func(tsdb.Position) { cancel() })), context.Canceled)
	assert.ErrorIs(t, lastError(t.Context()), tsdb.ErrClosed)
	db = nil
	assert.ErrorIs(t, lastError(t.Context()), tsdb.ErrClosed)
}

func TestSubscribeReportsMistakes(t *testing.T) {
	db := open(t, numbersTable)
	_, err := follow[int](t, db, "SELECT m FROM numbers")()
	assert.ErrorAs(t, err, new(*tsdb.SQLError))
	_, err = follow[int](t, db, "SELECT * FROM numbers")()
	assert.ErrorContains(t, err, "use a struct")
	_, err = follow[int](t, db, "SELECT NULL::LONG FROM numbers")()
	assert.ErrorContains(t, err, "NULL")
	assert.Zero(t, db.Stats().Subscriptions)
}

func TestSubscribeCallsPureFunctions(t *testing.T) {
	db := open(t, numbersTable)
	double := func(n int64) int64 { return 2 * n }
	require.NoError(t, db.RegisterFunc("twice", double))
	_, err := follow[int](t, db, "SELECT twice(n) FROM numbers")()
	assert.ErrorContains(t, err, "Pure")
	require.NoError(t, db.RegisterFunc("twice", double, tsdb.Pure()))
	change, err := follow[int](t, db, "SELECT twice(n) FROM numbers")()
	require.NoError(t, err)
	assert.Equal(t, 2, change.Row)
}
