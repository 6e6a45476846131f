package table

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// ids returns rows that differ only in their ids.
func ids(ids ...int64) (rows []row) {
	for _, id := range ids {
		rows = append(rows, row{id: id})
	}
	return rows
}

// where returns the rows of table t with some ids, each to be given a price.
func where(t testing.TB, tx *Tx, price float64, ids ...int64) (_ *Table, rows []Rows) {
	snap, err := tx.Snapshot()
	require.NoError(t, err)
	defer snap.Release()
	assert.NoError(t, visit(snap, "t", func(seg *partition.Segment, at uint32, r row) {
		if slices.Contains(ids, r.id) {
			rows = append(rows, Rows{seg, []uint32{at}, &vec.Batch{Rows: 1, Cols: batchOf(0, row{price: price}).Cols[2:3]}})
		}
	}))
	table, _ := snap.Table("t")
	return table, rows
}

func deleting(t testing.TB, tx *Tx, ids ...int64) *Tx {
	require.NoError(t, tx.Delete(where(t, tx, 0, ids...)))
	return tx
}

func pricing(t testing.TB, tx *Tx, price float64, ids ...int64) *Tx {
	table, rows := where(t, tx, price, ids...)
	require.NoError(t, tx.Update(t.Context(), table, []int{2}, rows))
	return tx
}

func seenBy(t testing.TB, tx *Tx) []row {
	snap, err := tx.Snapshot()
	require.NoError(t, err)
	defer snap.Release()
	rows, err := scan(snap, "t")
	require.NoError(t, err)
	return rows
}

func TestTransactionReadsItsOwnWrites(t *testing.T) {
	for _, limits := range []Limits{{}, direct} {
		s, fsys := manual(t, Options{Limits: limits}, dedup)
		require.NoError(t, insert(s, "t", ids(1, 2, 3)...))
		tx := begin(t, s)
		require.NoError(t, insert(s, "t", row{id: 9}))
		require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, ids(3, 4, 5)...)))
		deleting(t, pricing(t, pricing(t, tx, 7, 1, 2, 4), 8, 2), 1, 3)
		require.ErrorIs(t, tx.AddColumn("t", Column{Name: "ID", Type: vec.Long}), ErrExists)
		require.Equal(t, []row{{id: 2, price: 8}, {id: 4, price: 7}, {id: 5}}, seenBy(t, tx))
		require.Equal(t, ids(1, 2, 3, 9), stored(t, s, "t"))

		require.NoError(t, tx.Commit(t.Context()))
		require.ErrorIs(t, tx.Commit(t.Context()), ErrTxDone)
		want := []row{{id: 2, price: 8}, {id: 9}, {id: 4, price: 7}, {id: 5}}
		require.Equal(t, want, stored(t, s, "t"))
		require.Equal(t, want, stored(t, crash(t, fsys), "t"))
		require.Len(t, dataNames(t, fsys, memDir), s.Stats().Files)
	}
}

func TestRollbackLeavesNothing(t *testing.T) {
	s, fsys := manual(t, Options{Limits: direct})
	tx := begin(t, s)
	require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, ids(1, 2)...)))
	require.NoError(t, tx.Create(schema("u", partition.Day)))
	pricing(t, tx, 5, 1).Rollback()
	require.Nil(t, current(s, "u"))
	require.Empty(t, dataNames(t, fsys, memDir))
}

func TestChangesFollowRowsThroughMerges(t *testing.T) {
	s, _ := manual(t, Options{}, dedup)
	for id := range int64(3) {
		require.NoError(t, insert(s, "t", row{time: -id - 1, id: id}))
	}
	fine := deleting(t, pricing(t, begin(t, s), 5, 0, 1), 2)
	late := []*Tx{deleting(t, begin(t, s), 0), pricing(t, begin(t, s), 6, 1), pricing(t, begin(t, s), 6, 2)}
	require.NoError(t, insert(s, "t", row{time: -9, id: 3}))
	require.NoError(t, s.Vacuum(t.Context(), "t"))
	require.NoError(t, fine.Commit(t.Context()))
	require.NoError(t, s.Vacuum(t.Context(), "t"))
	late = append(late, deleting(t, begin(t, s), 3))
	require.NoError(t, insert(s, "t", row{time: -9, id: 3, price: 1}))
	for _, tx := range late {
		require.ErrorIs(t, tx.Commit(t.Context()), ErrConflict)
	}
	require.Equal(t, []row{{-9, 3, 1, ""}, {-2, 1, 5, ""}, {-1, 0, 5, ""}}, byTime(stored(t, s, "t")))
}

func TestOneRowCostsOneSync(t *testing.T) {
	s, fsys := manual(t, Options{})
	for id := range int64(1000) {
		require.NoError(t, insert(s, "t", row{id: id}))
	}
	calls, log := callsOf(fsys, func() { require.NoError(t, insert(s, "t", row{})) }), logPath(memDir, s.lastLog)
	require.Equal(t, []string{"write " + log, "sync " + log, "write " + log}, calls)
	require.Less(t, s.Stats().Segments, 20)
	require.Less(t, s.Stats().LogBytes, int64(100*1000))
}

