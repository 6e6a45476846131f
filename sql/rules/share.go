package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// maxCandidates is how many costly expressions of a node are compared with one
// another, which takes time in the square of their number.
const maxCandidates = 256

// shareMeasures computes equal measures once.
//
//	Aggregate(sum(a) AS s, sum(a) AS t) => Project(s, s AS t, Aggregate(sum(a) AS s))
func shareMeasures(a *plan.Aggregate) plan.Node {
	if len(a.Measures) < 2 {
		return a
	}
	defs, byText := definitions{}, make(map[string][]plan.Measure, len(a.Measures))
	for _, m := range a.Measures {
		text := m.Call()
		if first := slices.IndexFunc(byText[text], m.Equal); first >= 0 {
			defs[m.Column] = byText[text][first].Column
		} else {
			byText[text] = append(byText[text], m)
		}
	}
	return computeAbove(a, defs)
}

// shareSubexpressions computes once, below a projection or an aggregate, each
// costly expression that it would compute twice for every row.
//
//	Project(lower(s), length(lower(s))) => Project(l, length(l), Project(lower(s) AS l))
func shareSubexpressions(n plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Project, *plan.Aggregate:
	default:
		return n
	}
	places := plan.Expressions(n)
	shared := repeated(places)
	if len(shared) == 0 {
		return n
	}
	for _, e := range places {
		*e = plan.Reuse(*e, shared)
	}
	input := n.Inputs()[0]
	*input = shareSubexpressions(&plan.Project{Input: *input, Bindings: append(plan.Pass((*input).Columns()), shared...)})
	return n
}

// repeated binds the largest costly parts that occur more than once. It does not
// look inside CASE, AND and OR, whose operands some rows never reach.
func repeated(places []*plan.Expr) []plan.Binding {
	var seen, shared []plan.Binding
	for _, place := range places {
		plan.Walk(*place, func(e plan.Expr) bool {
			if cheap(e) || len(seen) == maxCandidates {
				return false
			}
			same := func(b plan.Binding) bool { return plan.Equal(b.Expr, e) }
			if !slices.ContainsFunc(seen, same) || plan.Volatile(e) {
				seen = append(seen, plan.Binding{Expr: e})
				_, call := e.(*plan.Call)
				return call
			}
			if !slices.ContainsFunc(shared, same) {
				shared = append(shared, plan.Define(e))
			}
			return false
		})
	}
	return shared
}
