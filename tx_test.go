package tsdb_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func begin(t *testing.T, db *tsdb.DB, script string) *tsdb.Tx {
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	require.NoError(t, errorOf(tx.Exec(t.Context(), script)))
	return tx
}

const firstReading = "INSERT INTO readings VALUES ('2024-03-04', 'a', 1, 1)"

func TestTxReadsItsSnapshotAndItsOwnWrites(t *testing.T) {
	db, ctx := open(t, readings+";"+firstReading), t.Context()
	tx := begin(t, db, "CREATE TABLE notes (note VARCHAR); ALTER TABLE readings ADD COLUMN extra INT; UPDATE readings SET seq = 2")
	require.NoError(t, tsdb.Insert(ctx, tx, "readings", []reading{{TS: noon, Seq: 3}}))
	require.NoError(t, tsdb.Insert(ctx, tx, "notes", []struct{ Note string }{{"kept"}}))
	require.NoError(t, tsdb.Insert(ctx, db, "readings", []reading{{TS: noon.Add(1000), Seq: 4}}))

	assert.Equal(t, []int{2, 3}, all[int](t, tx, "SELECT seq FROM readings"))
	assert.Equal(t, []int{1, 4}, all[int](t, db, "SELECT seq FROM readings"))
	assert.ErrorIs(t, errorOf(db.Exec(ctx, "SELECT * FROM notes")), tsdb.ErrNotFound)

	require.NoError(t, tx.Commit(ctx))
	assert.Equal(t, []int{2, 3, 4}, all[int](t, db, "SELECT seq FROM readings WHERE extra IS NULL"))
	assert.Equal(t, "kept", one[string](t, db, "SELECT note FROM notes"))
	for _, err := range []error{
		tx.Commit(ctx), tx.Rollback(), tx.SetSourcePosition("s", 1), errorOf(tx.Exec(ctx, "SELECT 1")),
		tx.QueryRow(ctx, "SELECT 1").Scan(nil), tsdb.Insert[reading](ctx, tx, "readings", nil), (*tsdb.Tx)(nil).Commit(ctx),
	} {
		assert.ErrorIs(t, err, tsdb.ErrTxDone)
	}
}

func TestFailedCallLeavesTheTxAsItWas(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	tx, many := begin(t, db, firstReading), slices.Repeat([]reading{{TS: noon}}, 300_000)
	many[len(many)-1] = reading{}
	require.ErrorContains(t, tsdb.Insert(ctx, tx, "readings", many), "rows[299999]")
	require.Error(t, errorOf(tx.Exec(ctx, "INSERT INTO readings VALUES ('2024-03-04', 'a', 1, 1), (NULL, 'a', 1, 1)")))
	require.NoError(t, tsdb.Insert(ctx, tx, "readings", many[:len(many)-1]))
	require.NoError(t, tx.Commit(ctx))
	assert.Equal(t, 300_000, countReadings(t, db))
}

func TestTxConflict(t *testing.T) {
	db := open(t, readings+";"+firstReading)
	tx := begin(t, db, firstReading+"; UPDATE readings SET seq = seq + 1")
	exec(t, db, "UPDATE readings SET seq = seq + 10")
	assert.ErrorIs(t, tx.Commit(t.Context()), tsdb.ErrConflict)
	assert.Equal(t, []int{11}, all[int](t, db, "SELECT seq FROM readings"))
}

func TestEveryOtherEndRollsBack(t *testing.T) {
	type ending struct {
		db     *tsdb.DB
		tx     *tsdb.Tx
		cancel func()
	}
	for cause, end := range map[error]func(ending){
		tsdb.ErrTxDone:   func(e ending) { require.NoError(t, e.tx.Rollback()) },
		context.Canceled: func(e ending) { e.cancel() },
		tsdb.ErrClosed:   func(e ending) { require.NoError(t, e.db.Close()) },
	} {
		dir := t.TempDir()
		db := openDir(t, dir)
		exec(t, db, readings)
		ctx, cancel := context.WithCancel(t.Context())
		tx, err := db.Begin(ctx)
		require.NoError(t, err)
		require.NoError(t, errorOf(tx.Exec(t.Context(), firstReading)))
		rows, err := tx.Query(t.Context(), "SELECT x FROM "+endless)
		require.NoError(t, err)

		end(ending{db, tx, cancel})
		err = tx.Commit(t.Context())
		assert.ErrorIs(t, err, tsdb.ErrTxDone)
		assert.ErrorIs(t, err, cause)
		assert.False(t, rows.Next())
		assert.ErrorIs(t, rows.Err(), cause)
		require.NoError(t, db.Close())
		assert.Zero(t, countReadings(t, openDir(t, dir)))
		cancel()
	}
}

func TestPositionMakesARepeatedCommitHarmless(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	db := openDir(t, dir)
	exec(t, db, readings)
	deliver := func(position int64) error {
		tx := begin(t, db, firstReading)
		return errors.Join(tx.SetSourcePosition("queue", position), tx.Commit(ctx))
	}
	require.NoError(t, deliver(0))
	require.NoError(t, deliver(7))
	assert.ErrorIs(t, deliver(7), tsdb.ErrStalePosition)
	require.NoError(t, db.Close())

	db = openDir(t, dir)
	assert.ErrorIs(t, deliver(3), tsdb.ErrStalePosition)
	assert.Equal(t, 2, countReadings(t, db))
	for source, want := range map[string]int64{"queue": 7, "other": 0} {
		position, ok, err := db.SourcePosition(ctx, source)
		require.NoError(t, err)
		assert.Equal(t, want, position)
		assert.Equal(t, want > 0, ok)
	}
}
