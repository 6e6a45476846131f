package rules

import "github.com/tsdb/tsdb/sql/plan"

// countModes finds the commonest value of all the rows as the top of a grouping, which
// counts in parallel and holds no rows.
//
//	Aggregate(mode(x)) => Aggregate(min(x), Top(1, n DESC, x, Aggregate(x, count(x) n)))
func countModes(a *plan.Aggregate) plan.Node {
	if a.Bucket != nil || len(a.Keys) > 0 || len(a.Measures) != 1 {
		return a
	}
	m := a.Measures[0]
	if m.Func.Name != "mode" || m.Func.Foreign() || m.Distinct || len(m.Args) != 1 || plan.Volatile(m.Args[0]) {
		return a
	}
	value, count := plan.Define(m.Args[0]), plan.MustMeasure("count", m.Args[0])
	counted := &plan.Aggregate{Input: a.Input, Keys: []plan.Binding{value}, Measures: []plan.Measure{count}}
	by := []plan.SortKey{{Column: count.Column, Desc: true}, {Column: value.Column, Desc: m.Func.IsDescending()}}
	only := plan.MustMeasure("min", value.Column) // which is NULL if there are no rows
	only.Column = m.Column
	return &plan.Aggregate{Input: &plan.Sort{Input: counted, Keys: by, Top: 1}, Measures: []plan.Measure{only}}
}
