package exec

import (
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
)

// Operators that keep a hash table know nothing of disks. One is first tried in a
// scope of its own. If it runs out of memory, that scope is freed, the inputs are
// written to disk in parts by the hash of their keys, and the same operator runs
// on each part when that is read. A part that is still too large is split again.

// maxSplits is how often rows are split. Each time cuts them to a thirtieth or
// less, so what is still too large after that has one key.
const maxSplits = 4

// hopeless is a lack of memory that splitting has not cured. The operators above
// do not try again.
type hopeless struct{ error }

func (h hopeless) Unwrap() error { return h.error }

func curable(err error) bool {
	_, final := errors.AsType[hopeless](err)
	return errors.Is(err, memory.ErrLimit) && !final
}

// openOrSpill opens a node that can be split, whose rows have been split so many
// times already.
func (o *opener) openOrSpill(op *flow.Op, n plan.Node, need flow.Need, splits int) (*flow.Source, error) {
	if _, failed := o.spilled.Load(n); !failed && (!op.ForceSpill || splits > 0) {
		if src, err := attempt(op, n, need); !curable(err) {
			return src, err
		}
		o.spilled.Store(n, true) // in case an operator above starts over too
	}
	src, err := o.spill(op, n, need, splits)
	if curable(err) {
		err = hopeless{err}
	}
	return src, err
}

// attempt opens a node in memory, leaving some for the rest of the plan.
func attempt(op *flow.Op, n plan.Node, need flow.Need) (*flow.Source, error) {
	scope := op.NewScope()
	scope.Memory.SetFrugal(true)
	src, err := openNode(op.In(scope), n, need)
	if scope.Memory.SetFrugal(false); err != nil {
		scope.Close()
	}
	return src, err
}

func (o *opener) spill(op *flow.Op, n plan.Node, need flow.Need, splits int) (*flow.Source, error) {
	if a, ok := n.(*plan.Aggregate); ok && hasSets(a) {
		return spillSets(op, a)
	}
	s := newSplit(n, need)
	if s == nil || splits == maxSplits {
		return openNode(op, n, need)
	}
	if err := s.scatter(op, splits); err != nil {
		return nil, err
	}
	line := fmt.Sprintf("split into %d parts on disk", len(s.parts[0]))
	op.Note(func() string { return line })
	src := s.source(op, func(scope *flow.Query, part plan.Node) (*flow.Source, error) {
		return o.openOrSpill(scope.NewOp(), part, flow.Need{AnyOrder: s.order == nil}, splits+1)
	})
	if s.order == nil {
		return src, nil
	}
	sorted, err := sorting.Sort(op, src, s.order)
	if err != nil {
		return nil, err
	}
	return only(op, sorted, n.Columns()), nil
}

// splittable reports whether a node keeps a hash table that may have to spill.
func splittable(n plan.Node) bool {
	a, ok := n.(*plan.Aggregate)
	return ok && hasSets(a) || newSplit(n, flow.Need{AnyOrder: true}) != nil
}
