package window

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/place"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// pieceRows is the most rows that one worker sorts at once. More would delay a
// cancellation, and leave the other workers idle.
const pieceRows = 4 * flow.MorselRows

// piece is places lo to hi-1, whose rows are to be sorted among themselves.
type piece struct{ lo, hi int }

// sort changes the places so that each partition's rows are in order.
func (p *placement) sort(by []plan.SortKey) error {
	exprs := make([]plan.Expr, len(by))
	for i, key := range by {
		exprs[i] = key.Column
	}
	values, err := p.Arrange(exprs)
	if err != nil {
		return err
	}
	defer values.Free()
	n, lasting := p.Len(), values
	if p.Places == nil {
		lasting = place.NewLong(p.op)
	}
	rows, err := values.Uint32s(n)
	if err != nil {
		return err
	}
	moved, err := lasting.Uint32s(n)
	if err != nil {
		return err
	}
	s := &partitionSorter{op: p.op, keys: orderKeys(by, values.Vectors), rows: rows, moved: moved}
	if err := s.sort(p.partitions); err != nil {
		return err
	}
	if p.Places == nil {
		for morsel, first := range p.Before[:len(p.Before)-1] {
			p.Places = append(p.Places, s.moved[first:p.Before[morsel+1]])
		}
		return nil
	}
	return p.op.EachTask(len(p.Places), func(morsel int) {
		for i, old := range p.Places[morsel] {
			p.Places[morsel][i] = s.moved[old]
		}
	})
}

func orderKeys(by []plan.SortKey, values []*vec.Vector) []order.Key {
	keys := make([]order.Key, len(by))
	for i, key := range by {
		keys[i] = order.Key{Vector: values[i], Desc: key.Desc, NullsFirst: key.NullsFirst}
	}
	return keys
}

// partitionSorter sorts small partitions whole, and splits large ones into
// pieces first.
type partitionSorter struct {
	op   *flow.Op
	keys []order.Key
	// rows lists the old places in their new order, and moved is its inverse.
	rows, moved []uint32

	mu    sync.Mutex
	large []piece
}

func (s *partitionSorter) sort(partitions vec.Mask) error {
	n := len(s.rows)
	err := s.op.Parallel(sched.InOrder(flow.MorselCount(int64(n))), func(*flow.Worker) func(int) error {
		sorter := order.Sorter{Stop: s.op.Err}
		return func(morsel int) error {
			lo, hi := flow.MorselBounds(morsel, n)
			for lo = partitions.Next(lo, hi, true); lo < hi; {
				end := partitions.Next(lo+1, n, true)
				if end-lo > pieceRows {
					s.mu.Lock()
					s.large = append(s.large, piece{lo, end})
					s.mu.Unlock()
				} else {
					vec.Sequence(s.rows[lo:end], lo, end)
					s.finish(&sorter, piece{lo, end})
				}
				lo = end
			}
			return s.op.Err()
		}
	})
	for i := 0; i < len(s.large) && err == nil; i++ {
		err = s.sortLarge(s.large[i])
	}
	return err
}

// finish sorts the rows of a piece, and notes where they went.
func (s *partitionSorter) finish(sorter *order.Sorter, p piece) {
	rows := s.rows[p.lo:p.hi]
	sorter.Sort(rows, s.keys...)
	for i, row := range rows {
		s.moved[row] = uint32(p.lo + i)
	}
}

// sampleRows is how far apart the rows are by which sorted runs are cut.
const sampleRows = 256

// sortLarge sorts runs of a partition, cuts them all at the same rows, and
// sorts what lies between each two cuts.
func (s *partitionSorter) sortLarge(whole piece) error {
	runs := make([][]uint32, flow.MorselCount(int64(whole.hi-whole.lo)))
	err := s.op.Parallel(sched.InOrder(len(runs)), func(*flow.Worker) func(int) error {
		sorter := order.Sorter{Stop: s.op.Err}
		return func(i int) error {
			lo, hi := flow.MorselBounds(i, whole.hi-whole.lo)
			runs[i] = vec.Sequence(s.moved[whole.lo+lo:whole.lo+hi], whole.lo+lo, whole.lo+hi)
			sorter.Sort(runs[i], s.keys...)
			return s.op.Err()
		}
	})
	if err != nil {
		return err
	}
	cuts := s.chooseCuts(runs)
	pieces := make([]piece, len(cuts))
	if err := s.op.EachTask(len(cuts), func(i int) { pieces[i] = s.collect(runs, cuts[i:], whole.lo) }); err != nil {
		return err
	}
	return s.op.Parallel(sched.InOrder(len(pieces)), func(*flow.Worker) func(int) error {
		sorter := order.Sorter{Stop: s.op.Err}
		return func(i int) error {
			s.finish(&sorter, pieces[i])
			return s.op.Err()
		}
	})
}

// chooseCuts returns the first row of each piece.
func (s *partitionSorter) chooseCuts(runs [][]uint32) (cuts []uint32) {
	var samples []uint32
	for _, run := range runs {
		for i := 0; i < len(run); i += sampleRows {
			samples = append(samples, run[i])
		}
	}
	order.Sort(samples, s.keys...)
	for i := 0; i < len(samples); i += pieceRows / 2 / sampleRows {
		cuts = append(cuts, samples[i])
	}
	return cuts
}

// collect copies each run's rows from the first cut to the second into their piece.
func (s *partitionSorter) collect(runs [][]uint32, cuts []uint32, first int) piece {
	compare := func(a, b uint32) int {
		return cmp.Or(order.Compare(s.keys, int(a), s.keys, int(b)), cmp.Compare(a, b))
	}
	parts := make([][]uint32, len(runs))
	for i, run := range runs {
		lo, _ := slices.BinarySearchFunc(run, cuts[0], compare)
		hi := len(run)
		if len(cuts) > 1 {
			hi, _ = slices.BinarySearchFunc(run, cuts[1], compare)
		}
		parts[i], first = run[lo:hi], first+lo
	}
	end := first
	for _, part := range parts {
		end += copy(s.rows[end:], part)
	}
	return piece{first, end}
}
