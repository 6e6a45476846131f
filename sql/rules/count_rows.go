package rules

import "github.com/tsdb/tsdb/sql/plan"

// countRows counts rows in place of values that are never NULL.
//
//	count(1), count(ts) => count(*), count(*)
func countRows(a *plan.Aggregate) plan.Node {
	for i, m := range a.Measures {
		if m.Func.Name == "count" && !m.Distinct && len(m.Args) == 1 && neverNull(a.Input, m.Args[0]) {
			a.Measures[i] = plan.MustMeasure("count", nil)
			a.Measures[i].Column = m.Column
		}
	}
	return a
}

func neverNull(n plan.Node, e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Const:
		return e.Value.Valid
	case *plan.Column:
		return plan.NeverNull(n, e)
	}
	return false
}
