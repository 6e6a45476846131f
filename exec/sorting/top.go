package sorting

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// MaxTop is the most rows for which [Top] is better than [Sort].
const MaxTop = 2 * flow.MorselRows

// KeepsMany reports whether a top is so much of its input that [Sort] is better after all.
func KeepsMany(node *plan.Sort, input *flow.Source) bool {
	const share = 8
	if node.Top <= vec.BatchRows {
		return false
	}
	rows := input.Facts(node.Keys[0].Column).Rows
	return rows > 0 && rows < share*node.Top
}

// NewCutoff returns the cutoff that [Top] tightens, for its input to read.
func NewCutoff(by []plan.SortKey) *flow.Cutoff {
	return &flow.Cutoff{Desc: by[0].Desc, NullsFirst: by[0].NullsFirst, OnlyKey: len(by) == 1}
}

// Top consumes input and returns its first node.Top rows in order. Each worker
// keeps its own best rows, and all drop those past the cutoff.
func Top(op *flow.Op, node *plan.Sort, input *flow.Source, cutoff *flow.Cutoff) (*flow.Source, error) {
	newBest := func() *best {
		return &best{
			sorter: newSorter(op), count: int(node.Top), cutoff: cutoff, ranked: input.Index(node.Keys[0].Column),
			kept: newPile(op, input, node.Keys), spare: newPile(op, input, node.Keys),
		}
	}
	workers := make([]*best, op.Threads())
	queue, err := topQueue(node, input, cutoff)
	if err != nil {
		return nil, err
	}
	err = op.Drain(input, queue, func(w *flow.Worker) flow.Sink {
		workers[w.ID] = newBest()
		return workers[w.ID].add
	})
	if err != nil {
		return nil, err
	}
	all := newBest()
	for _, worker := range workers {
		if worker != nil {
			all.kept.Append(worker.kept.Batch, 0, worker.kept.Rows)
		}
	}
	err = all.trim()
	return flow.Held(input.Columns, all.kept.withoutPositions()), err
}

// topQueue reads first the end of the input at which the best rows are.
func topQueue(node *plan.Sort, input *flow.Source, cutoff *flow.Cutoff) (sched.Queue, error) {
	key := node.Keys[0]
	reversed := slices.ContainsFunc(plan.Order(node.Input), func(k plan.SortKey) bool {
		return k.Column == key.Column && k.Desc != key.Desc
	})
	if !reversed || input.Morsels == flow.Uncounted {
		return sched.InOrder(input.Morsels), nil
	}
	if input.Starts == nil || !key.Desc || key.NullsFirst {
		return sched.Backwards(input.Morsels), nil
	}
	starts, err := input.Starts(key.Column)
	return &newest{sched.Backwards(input.Morsels), starts, cutoff}, err
}

// newest ends a queue at the first morsel whose rows are all older than the cutoff.
type newest struct {
	sched.Queue
	starts []int64 // may be nil
	cutoff *flow.Cutoff
}

func (q *newest) Take(worker int) (morsel int, ok bool) {
	morsel, ok = q.Queue.Take(worker)
	oldest := q.cutoff.Value()
	return morsel, ok && (oldest == nil || morsel+1 >= len(q.starts) || q.starts[morsel+1] >= oldest.Int)
}

// best holds the rows that may be among the first count.
type best struct {
	sorter
	count       int
	cutoff      *flow.Cutoff
	ranked      int // the place of the first key
	kept, spare *pile
	mask        vec.Mask
	candidates  []uint32
}

func (t *best) add(b *vec.Batch) error {
	if t.cutoff.Value() == nil {
		t.candidates = vec.Sequence(t.candidates, 0, b.Rows)
	} else {
		t.mask = t.cutoff.Keep(t.mask, b.Cols[t.ranked], true)
		t.candidates = asm.Rows(t.candidates[:0], t.mask)
	}
	if err := t.kept.add(b, t.candidates); err != nil || t.kept.Rows < 2*t.count {
		return err
	}
	return t.trim()
}

// trim sorts the rows and drops all but the first.
func (t *best) trim() error {
	t.kept, t.spare = t.spare, t.kept
	err := t.move(t.kept, t.spare, t.count)
	if t.kept.Rows == t.count {
		t.cutoff.Tighten(t.kept.Cols[t.ranked].Value(t.count - 1))
	}
	return err
}
