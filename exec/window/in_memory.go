package window

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/place"
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// inMemory computes a window without moving its input's rows.
func inMemory(op *flow.Op, in *input, layouts []*layout, n *plan.Window, need flow.Need) (*flow.Source, error) {
	additions := make([]flow.Addition, len(n.Calls))
	for _, l := range layouts {
		added, err := run(op, in, l)
		if err != nil {
			return nil, err
		}
		for _, a := range added {
			additions[slices.IndexFunc(n.Calls, func(c plan.WindowCall) bool { return c.Column == a.Column })] = a
		}
	}
	if need.Only == nil || op.Analyze { // which counts the rows of the plan's own nodes
		return flow.Beside(in.whole, additions...), nil
	}
	used, err := in.only(op, among(in.whole.Columns, need.Only))
	if err != nil {
		return nil, err
	}
	return flow.Beside(used, additions...), nil
}

// placement says where each of the input's rows goes in a layout.
type placement struct {
	*place.Placement
	op *flow.Op
	// partitions marks the place of each one's first row.
	partitions vec.Mask
}

func newPlacement(op *flow.Op, in *input, l *layout) (_ *placement, err error) {
	p := &placement{op: op}
	read := func(exprs []plan.Expr) (*flow.Source, []int, error) { return in.compute(op, exprs) }
	if p.Placement, err = place.New(op, read, flow.Exprs(l.partitionBy), nil); err != nil {
		return nil, err
	}
	if p.partitions, err = newMask(op, p.Len()); err != nil {
		return nil, err
	}
	for i := 1; i < len(p.Starts)-1; i++ {
		p.partitions.Set(int(p.Starts[i]))
	}
	if len(l.sortBy) == 0 {
		return p, nil
	}
	return p, p.sort(l.sortBy)
}

// run places the rows for a layout, and returns the columns of its calls.
func run(op *flow.Op, in *input, l *layout) ([]flow.Addition, error) {
	p, err := newPlacement(op, in, l)
	if err != nil {
		return nil, err
	}
	rows := &arranged{op: op, count: p.Len(), partitions: p.partitions, operands: l.operands()}
	operands, err := p.Arrange(rows.operands)
	if err != nil {
		return nil, err
	}
	rows.values = operands.Vectors
	calls, err := rows.prepare(l.calls)
	if err != nil {
		return nil, err
	}
	additions := make([]flow.Addition, len(calls))
	if p.Places == nil {
		for i, column := range l.results() {
			additions[i] = evaluated(column, calls[i], func(morsel int) int { return p.Before[morsel] })
		}
		return additions, nil
	}
	results, err := p.evaluate(calls, flow.Types(l.results()))
	if err != nil {
		return nil, err
	}
	operands.Free()
	for i, column := range l.results() {
		additions[i] = flow.Addition{Column: column, NewSupplier: func() flow.Supplier {
			return func(out *vec.Vector, morsel, row, n int) error {
				out.Gather(results.Vectors[i], p.Places[morsel][row:][:n])
				return nil
			}
		}}
	}
	return additions, nil
}

// evaluate returns all the results of calls, in the rows' places.
func (p *placement) evaluate(calls []window.Prepared, types []vec.Type) (*place.Long, error) {
	n := p.Len()
	morsels := sched.Adjacent(flow.MorselCount(int64(n)), p.op.Threads())
	return place.Fill(p.op, vec.NewBatch(types...).Cols, n, morsels, func(_ *flow.Worker, to []*place.Filler) func(int) error {
		evaluators, out := make([]window.Evaluator, len(calls)), vec.NewBatch(types...)
		for i, call := range calls {
			evaluators[i] = call()
		}
		return func(morsel int) (err error) {
			for lo, end := flow.MorselBounds(morsel, n); lo < end && err == nil; lo += vec.BatchRows {
				for i, v := range out.Cols {
					if err := evaluators[i](v, lo, min(lo+vec.BatchRows, end)); err != nil {
						return err
					}
					if err := to[i].PutAt(lo, v); err != nil {
						return err
					}
				}
				err = p.op.Err()
			}
			return err
		}
	})
}
