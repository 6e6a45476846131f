package window

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// inMemory computes a window without moving its input's rows.
func inMemory(op *flow.Op, in *input, layouts []*layout, n *plan.Window, need flow.Need) (*flow.Source, error) {
	additions := make([]addition, len(n.Calls))
	for _, l := range layouts {
		added, err := (&placement{input: in, op: op}).run(l)
		if err != nil {
			return nil, err
		}
		for _, a := range added {
			additions[slices.IndexFunc(n.Calls, func(c plan.WindowCall) bool { return c.Column == a.column })] = a
		}
	}
	if need.Only == nil || op.Analyze { // which counts the rows of the plan's own nodes
		return beside(in.whole, additions), nil
	}
	used, err := in.only(op, among(in.whole.Columns, need.Only))
	if err != nil {
		return nil, err
	}
	return beside(used, additions), nil
}

// run places the rows for a layout, and returns the columns of its calls.
func (p *placement) run(l *layout) ([]addition, error) {
	err := p.partition(l.partitionBy)
	if err == nil && len(l.sortBy) > 0 {
		err = p.sort(l.sortBy)
	}
	if err != nil {
		return nil, err
	}
	rows := &arranged{op: p.op, count: p.count(), partitions: p.partitions, operands: l.operands()}
	operands, err := p.arrange(rows.operands)
	if err != nil {
		return nil, err
	}
	rows.values = operands.vectors
	calls, err := rows.prepare(l.calls)
	if err != nil {
		return nil, err
	}
	additions := make([]addition, len(calls))
	if p.places == nil {
		for i, column := range l.results() {
			additions[i] = evaluated(column, calls[i], func(morsel int) int { return p.before[morsel] })
		}
		return additions, nil
	}
	results, err := p.evaluate(calls, flow.Types(l.results()))
	if err != nil {
		return nil, err
	}
	operands.free()
	for i, column := range l.results() {
		additions[i] = addition{column, func() supplier {
			return func(out *vec.Vector, morsel, row, n int) error {
				out.Gather(results.vectors[i], p.places[morsel][row:][:n])
				return nil
			}
		}}
	}
	return additions, nil
}

// evaluate returns all the results of calls, in the rows' places.
func (p *placement) evaluate(calls []window.Prepared, types []vec.Type) (*long, error) {
	n := p.count()
	morsels := sched.Adjacent(flow.MorselCount(int64(n)), p.op.Threads())
	return fill(p.op, types, n, morsels, func(_ *flow.Worker, to []*filler) func(int) error {
		evaluators, out := make([]window.Evaluator, len(calls)), vec.NewBatch(types...)
		for i, call := range calls {
			evaluators[i] = call()
		}
		return func(morsel int) (err error) {
			for lo, end := morselBounds(morsel, n); lo < end && err == nil; lo += vec.BatchRows {
				for i, v := range out.Cols {
					if err := evaluators[i](v, lo, min(lo+vec.BatchRows, end)); err != nil {
						return err
					}
					if err := to[i].putAt(lo, v); err != nil {
						return err
					}
				}
				err = p.op.Err()
			}
			return err
		}
	})
}
