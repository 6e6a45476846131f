package window

import (
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// bySorting computes a window with little memory of its own. Rows carry their
// positions in the input, which break ties and at last restore their order.
func bySorting(op *flow.Op, rows *flow.Source, layouts []*layout, columns []*plan.Column, need flow.Need) (_ *flow.Source, err error) {
	position := plan.SortKey{Column: &plan.Column{Name: "position", Type: vec.Long}}
	rows = flow.WithPositions(rows, position.Column)
	moved := false
	for _, l := range layouts {
		var keys []plan.SortKey
		for _, c := range l.partitionBy {
			keys = append(keys, plan.SortKey{Column: c})
		}
		keys = append(keys, l.sortBy...)
		if moved || len(keys) > 0 {
			if rows, err = sorting.Sort(op, rows, append(keys, position)); err != nil {
				return nil, err
			}
		}
		if rows, err = overSorted(op, rows, l); err != nil {
			return nil, err
		}
		moved = len(keys) > 0
	}
	if moved && !need.AnyOrder {
		if rows, err = sorting.Sort(op, rows, []plan.SortKey{position}); err != nil {
			return nil, err
		}
	}
	return eval.Project(op, rows, plan.Pass(columns)), nil
}

// overSorted adds a layout's calls to rows that are in its order.
func overSorted(op *flow.Op, sorted *flow.Source, l *layout) (*flow.Source, error) {
	operands := slices.Concat(flow.Exprs(l.partitionBy), l.operands())
	extended, places := eval.Extend(op, sorted, operands)
	all, err := op.Collect(extended)
	if err != nil {
		return nil, err
	}
	rows := &arranged{op: op, count: all.Rows, operands: operands, values: flow.Pick(nil, all, places)}
	if rows.partitions, err = rows.changes(nil, rows.values[:len(l.partitionBy)]); err != nil {
		return nil, err
	}
	calls, err := rows.prepare(l.calls)
	if err != nil {
		return nil, err
	}
	additions := make([]flow.Addition, len(calls))
	for i, column := range l.results() {
		additions[i] = evaluated(column, calls[i], func(morsel int) int { return morsel * flow.MorselRows })
	}
	return flow.Beside(flow.Held(sorted.Columns, &vec.Batch{Cols: all.Cols[:len(sorted.Columns)], Rows: all.Rows}), additions...), nil
}
