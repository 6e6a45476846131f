package exec

import (
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
)

// passDown returns what a node, asked for need, asks of its first input.
func passDown(n plan.Node, need flow.Need) flow.Need {
	switch n := n.(type) {
	case *plan.Filter:
		if need.Only != nil {
			need.Only = slices.Concat(need.Only, plan.ColumnsOf(n.Cond))
		}
		return need
	case *plan.Project:
		need.Only, need.Keys = usedBy(n), nil
		if need.CutoffColumn = eval.Origin(n.Bindings, need.CutoffColumn); need.CutoffColumn == nil {
			need.Cutoff = nil
		}
		return need
	case *plan.Aggregate:
		ordered := slices.ContainsFunc(n.Measures, func(m plan.Measure) bool { return m.Func.Ordered })
		need = flow.Need{AnyOrder: !ordered && n.Bucket == nil, Only: usedBy(n)}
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

// usedBy lists the columns that a node's expressions read. It is never nil.
func usedBy(n plan.Node) []*plan.Column {
	var exprs []plan.Expr
	for _, e := range plan.Expressions(n) {
		exprs = append(exprs, *e)
	}
	return append([]*plan.Column{}, plan.ColumnsOf(exprs...)...)
}
