package sorting

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

const (
	// runRows is how many rows a worker sorts at once: about what its share of
	// the L3 cache holds.
	runRows = 4 * flow.MorselRows
	// runBytes bounds a run of wide rows, and a morsel of them, to the same end.
	runBytes = 16 << 20

	// samplesPerMorsel is how many rows of each morsel are looked at to cut the
	// output. A morsel is off its size by at most one step for each run.
	samplesPerMorsel = 256
)

// Sort consumes input and returns its rows in order. Each worker sorts runs of
// rows. The runs are then cut at the same keys, so that each morsel of the
// output is a short range of every run, and is put in order by itself. Runs that
// do not fit in memory are on disk, and are read in the same way.
func Sort(op *flow.Op, input *flow.Source, by []plan.SortKey) (*flow.Source, error) {
	input, err := eval.Unify(op, input, input.Columns...)
	if err != nil {
		return nil, err
	}
	s := &sorting{op: op, input: input, by: by, stash: op.NewStash()}
	if err := s.makeRuns(); err != nil {
		return nil, err
	}
	s.chooseCuts()
	out := flow.Generate(input.Columns, len(s.cuts), func(*flow.Worker) func(int) (flow.Stream, error) {
		var window flow.Window
		sorter, rows := newSorter(op), s.newPile()
		return func(morsel int) (flow.Stream, error) {
			rows.Reset()
			for _, run := range s.runs {
				rows.Append(run.Batch, s.find(run, morsel), s.find(run, morsel+1))
			}
			sorted, err := sorter.order(rows)
			return window.Stream(rows.withoutPositions(), sorted), cmp.Or(err, rows.count())
		}
	})
	out.Describe, out.RowsBefore = input.Describe, s.rowsBefore
	return out, nil
}

func (s *sorting) rowsBefore(morsel int) (rows int64) {
	for _, run := range s.runs {
		rows += int64(s.find(run, morsel))
	}
	return rows
}

type sorting struct {
	op    *flow.Op
	input *flow.Source
	by    []plan.SortKey
	stash *flow.Stash

	mu   sync.Mutex
	runs []*pile
	// rows and bytes are those of all the runs, as if their text were flat.
	rows, bytes int
	cuts        []place // the first row of each morsel
}

// place is a row of a run.
type place struct {
	run *pile
	row int
}

func (s *sorting) newPile() *pile { return newPile(s.op, s.input, s.by) }

func (s *sorting) pieceBytes() int { return min(runBytes, s.op.PieceBytes()) }

// runMaker is one worker's unsorted rows.
type runMaker struct {
	sorter
	pending *pile
	bytes   int // of the pending rows, as if their text were flat
	all     []uint32
}

func (s *sorting) makeRuns() error {
	makers := make([]*runMaker, s.op.Threads())
	err := s.op.Drain(s.input, s.op.Queue(s.input), func(w *flow.Worker) flow.Sink {
		m := &runMaker{sorter: newSorter(s.op), pending: s.newPile()}
		makers[w.ID] = m
		return func(b *vec.Batch) error {
			m.all = vec.Sequence(m.all, 0, b.Rows)
			m.bytes += b.FlatSize() + 8*b.Rows
			if err := m.pending.add(b, m.all); err != nil || m.pending.Rows < runRows && m.bytes < s.pieceBytes() {
				return err
			}
			return s.endRun(m)
		}
	})
	if err != nil {
		return err
	}
	makers = slices.DeleteFunc(makers, func(m *runMaker) bool { return m == nil })
	err = s.op.Parallel(sched.InOrder(len(makers)), func(*flow.Worker) func(int) error {
		return func(i int) error {
			defer makers[i].pending.size.Release()
			return s.endRun(makers[i])
		}
	})
	if err == nil {
		err = s.stash.Seal()
	}
	for i := 0; i < len(s.runs) && err == nil; i++ {
		s.runs[i].findKeys(s.input, s.by)
	}
	return err
}

func (s *sorting) endRun(m *runMaker) error {
	if m.pending.Rows == 0 {
		return nil
	}
	sorted, err := m.order(m.pending)
	if err != nil {
		return err
	}
	run, err := s.stash.KeepRows(m.pending.Batch, sorted)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs, s.rows, s.bytes = append(s.runs, &pile{Batch: run}), s.rows+run.Rows, s.bytes+m.bytes
	m.pending.Reset()
	m.bytes = 0
	return nil
}

func (s *sorting) chooseCuts() {
	// Wide rows make short morsels, or else one would not fit in memory.
	morselRows := min(flow.MorselRows, s.pieceBytes()/(s.bytes/max(s.rows, 1)+1))
	step := max(morselRows/samplesPerMorsel, 1)
	var samples []place
	for _, run := range s.runs {
		for row := 0; row < run.Rows; row += step {
			samples = append(samples, place{run, row})
		}
	}
	slices.SortFunc(samples, func(a, b place) int { return order.Compare(a.run.keys, a.row, b.run.keys, b.row) })
	for i := 0; i < len(samples); i += samplesPerMorsel {
		s.cuts = append(s.cuts, samples[i])
	}
}

// find returns the first row of a run that belongs to a morsel or a later one.
func (s *sorting) find(run *pile, morsel int) int {
	if morsel == len(s.cuts) {
		return run.Rows
	}
	cut := s.cuts[morsel]
	return sort.Search(run.Rows, func(row int) bool { return order.Compare(run.keys, row, cut.run.keys, cut.row) >= 0 })
}
