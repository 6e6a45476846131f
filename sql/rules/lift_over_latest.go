package rules

import "github.com/tsdb/tsdb/sql/plan"

// liftOverLatest computes a projection for the latest rows alone.
//
//	Latest(keys k, Project(ts, k, f(a))) => Project(ts, k, f(a), Latest(keys k))
func liftOverLatest(l *plan.Latest) plan.Node {
	p, ok := l.Input.(*plan.Project)
	if !ok || !passes(p, l.Time) || !passes(p, l.Keys...) {
		return l
	}
	l.Input = p.Input
	p.Input = liftOverLatest(l)
	return p
}
