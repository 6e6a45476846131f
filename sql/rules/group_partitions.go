package rules

import (
	"slices"

	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/plan"
)

// groupPartitions computes aggregates of whole partitions by grouping, and joins them to the
// rows, which then need not be arranged by partition. It reads the input more than once.
//
//	Window(sum(a) OVER (PARTITION BY k), t) => Join left(t, Aggregate(sum(a) keys k, t), keys k)
func groupPartitions(w *plan.Window) plan.Node {
	if !plan.Cheap(w.Input) || slices.ContainsFunc(w.Calls, func(c plan.WindowCall) bool { return !isOfWholePartition(c) }) {
		return w
	}
	joined := w.Input
	for i, call := range w.Calls {
		alike := func(other plan.WindowCall) bool { return slices.Equal(other.PartitionBy, call.PartitionBy) }
		if !slices.ContainsFunc(w.Calls[:i], alike) {
			joined = joinPartitions(joined, w, call.PartitionBy)
		}
	}
	return plan.Exactly(joined, w.Columns())
}

// joinPartitions adds to rows, which has w's input, the calls that have these keys.
func joinPartitions(rows plan.Node, w *plan.Window, keys []*plan.Column) plan.Node {
	var c plan.Copier
	groups := &plan.Aggregate{Input: c.Node(w.Input)}
	var on []plan.Expr
	for i, key := range keys {
		if !slices.Contains(keys[:i], key) {
			groups.Keys, on = append(groups.Keys, plan.Define(c.Column(key))), append(on, plan.MustApply("not_distinct", key, c.Column(key)))
		}
	}
	for _, call := range w.Calls {
		if slices.Equal(call.PartitionBy, keys) {
			m := plan.Measure{Column: call.Column, Func: call.Func.Aggregate, Distinct: call.Func.Distinct}
			for _, arg := range call.Args {
				m.Args = append(m.Args, c.Expr(arg))
			}
			groups.Measures = append(groups.Measures, m)
		}
	}
	j := plan.NewJoin(plan.LeftJoin, rows, groups, on...)
	j.Ordered = true
	return j
}

// isOfWholePartition reports whether a call gives each row what an aggregate would give
// its partition. A sketch may not: a window can do without it.
func isOfWholePartition(c plan.WindowCall) bool {
	f := c.Func.Aggregate
	return f != nil && !f.Sketched && c.Frame == window.Frame{} && (len(c.OrderBy) == 0 || !f.Ordered)
}
