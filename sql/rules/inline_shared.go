package rules

import "github.com/tsdb/tsdb/sql/plan"

// inlineShared stops holding rows that other rules have left with one reader,
// or none.
//
//	With(s, Filter(Recall s)) => Filter(s)
func inlineShared(w *plan.With) plan.Node {
	recalls := w.Recalls()
	if len(recalls) > 1 {
		return w
	}
	return everywhere(func(r *plan.Recall) plan.Node {
		if r.With != w {
			return r
		}
		return &plan.Project{Input: w.Shared, Bindings: r.Bindings()}
	})(w.Body)
}
