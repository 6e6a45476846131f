package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/table"
)

// idsPerWriter tells whose a row is from its id.
const idsPerWriter = 1 << 32

// writer has a script of transactions on rows of its own, in tables and
// segments that it shares with the others.
type writer struct {
	number int64
	script [][]write
	// states[n] is its share of the database once it is at position n.
	states       []*database
	acknowledged atomic.Int64
}

func newWriter(seed uint64, number int, empty *database, commits int) *writer {
	a := &author{Rand: rand.New(rand.NewPCG(seed, uint64(number))), source: sources[number], serial: int64(number) * idsPerWriter}
	w := &writer{number: int64(number), states: []*database{empty}}
	for n := range commits {
		d := w.states[n].clone()
		writes := a.writes(d, (*author).insert)
		if a.oneIn(4) {
			writes = append(writes, a.writes(d, (*author).load, (*author).deleteOrUpdate, (*author).deleteOrUpdate)...)
		}
		w.script, w.states = append(w.script, append(writes, a.position(d))), append(w.states, d)
	}
	return w
}

func (w *writer) run(store *table.Store) error {
	for _, writes := range w.script {
		err := transact(store, writes...)
		for errors.Is(err, table.ErrConflict) {
			err = transact(store, writes...)
		}
		if err != nil {
			return err
		}
		w.acknowledged.Add(1)
	}
	return nil
}

// check compares the writer's share of a database with its state at the
// position recorded there, which must be at least the given one.
func (w *writer) check(d *database, atLeast int64) error {
	source := sources[w.number]
	position := d.positions[source]
	if position < atLeast {
		return fmt.Errorf("%s is at %d, though %d had returned or been seen", source, position, atLeast)
	}
	share := d.clone()
	share.positions = w.states[position].positions
	for _, r := range share.tables {
		r.remove(func(x row) bool { return x.id()/idsPerWriter != w.number })
	}
	return outcomes{w.states[position]}.check(share)
}

// prefixChecker returns a function that checks that what read returns is a
// prefix of each writer's script, with all that had been acknowledged before.
func prefixChecker(writers []*writer, read func() (*database, error)) func() error {
	floors := make([]int64, len(writers))
	return func() error {
		for i, w := range writers {
			floors[i] = max(floors[i], w.acknowledged.Load())
		}
		d, err := read()
		for i := 0; i < len(writers) && err == nil; i++ {
			err = writers[i].check(d, floors[i])
			floors[i] = d.positions[sources[i]]
		}
		return err
	}
}

func recovered(disk *memfs.FS) (*database, error) {
	store, err := table.Open(storeDir, options(disk))
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return readStore(store)
}

func TestConcurrentUse(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+uint64(size(1, 10)); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runConcurrently(t, seed, size(40, 150)) })
	}
}

func runConcurrently(t *testing.T, seed uint64, commits int) {
	disk, empty := memfs.New(), newDatabase()
	o := options(disk)
	o.Manual, o.Scheduler = false, sched.New(4)
	store, err := table.Open(storeDir, o)
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, transact(store, create(empty, "plain", true, false), create(empty, "upserts", true, true), create(empty, "untimed", false, false)))

	var writers []*writer
	for number := range sources {
		writers = append(writers, newWriter(seed, number, empty, commits))
	}
	luck := rand.New(rand.NewPCG(seed, 4))
	live := func() (*database, error) { return readStore(store) }
	chores := []func() error{
		prefixChecker(writers, live),
		prefixChecker(writers, live),
		prefixChecker(writers, func() (*database, error) { return recovered(disk.Crash(luck, 0)) }),
		func() error { return errors.Join(store.Vacuum(ctx, "upserts"), store.Check(ctx)) },
	}
	var writing, working sync.WaitGroup
	var done atomic.Bool
	var rounds atomic.Int64
	for _, w := range writers {
		writing.Go(func() { assert.NoError(t, w.run(store)) })
	}
	for _, chore := range chores {
		working.Go(func() {
			for last := false; !last; rounds.Add(1) {
				if last = done.Load(); !assert.NoError(t, chore()) {
					return
				}
			}
		})
	}
	writing.Wait()
	done.Store(true)
	working.Wait()
	require.NoError(t, store.Close())
	require.Zero(t, disk.Users())
	t.Logf("%d commits beside %d snapshots, crashes and vacuums", commits*len(writers), rounds.Load())
}
