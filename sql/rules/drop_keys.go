package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// dropDependentKeys computes, once for each group, the keys that are constants
// or functions of other keys. One key stays, as empty input has no groups.
//
//	Aggregate(keys a, a - 1, 7) => Project(a, a - 1, 7, Aggregate(keys a))
func dropDependentKeys(a *plan.Aggregate) plan.Node {
	kept := slices.Clone(a.Keys)
	var dropped []plan.Binding
	for i, key := range slices.Backward(a.Keys) {
		if key.Passes() || plan.Volatile(key.Expr) || len(kept) == 1 && a.Bucket == nil {
			continue
		}
		others := slices.Delete(slices.Clone(kept), i, i+1)
		if sources := interchangeable(others); define(sources).covers(plan.Reuse(key.Expr, sources)) {
			kept, dropped = others, append(dropped, key)
		}
	}
	defs, sources := definitions{}, interchangeable(kept)
	for _, key := range dropped {
		defs[key.Column] = plan.Reuse(key.Expr, sources)
	}
	return computeAbove(a, defs)
}
