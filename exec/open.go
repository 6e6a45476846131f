package exec

import (
	"fmt"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/group"
	"github.com/tsdb/tsdb/exec/join"
	"github.com/tsdb/tsdb/exec/scan"
	"github.com/tsdb/tsdb/exec/series"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/exec/window"
	"github.com/tsdb/tsdb/sql/plan"
)

// opener turns nodes into sources.
type opener struct {
	query *flow.Query
	ops   map[plan.Node]*flow.Op // kept only for EXPLAIN
}

func newOpener(query *flow.Query, ops map[plan.Node]*flow.Op) opener {
	o := opener{query, ops}
	query.Open = o.open
	return o
}

func (o opener) open(n plan.Node, need flow.Need) (*flow.Source, error) {
	op := o.query.NewOp()
	if o.ops != nil {
		o.ops[n] = op
	}
	src, err := openNode(op, n, need)
	if err != nil {
		return nil, err
	}
	return op.Measure(src), nil
}

// openNode opens a node and, unless its operator does that, its inputs.
func openNode(op *flow.Op, n plan.Node, need flow.Need) (*flow.Source, error) {
	switch n := n.(type) {
	case *plan.Join:
		return join.Open(op, n, need)
	case *plan.Window:
		return window.Open(op, n, need)
	}
	passed := passDown(n, need)
	var inputs []*flow.Source
	for i, input := range n.Inputs() {
		if i > 0 {
			passed = flow.Need{}
		}
		src, err := op.Open(*input, passed)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, src)
	}
	return operator(op, n, inputs, need, passed)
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
