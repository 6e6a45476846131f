package table

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

func TestColumnsChangeWithoutAFlush(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", row{id: 1, text: "gone"}))
	old, stale := current(s, "t"), begin(t, s)
	require.NoError(t, stale.Insert(old, batchOf(0, row{})))
	tx := begin(t, s)
	require.NoError(t, tx.AddColumn("t", Column{Name: "note", Type: vec.Varchar}))
	require.NoError(t, tx.Commit(t.Context()))
	tx = begin(t, s)
	require.NoError(t, tx.Insert(old, batchOf(0, row{id: 2})))
	require.NoError(t, tx.Commit(t.Context()))

	require.ErrorContains(t, s.DropColumn("t", "ts"), "designated timestamp")
	require.ErrorIs(t, s.RenameColumn("t", "note", "TEXT"), ErrExists)
	require.NoError(t, s.DropColumn("t", "text"))
	require.ErrorIs(t, stale.Commit(t.Context()), ErrConflict)
	require.NoError(t, s.RenameColumn("t", "note", "text"))
	require.NoError(t, s.Rename("t", "u"))
	require.NoError(t, insert(s, "u", row{id: 3, text: "new"}))
	require.Empty(t, dataNames(t, fsys, memDir))
	for _, s := range []*Store{s, crash(t, fsys)} {
		require.Nil(t, current(s, "t"))
		require.Equal(t, []row{{id: 1, text: "null"}, {id: 2, text: "null"}, {id: 3, text: "new"}}, stored(t, s, "u"))
	}
}

func TestRetype(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", row{id: 1}))
	require.NoError(t, s.Maintain(t.Context()))
	require.NoError(t, insert(s, "t", row{id: 2}))
	refuse := func(_, _ *vec.Vector) error { return errInjected }
	require.ErrorIs(t, s.Retype(t.Context(), "t", "id", vec.Int, refuse, s.memory), errInjected)
	require.Len(t, dataNames(t, fsys, memDir), 1)
	tx := deleting(t, begin(t, s), 2)
	require.NoError(t, s.Retype(t.Context(), "t", "id", vec.Int, func(out, in *vec.Vector) error {
		for _, x := range in.Ints {
			out.AppendInt(10 * x)
		}
		return nil
	}, s.memory))
	require.Equal(t, ids(10, 20), stored(t, crash(t, fsys), "t"))
	require.NoError(t, tx.Commit(t.Context()))
	require.Equal(t, ids(10), stored(t, s, "t"))
	require.Equal(t, vec.Int, current(s, "t").Columns[1].Type)
}

func TestDedupHoldsFromWhenItIsSet(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", ids(1, 1, 2, 2)...))
	require.NoError(t, s.SetDedup(t.Context(), "t", []string{"ts", "id"}))
	require.NoError(t, insert(s, "t", row{id: 2, price: 1}, row{id: 2, price: 2}))
	want := append(ids(1, 1), row{id: 2, price: 2})
	require.Equal(t, want, stored(t, crash(t, fsys), "t"))
	require.NoError(t, s.SetDedup(t.Context(), "t", nil))
	require.NoError(t, insert(s, "t", row{id: 1}))
	require.Equal(t, append(want, row{id: 1}), stored(t, crash(t, fsys), "t"))
}

func TestTruncatedRowsDoNotReplay(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, s.Create(schema("u", partition.Day)))
	require.NoError(t, insert(s, "u", row{id: 1}))
	require.NoError(t, insert(s, "t", someRows...))
	require.NoError(t, s.Truncate(t.Context(), "t"))
	require.NoError(t, insert(s, "t", row{id: 2}))
	recovered := crash(t, fsys)
	require.Equal(t, ids(1), stored(t, recovered, "u"))
	require.Equal(t, ids(2), stored(t, recovered, "t"))
}
