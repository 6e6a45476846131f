package sorting

import (
	"slices"
	"sort"
	"sync"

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

	// sampleRows is how far apart the rows are that the output is cut by. A
	// morsel is off its size by at most this much for each run.
	sampleRows = 256
)

// Sort consumes input and returns its rows in order. Each worker sorts runs of
// rows. The runs are then cut at the same keys, so that each morsel of the
// output is a short range of every run, and is put in order by itself.
func Sort(op *flow.Op, input *flow.Source, by []plan.SortKey) (*flow.Source, error) {
	s := &sorting{op: op, input: input, by: by}
	if err := s.makeRuns(); err != nil {
		return nil, err
	}
	s.chooseCuts()
	out := flow.Generate(input.Columns, len(s.cuts), func(*flow.Worker) func(int) (flow.Stream, error) {
		var sorter sorter
		var window flow.Window
		rows := s.newPile()
		return func(morsel int) (flow.Stream, error) {
			rows.Reset()
			for _, run := range s.runs {
				rows.Append(run.Batch, s.find(run, morsel), s.find(run, morsel+1))
			}
			return window.Stream(rows.withoutPositions(), sorter.order(rows)), rows.count()
		}
	})
	out.Describe = input.Describe
	return out, nil
}

type sorting struct {
	op    *flow.Op
	input *flow.Source
	by    []plan.SortKey

	mu   sync.Mutex
	runs []*pile
	cuts []place // the first row of each morsel
}

// place is a row of a run.
type place struct {
	run *pile
	row int
}

func (s *sorting) newPile() *pile { return newPile(s.op, s.input, s.by) }

// runMaker is one worker's unsorted rows.
type runMaker struct {
	sorter
	pending *pile
	all     []uint32
}

func (s *sorting) makeRuns() error {
	makers := make([]*runMaker, s.op.Threads())
	err := s.op.Drain(s.input, s.op.Queue(s.input), func(w *flow.Worker) flow.Sink {
		m := &runMaker{pending: s.newPile()}
		makers[w.ID] = m
		return func(b *vec.Batch) error {
			m.all = vec.Sequence(m.all, 0, b.Rows)
			if err := m.pending.add(b, m.all); err != nil || m.pending.Rows < runRows {
				return err
			}
			return s.endRun(m)
		}
	})
	if err != nil {
		return err
	}
	makers = slices.DeleteFunc(makers, func(m *runMaker) bool { return m == nil || m.pending.Rows == 0 })
	return s.op.Parallel(sched.InOrder(len(makers)), func(*flow.Worker) func(int) error {
		return func(i int) error {
			defer makers[i].pending.size.Release()
			return s.endRun(makers[i])
		}
	})
}

func (s *sorting) endRun(m *runMaker) error {
	run := s.newPile()
	err := m.move(run, m.pending, m.pending.Rows)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	return err
}

func (s *sorting) chooseCuts() {
	var samples []place
	for _, run := range s.runs {
		for row := 0; row < run.Rows; row += sampleRows {
			samples = append(samples, place{run, row})
		}
	}
	slices.SortFunc(samples, func(a, b place) int { return order.Compare(a.run.keys, a.row, b.run.keys, b.row) })
	for i := 0; i < len(samples); i += flow.MorselRows / sampleRows {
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
