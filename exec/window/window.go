// Package window is OVER. It is not public API.
//
// The functions want each partition's rows adjacent and in order. In memory,
// only the columns that they read are moved: each row is given its place, by
// counting the partitions' rows, and by sorting only if the input is not in
// order already. The output is the input read once more, beside the results
// from those places.
//
// When that does not fit, whole rows are sorted into place and afterwards back
// again, by operators that can spill.
package window

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
)

// Open opens a window and its input.
func Open(op *flow.Op, n *plan.Window, need flow.Need) (*flow.Source, error) {
	if len(n.Calls) == 0 {
		return op.Open(n.Input, need)
	}
	in, err := openInput(op, n)
	if err != nil {
		return nil, err
	}
	layouts := layoutsOf(n)
	if !op.ForceSpill {
		scope := op.NewScope()
		scope.Memory.SetFrugal(true)
		out, err := inMemory(op.In(scope), in, layouts, n, need)
		if scope.Memory.SetFrugal(false); !errors.Is(err, memory.ErrLimit) {
			return out, err
		}
		scope.Close()
	}
	op.Note(func() string { return "sorted whole rows, to keep within the memory limit" })
	return bySorting(op, in.whole, layouts, n.Columns(), need)
}

// layout is an arrangement of the rows, and the calls that can share it.
type layout struct {
	partitionBy []*plan.Column
	// sortBy is empty if the input's order will do.
	sortBy []plan.SortKey
	calls  []plan.WindowCall
}

func layoutsOf(n *plan.Window) []*layout {
	calls := slices.Clone(n.Calls)
	slices.SortStableFunc(calls, func(a, b plan.WindowCall) int { return len(b.OrderBy) - len(a.OrderBy) })
	var layouts []*layout
	for _, call := range calls {
		sortBy := call.OrderBy
		if inOrder(n.Input, call) {
			sortBy = nil
		}
		i := slices.IndexFunc(layouts, func(l *layout) bool { return l.serves(call, sortBy) })
		if i < 0 {
			i, layouts = len(layouts), append(layouts, &layout{partitionBy: call.PartitionBy, sortBy: sortBy})
		}
		layouts[i].calls = append(layouts[i].calls, call)
	}
	return layouts
}

// inOrder reports whether each of a call's partitions comes in order.
func inOrder(input plan.Node, call plan.WindowCall) bool {
	order := plan.Order(input)
	constant := 0
	for constant < len(order) && slices.Contains(call.PartitionBy, order[constant].Column) {
		constant++
	}
	return plan.Sorted(input, call.OrderBy...) || plan.Sorted(input, slices.Concat(order[:constant], call.OrderBy)...)
}

// serves reports whether l suits a call that needs its partitions sorted so.
func (l *layout) serves(call plan.WindowCall, sortBy []plan.SortKey) bool {
	within := func(a, b []*plan.Column) bool {
		return !slices.ContainsFunc(a, func(c *plan.Column) bool { return !slices.Contains(b, c) })
	}
	finer := len(l.sortBy) >= len(call.OrderBy) && slices.Equal(l.sortBy[:len(call.OrderBy)], call.OrderBy)
	return within(l.partitionBy, call.PartitionBy) && within(call.PartitionBy, l.partitionBy) &&
		(slices.Equal(l.sortBy, sortBy) || finer && call.Symmetric())
}

// operands lists, once each, what l's calls read of every row.
func (l *layout) operands() []plan.Expr {
	var exprs []plan.Expr
	add := func(e plan.Expr) {
		if indexOf(exprs, e) < 0 {
			exprs = append(exprs, e)
		}
	}
	for _, call := range l.calls {
		for i, arg := range call.Args {
			if !passedAsConstant(call, i) {
				add(arg)
			}
		}
		for _, key := range keysRead(call) {
			add(key.Column)
		}
	}
	return exprs
}

func indexOf(exprs []plan.Expr, e plan.Expr) int {
	return slices.IndexFunc(exprs, func(known plan.Expr) bool { return plan.Equal(known, e) })
}

func passedAsConstant(call plan.WindowCall, arg int) bool {
	return plan.IsConstant(call.Args[arg]) && call.Func.TakesConstant(arg)
}

// keysRead returns the sort keys whose values a call needs.
func keysRead(call plan.WindowCall) []plan.SortKey {
	if call.UsesPeers() || call.UsesKey() {
		return call.OrderBy
	}
	return nil
}

func (l *layout) results() []*plan.Column {
	columns := make([]*plan.Column, len(l.calls))
	for i, call := range l.calls {
		columns[i] = call.Column
	}
	return columns
}
