package table

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

var errInjected = errors.New("injected fault")

// state is each table's rows.
type state map[string][]row

func (s state) with(name string, rows []row) state {
	next := maps.Clone(s)
	next[name] = byTime(slices.Concat(s[name], rows))
	return next
}

func stateOf(t *testing.T, s *Store) state {
	found := state{}
	for _, table := range s.catalog.tables {
		found[table.Name] = byTime(stored(t, s, table.Name))
	}
	return found
}

func (s state) equal(other state) bool { return maps.EqualFunc(s, other, slices.Equal) }

// history runs commits of every kind, and carries on when one fails.
type history struct {
	store   *Store
	acked   state
	unknown []state // what commits since then that may have happened would leave
}

func (h *history) step(next state, err error) {
	switch {
	case err == nil:
		h.acked, h.unknown = next, nil
	case errors.Is(err, ErrCommitUnknown):
		h.unknown = append(h.unknown, next)
	}
}

// spilling has a few rows that are long enough to spill.
var spilling = []row{{time: day, text: string(make([]byte, 140_000))}, {time: 1, text: "b"}}

func (h *history) run() {
	s := h.store
	h.step(h.acked.with("a", nil), s.Create(schema("a", partition.Day)))
	h.insert("a", someRows[:5])
	if l, err := s.NewTableLoad(schema("b", partition.Day), account(tight)); err == nil {
		h.step(h.acked.with("b", spilling), commitRows(l, spilling))
	}
	s.manifest.rewriteAt = 0
	h.insert("b", someRows[5:7])
	dropped := maps.Clone(h.acked)
	delete(dropped, "a")
	h.step(dropped, s.Drop("a"))
	h.insert("b", someRows[98:])
}

func (h *history) insert(name string, rows []row) {
	if _, exists := h.acked[name]; exists {
		h.step(h.acked.with(name, rows), insert(h.store, name, rows...))
	}
}

// requireRecovers opens what a crash left, and checks its rows and files.
func (h *history) requireRecovers(t *testing.T, fsys *memfs.FS, call int) {
	s, err := Open(memDir, Options{FS: fsys})
	require.NoError(t, err, "call %d", call)
	defer s.Close()
	found := stateOf(t, s)
	require.True(t, found.equal(h.acked) || slices.ContainsFunc(h.unknown, found.equal), "call %d", call)
	require.Len(t, dataNames(t, fsys, memDir), len(dataFiles(s.catalog.tables...)), "call %d", call)
}

// forEachCall runs a history once for each call that it makes, with that call
// failing, and if fatal every later one too.
func forEachCall(t *testing.T, fatal bool, check func(h *history, fsys *memfs.FS, call int)) {
	for call := 0; ; call++ {
		fsys, h, calls := memfs.New(), &history{acked: state{}}, 0
		fsys.SetFault(func(string, string) error {
			if calls++; calls-1 == call || fatal && calls > call {
				return errInjected
			}
			return nil
		})
		var err error
		if h.store, err = Open(memDir, Options{FS: fsys, Scheduler: sched.New(1)}); err == nil {
			h.run()
		} else {
			require.ErrorIs(t, err, errInjected)
		}
		fsys.SetFault(nil)
		check(h, fsys, call)
		if calls <= call { // nothing failed
			require.Greater(t, calls, 60)
			require.Len(t, h.acked["b"], 6)
			return
		}
	}
}

func TestEachCallFailsInTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	forEachCall(t, false, func(h *history, fsys *memfs.FS, call int) {
		h.requireRecovers(t, fsys.Crash(random, 0), call)
		if h.store != nil {
			require.True(t, stateOf(t, h.store).equal(h.acked), "call %d", call)
			require.NoError(t, h.store.Close())
			h.unknown = nil
		}
		require.Zero(t, fsys.Users(), "call %d", call)
		h.requireRecovers(t, fsys, call)
	})
}

func TestFailedRewriteLeavesNoFile(t *testing.T) {
	fsys := memfs.New()
	s := open(t, memDir, Options{FS: fsys})
	s.manifest.rewriteAt = 0
	fsys.SetFault(func(op, _ string) error {
		if op == "write" {
			return errInjected
		}
		return nil
	})
	require.ErrorIs(t, s.Create(schema("a", partition.Day)), errInjected)
	fsys.SetFault(nil)
	names, err := fsys.List(memDir)
	require.NoError(t, err)
	require.ElementsMatch(t, []string{lockName, manifestName, dataName}, names)
}

func TestCrashAtEachCall(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	forEachCall(t, true, func(h *history, fsys *memfs.FS, call int) {
		for _, chance := range []float64{0, 0.3, 0.5, 0.8, 1} {
			h.requireRecovers(t, fsys.Crash(random, chance), call)
		}
		if h.store == nil {
			return
		}
		// The process dies but the machine lives, until just after recovery.
		fsys.SetFault(func(string, string) error { return errInjected })
		_ = h.store.Close()
		fsys.SetFault(nil)
		s := open(t, memDir, Options{FS: fsys})
		recovered := &history{acked: stateOf(t, s)}
		recovered.requireRecovers(t, fsys.Crash(random, 0), call)
		require.NoError(t, s.Close())
		h.requireRecovers(t, fsys, call)
	})
}
