package exec

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/group"
	"github.com/tsdb/tsdb/exec/scan"
	"github.com/tsdb/tsdb/exec/series"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
)

// opener turns nodes into sources.
type opener struct {
	query *flow.Query
	ops   map[plan.Node]*flow.Op // kept only for EXPLAIN
}

func (o opener) open(n plan.Node, need flow.Need) (*flow.Source, error) {
	op := o.query.NewOp()
	if o.ops != nil {
		o.ops[n] = op
	}
	passed := passDown(n, need)
	var inputs []*flow.Source
	for i, input := range n.Inputs() {
		if i > 0 {
			passed = flow.Need{}
		}
		src, err := o.open(*input, passed)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, src)
	}
	src, err := operator(op, n, inputs, need, passed)
	if err != nil {
		return nil, err
	}
	return op.Measure(src), nil
}

// operator opens one node, given what was asked of it and of its first input.
func operator(op *flow.Op, n plan.Node, in []*flow.Source, need, passed flow.Need) (*flow.Source, error) {
	switch n := n.(type) {
	case *plan.Scan:
		return scan.Table(op, n, need)
	case *plan.Files:
		return scan.Files(op, n), nil
	case *plan.Sequence:
		return scan.Sequence(op, n), nil
	case *plan.Values:
		return flow.Held(n.Output, n.Rows), nil
	case *plan.Fetch:
		return scan.Fetch(op, n, in[0]), nil
	case *plan.Filter:
		return eval.Filter(op, in[0], n.Cond), nil
	case *plan.Project:
		return eval.Project(op, in[0], n.Bindings), nil
	case *plan.Aggregate:
		return openAggregate(op, n, in[0], need)
	case *plan.Fill:
		return series.Fill(op, n, in[0])
	case *plan.Latest:
		return series.Latest(op, n, in[0])
	case *plan.AsofJoin:
		return series.Asof(op, n, in[0], in[1], need)
	case *plan.Sort:
		return openSort(op, n, in[0], passed.Cutoff)
	case *plan.Limit:
		if n.FromEnd {
			return sorting.LimitFromEnd(op, in[0], n.Offset, n.Count)
		}
		return sorting.Limit(op, in[0], n.Offset, n.Count), nil
	}
	return nil, fmt.Errorf("internal error: no operator for %T", n)
}

func openAggregate(op *flow.Op, n *plan.Aggregate, input *flow.Source, need flow.Need) (*flow.Source, error) {
	// The first observation is read twice, and must be the same row both times.
	if n.Bucket != nil && n.Bucket.FromFirst && !plan.Repeatable(n.Input) {
		rows, err := op.Collect(input)
		if err != nil {
			return nil, err
		}
		input = flow.Held(input.Columns, rows)
	}
	return group.Open(op, n, input, need)
}

func openSort(op *flow.Op, n *plan.Sort, input *flow.Source, cutoff *flow.Cutoff) (*flow.Source, error) {
	if cutoff != nil {
		return sorting.Top(op, n, input, cutoff)
	}
	sorted, err := sorting.Sort(op, input, n.Keys)
	if n.Top > 0 && err == nil {
		sorted = sorting.Limit(op, sorted, 0, n.Top)
	}
	return sorted, err
}

// passDown returns what a node, asked for need, asks of its first input.
func passDown(n plan.Node, need flow.Need) flow.Need {
	switch n := n.(type) {
	case *plan.Filter:
		if need.Only != nil {
			need.Only = slices.Concat(need.Only, plan.ColumnsOf(n.Cond))
		}
		return need
	case *plan.Project:
		need.Only = usedBy(n.Bindings, nil)
		if need.CutoffColumn = eval.Origin(n.Bindings, need.CutoffColumn); need.CutoffColumn == nil {
			need.Cutoff = nil
		}
		return need
	case *plan.Aggregate:
		ordered := slices.ContainsFunc(n.Measures, func(m plan.Measure) bool { return m.Func.Ordered })
		need = flow.Need{AnyOrder: !ordered && n.Bucket == nil, Only: usedBy(n.Keys, n.Measures)}
		if n.Bucket != nil {
			need.Only = append(need.Only, n.Bucket.Time)
		}
		return need
	case *plan.Sort:
		if n.Top > 0 && n.Top <= sorting.MaxTop && len(n.Keys) > 0 {
			return flow.Need{Cutoff: sorting.NewCutoff(n.Keys), CutoffColumn: n.Keys[0].Column}
		}
	}
	return flow.Need{}
}

// usedBy lists the columns that bindings and measures read. It is never nil.
func usedBy(bindings []plan.Binding, measures []plan.Measure) []*plan.Column {
	var exprs []plan.Expr
	for _, b := range bindings {
		exprs = append(exprs, b.Expr)
	}
	for _, m := range measures {
		if m.Arg != nil {
			exprs = append(exprs, m.Arg)
		}
	}
	return append([]*plan.Column{}, plan.ColumnsOf(exprs...)...)
}
