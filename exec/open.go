package exec

import (
	"fmt"
	"sync"

	"github.com/tsdb/tsdb/exec/combine"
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

// opener turns the nodes of one statement into sources. The parts of an operator
// that has spilled are opened concurrently.
type opener struct {
	query *flow.Query
	// ops has each node's operator, for EXPLAIN. It is nil otherwise.
	ops *sync.Map
	// shared has the rows of each [plan.With].
	shared sync.Map
	// spilled has the nodes that have not fitted in memory.
	spilled sync.Map
}

func newOpener(query *flow.Query, ops *sync.Map) *opener {
	o := &opener{query: query, ops: ops}
	query.SetOpener(o.open)
	query.Explained = ops != nil
	return o
}

func (o *opener) open(q *flow.Query, n plan.Node, need flow.Need) (src *flow.Source, err error) {
	if n, ok := n.(*opened); ok {
		return n.source, nil
	}
	op := q.NewOp()
	if o.ops != nil {
		o.ops.Store(n, op)
	}
	switch n := n.(type) {
	case *plan.With:
		src, err = o.openWith(op, n, need)
	case *plan.Recall:
		rows, _ := o.shared.Load(n.With)
		src = eval.Project(op, rows.(*flow.Source), n.Bindings())
	default:
		if splittable(n) {
			src, err = o.openOrSpill(op, n, need, 0)
		} else {
			src, err = openNode(op, n, need)
		}
	}
	if err != nil {
		return nil, err
	}
	if q.BatchRows > 0 {
		src = flow.Crumble(src, q.BatchRows)
	}
	return op.Measure(src), nil
}

func (o *opener) openWith(op *flow.Op, n *plan.With, need flow.Need) (*flow.Source, error) {
	rows, err := op.Open(n.Shared, flow.Need{})
	if err == nil {
		rows, err = op.Spool(rows)
	}
	if err != nil {
		return nil, err
	}
	o.shared.Store(n, rows)
	return op.Open(n.Body, need)
}

// openNode opens a node and, unless its operator does that, its inputs.
func openNode(op *flow.Op, n plan.Node, need flow.Need) (*flow.Source, error) {
	switch n := n.(type) {
	case *plan.Join:
		return join.Open(op, n, need)
	case *plan.Recursion:
		return combine.Recursion(op, n, need)
	case *plan.Sort:
		if need.AnyOrder && n.Top == 0 {
			return op.Open(n.Input, need)
		}
	case *plan.Union:
		return combine.Union(op, n, need)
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
	case *plan.External:
		return scan.External(op, n), nil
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
		return openAggregate(op, n, in[0], need, passed)
	case *plan.Unnest:
		return combine.Unnest(op, n, in[0]), nil
	case *plan.Accumulate:
		return series.Accumulate(op, n, in[0]), nil
	case *plan.Fill:
		return series.Fill(op, n, in[0])
	case *plan.Latest:
		return series.Latest(op, n, in[0])
	case *plan.AsofJoin:
		return series.Asof(op, n, in[0], in[1], need)
	case *plan.SpliceJoin:
		return series.Splice(op, n, in[0], in[1])
	case *plan.WindowJoin:
		return series.WindowJoin(op, n, in[0], in[1])
	case *plan.Sort:
		return openSort(op, n, in[0], passed.Cutoff)
	case *plan.Limit:
		if n.FromEnd {
			return sorting.LimitFromEnd(op, n, in[0])
		}
		return sorting.Limit(op, in[0], n.Offset, n.Count), nil
	}
	return nil, fmt.Errorf("internal error: no operator for %T", n)
}

func openAggregate(op *flow.Op, n *plan.Aggregate, input *flow.Source, need, passed flow.Need) (*flow.Source, error) {
	if passed.Cutoff != nil {
		return group.OpenFirst(op, n, input, need, passed)
	}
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
	if cutoff != nil && !sorting.KeepsMany(n, input) {
		return sorting.Top(op, n, input, cutoff)
	}
	sorted, err := sorting.Sort(op, input, n.Keys)
	if n.Top > 0 && err == nil {
		sorted = sorting.First(sorted, n.Top)
	}
	return sorted, err
}
