package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// mergeProjects makes two projections one.
//
//	Project(b * 2, Project(a + 1 AS b)) => Project((a + 1) * 2)
func mergeProjects(p *plan.Project) plan.Node {
	absorb(p, &p.Input)
	return p
}

// inlineIntoAggregate lets an aggregate compute its own arguments, which shows
// them to the other rules and puts it next to its scan.
//
//	Aggregate(sum(b), Project(a + 1 AS b)) => Aggregate(sum(a + 1))
func inlineIntoAggregate(a *plan.Aggregate) plan.Node {
	if p, ok := a.Input.(*plan.Project); ok && (a.Bucket == nil || passes(p, a.Bucket.Time)) {
		absorb(a, &a.Input)
	}
	return a
}

// absorb writes a projection into the expressions of the node that reads it,
// unless that would repeat volatile or costly work.
func absorb(n plan.Node, input *plan.Node) {
	p, ok := (*input).(*plan.Project)
	if !ok {
		return
	}
	places := plan.Expressions(n)
	uses := make(map[*plan.Column]int, len(p.Bindings))
	for _, e := range places {
		eachColumn(*e, func(c *plan.Column) { uses[c]++ })
	}
	if slices.ContainsFunc(p.Bindings, func(b plan.Binding) bool { return uses[b.Column] > 1 && !cheap(b.Expr) }) {
		return
	}
	defs := define(p.Bindings)
	for _, e := range places {
		*e = defs.inline(*e)
	}
	*input = p.Input
}

// passes reports whether p passes all of the columns through.
func passes(p *plan.Project, columns ...*plan.Column) bool {
	for _, c := range columns {
		if !slices.Contains(p.Bindings, plan.Binding{Column: c, Expr: c}) {
			return false
		}
	}
	return true
}

// dropIdleProject removes a projection that yields its input as it is.
func dropIdleProject(p *plan.Project) plan.Node {
	if slices.Equal(p.Bindings, plan.Pass(p.Input.Columns())) {
		return p.Input
	}
	return p
}