// commitTogether has transactions share one group.
func commitTogether(t *testing.T, s *Store, txs ...*Tx) []error {
	errs := make([]error, len(txs))
	var group sync.WaitGroup
	s.committing.Lock()
	for i, tx := range txs {
		group.Go(func() { errs[i] = tx.Commit(t.Context()) })
		for queued := 0; queued <= i; {
			s.queue.mu.Lock()
			queued = len(s.queue.waiting)
			s.queue.mu.Unlock()
		}
	}
	s.committing.Unlock()
	group.Wait()
	return errs
}

func TestBadCommitFailsAlone(t *testing.T) {
	s, fsys := manual(t, Options{})
	inserting := func(position int64, rows ...row) *Tx {
		tx := begin(t, s)
		require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, rows...)))
		tx.SetPosition("source", position)
		return tx
	}
	errs := commitTogether(t, s, inserting(5, row{id: 1}), inserting(5, row{id: 2}), inserting(6, row{id: 3}))
	require.NoError(t, errors.Join(errs[0], errs[2]))
	require.ErrorIs(t, errs[1], ErrStalePosition)
	require.Equal(t, 1, s.Stats().Segments)

	fsys.SetRoom(500)
	errs = commitTogether(t, s, inserting(7, someRows...), inserting(7, row{id: 4}))
	require.ErrorIs(t, errs[0], memfs.ErrFull)
	require.NoError(t, errs[1])
	recovered := crash(t, fsys)
	require.Equal(t, ids(1, 3, 4), stored(t, recovered, "t"))
	position, _ := snapshot(t, recovered).Position("source")
	require.EqualValues(t, 7, position)
}

func TestConcurrentChangesLoseNoUpdate(t *testing.T) {
	const writers, rounds = 4, 40
	fsys, table := memfs.New(), schema("t", partition.Day)
	s := open(t, memDir, Options{FS: fsys, Limits: Limits{TailBytes: 8000, LogBytes: 2000, SegmentRows: 64}})
	dedup(&table)
	require.NoError(t, s.Create(table))
	require.NoError(t, insert(s, "t", row{id: -1}))
	increment := func() error {
		tx := begin(t, s)
		return pricing(t, tx, byTime(seenBy(t, tx))[0].price+1, -1).Commit(t.Context())
	}
	var group sync.WaitGroup
	for w := range int64(writers) {
		group.Go(func() {
			for i := range int64(rounds) {
				assert.NoError(t, insert(s, "t", row{time: 1 + i, id: w}, row{time: 1, id: w}))
				err := increment()
				for errors.Is(err, ErrConflict) {
					err = increment()
				}
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	for _, s := range []*Store{s, crash(t, fsys)} {
		rows := byTime(stored(t, s, "t"))
		require.Len(t, rows, 1+writers*rounds)
		require.EqualValues(t, writers*rounds, rows[0].price)
	}
}

func TestUndoReturnsToASavepoint(t *testing.T) {
	for _, limits := range []Limits{{}, direct} {
		s, fsys := manual(t, Options{Limits: limits}, dedup)
		require.NoError(t, insert(s, "t", ids(1, 2)...))
		tx := begin(t, s)
		require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, ids(3, 4)...)))
		point := pricing(t, tx, 7, 1, 3).Savepoint()
		require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, ids(1, 5)...)))
		require.NoError(t, deleting(t, pricing(t, tx, 8, 2, 3), 4).Drop(t.Context(), "t", false))
		require.NoError(t, tx.Undo(t.Context(), point))

		want := []row{{id: 1, price: 7}, {id: 3, price: 9}, {id: 4}}
		require.Equal(t, want, seenBy(t, deleting(t, pricing(t, tx, 9, 3), 2)))
		require.NoError(t, tx.Commit(t.Context()))
		require.Equal(t, want, stored(t, crash(t, fsys), "t"))
		require.Len(t, dataNames(t, fsys, memDir), s.Stats().Files)
	}
}

func TestTransactionReplacesATable(t *testing.T) {
	for _, limits := range []Limits{{}, direct} {
		s, fsys := manual(t, Options{Limits: limits}, func(s *Schema) { s.TTL = calendar.Stride{N: 1, Unit: calendar.Day} })
		require.NoError(t, insert(s, "t", ids(1)...))
		tx := begin(t, s)
		require.NoError(t, tx.Insert(current(s, "t"), batchOf(0, ids(2)...)))
		require.NoError(t, tx.Drop(t.Context(), "t", false))
		require.NoError(t, tx.Create(schema("t", partition.Day)))
		fresh, _ := tx.Table("t")
		require.NoError(t, tx.Insert(fresh, batchOf(0, ids(3)...)))
		require.Equal(t, ids(1), stored(t, crash(t, fsys), "t"))

		require.NoError(t, tx.Commit(t.Context()))
		require.Equal(t, ids(3), stored(t, s, "t"))
		require.Equal(t, ids(3), stored(t, crash(t, fsys), "t"))
		require.Len(t, dataNames(t, fsys, memDir), s.Stats().Files)
	}
}
