package table

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

// numbered returns rows lo to hi-1, a day apart for every four.
func numbered(lo, hi int) (rows []row) {
	for i := int64(lo); i < int64(hi); i++ {
		rows = append(rows, row{i * day / 4, i, float64(i), fmt.Sprint("the text of row ", i)})
	}
	return rows
}

func newReader(t *testing.T, fsys *memfs.FS, dir string) *Store {
	return open(t, dir, Options{FS: fsys, ReadOnly: true})
}

// grow adds rows lo to hi-1 to t, and flushes those before mid.
func grow(t *testing.T, w *Store, lo, mid, hi int) {
	if lo < mid {
		require.NoError(t, insert(w, "t", numbered(lo, mid)...))
		require.NoError(t, w.Maintain(t.Context()))
	}
	if mid < hi {
		require.NoError(t, insert(w, "t", numbered(mid, hi)...))
	}
}

func TestReaderSeesEveryCommit(t *testing.T) {
	w, fsys := manual(t, Options{})
	require.NoError(t, w.Create(schema("u", partition.Day)))
	require.NoError(t, w.SetDedup(t.Context(), "u", []string{"ts"}))
	eager, lazy := newReader(t, fsys, memDir), newReader(t, fsys, memDir)
	rng := rand.New(rand.NewPCG(5, 6))
	for step := range 400 {
		name, from := []string{"t", "u"}[rng.IntN(2)], rng.IntN(12)
		switch rng.IntN(14) {
		case 0:
			require.NoError(t, w.Maintain(t.Context()))
		case 1:
			require.NoError(t, w.Vacuum(t.Context(), name))
		case 2:
			require.NoError(t, w.DropPartitions(t.Context(), name, []int64{day}))
		case 3:
			require.NoError(t, w.Create(schema(fmt.Sprint("other", step), partition.Day)))
		case 4:
			w.committing.Lock()
			w.manifest.rewriteAt = 0
			w.closeLog()
			w.committing.Unlock()
		default:
			rows := numbered(from, from+3)
			rows[1].id = int64(step)
			require.NoError(t, insert(w, name, rows...))
		}
		for _, r := range []*Store{eager, lazy}[:1+step%7/6] {
			for _, name := range []string{"t", "u"} {
				require.ElementsMatch(t, stored(t, w, name), stored(t, r, name), "step %d", step)
			}
			require.Equal(t, w.catalog.lastCommit, r.catalog.lastCommit)
			require.Equal(t, w.Stats().DataBytes, r.Stats().DataBytes)
		}
	}
}

func TestReaderReadsOnlyWhatIsNew(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 4, 8)
	r := newReader(t, fsys, memDir)
	before := segmentsOf(current(r, "t"))
	requireRows(t, numbered(0, 8), stored(t, r, "t"))

	require.NoError(t, w.Create(schema("u", partition.Day)))
	grow(t, w, 8, 8, 12)
	for _, call := range callsOf(fsys, func() { requireRows(t, numbered(0, 12), stored(t, r, "t")) }) {
		require.Regexp(t, `^(open|read|close|lock) .*tsdb\.`, call)
	}
	after := segmentsOf(current(r, "t"))
	require.Same(t, before[0], after[0])
	require.Same(t, before[1], after[1])

	unchanged := r.catalog
	require.Less(t, len(callsOf(fsys, func() { snapshot(t, r).Release() })), 20)
	require.Same(t, unchanged, r.catalog)
}

func TestReaderSeesNothingUnsynced(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 0, 2)
	r := newReader(t, fsys, memDir)
	failOn(fsys, "sync", ".log")
	require.ErrorIs(t, insert(w, "t", numbered(50, 51)...), ErrCommitUnknown)
	fsys.SetFault(nil)
	requireRows(t, numbered(0, 2), stored(t, r, "t"))
	grow(t, w, 2, 2, 3)
	requireRows(t, numbered(0, 3), stored(t, r, "t"))
}

func TestReaderWithoutWriterSeesWhatRecoveryKeeps(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 0, 2)
	fsys = fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0) // which loses the last marks
	r := newReader(t, fsys, memDir)
	requireRows(t, numbered(0, 2), stored(t, r, "t"))

	w = open(t, memDir, Options{FS: fsys, Manual: true})
	requireRows(t, numbered(0, 2), stored(t, r, "t"))
	grow(t, w, 2, 2, 3)
	requireRows(t, numbered(0, 3), stored(t, r, "t"))
}

func TestReaderBesideBusyWriter(t *testing.T) {
	const commits = 150
	dir := t.TempDir()
	w := open(t, dir, Options{Limits: Limits{TailBytes: 16 << 10, LogBytes: 4 << 10, SegmentRows: 32}})
	require.NoError(t, errors.Join(w.Create(schema("t", partition.Month)), w.Create(schema("u", partition.Year))))
	var returned atomic.Int64
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	shared := open(t, dir, Options{ReadOnly: true})
	for _, r := range []*Store{shared, shared, open(t, dir, Options{ReadOnly: true})} {
		readers.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				least := returned.Load()
				snap, err := r.Snapshot()
				if !assert.NoError(t, err) {
					return
				}
				first, firstErr := scan(snap, "t")
				second, secondErr := scan(snap, "u")
				snap.Release()
				assert.NoError(t, errors.Join(firstErr, secondErr))
				assert.GreaterOrEqual(t, int64(len(first)), least)
				assert.Equal(t, numbered(0, len(first)), first)
				assert.Equal(t, first, second)
			}
		})
	}
	for i := range commits {
		tx, err := w.Begin(account(ample))
		require.NoError(t, err)
		for _, name := range []string{"t", "u"} {
			require.NoError(t, tx.Insert(current(w, name), batchOf(0, numbered(i, i+1)...)))
		}
		require.NoError(t, tx.Commit(ctx))
		if returned.Add(1); i%20 == 0 {
			w.committing.Lock()
			w.manifest.rewriteAt = 0
			w.committing.Unlock()
		}
	}
}
