package decorrelate

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// pair joins the subquery's rows to the outer ones, by an inner, left or single
// join. Its last projections are computed after the join, where they can read
// the outer row and meet only the rows that matched.
func (u *use) pair(kind plan.JoinKind) {
	core, tail := u.peel()
	matched := u.guard
	switch a, _ := core.(*plan.Aggregate); {
	case isOneRow(core):
	case a != nil && plan.AtMostOneRow(a):
		u.top, tail = a, append(whenEmpty(a), tail...)
		right, on := u.flatten(a)
		u.rows = orderedJoin(plan.LeftJoin, u.rows, right, on...)
	default:
		if kind == plan.SingleJoin && plan.AtMostOneRow(core) {
			kind = plan.LeftJoin
		}
		right, on := u.flatten(core)
		if kind != plan.InnerJoin && len(tail) > 0 {
			found := &plan.Column{Name: "found", Type: vec.Bool}
			right, matched = plan.Extend(right, plan.Binding{Column: found, Expr: plan.Bool(true)}), guard{plan.NotNull(found)}
		}
		u.rows = orderedJoin(kind, u.rows, right, on...)
	}
	u.extend(tail, matched)
}

// peel separates the subquery's last projections, in the order in which they
// are computed, from the node under them.
func (u *use) peel() (core plan.Node, tail []plan.Binding) {
	for core = u.Root; u.depends(core); {
		switch n := core.(type) {
		case *plan.Project:
			core, tail = n.Input, append(slices.DeleteFunc(n.Bindings, plan.Binding.Passes), tail...)
			continue
		case *plan.Sort:
			if u.Question == plan.AskValue {
				core = n.Input
				continue
			}
		}
		break
	}
	return core, tail
}

// extend adds columns, each of which may read those before it, to the rows
// that pass a guard.
func (u *use) extend(bindings []plan.Binding, g guard) {
	for len(bindings) > 0 {
		ready := u.rows.Columns()
		end := slices.IndexFunc(bindings[1:], func(b plan.Binding) bool { return !within(b.Expr, ready) }) + 1
		if end == 0 {
			end = len(bindings)
		}
		for i := range end {
			bindings[i].Expr = g.only(u.expr(plan.Rewrite(bindings[i].Expr, u.constant), g))
		}
		u.rows, bindings = plan.Extend(u.rows, bindings[:end]...), bindings[end:]
	}
}

func isOneRow(n plan.Node) bool {
	v, ok := n.(*plan.Values)
	return ok && v.Rows.Rows == 1 && len(v.Output) == 0
}

// whenEmpty prepares an aggregate for an outer join, which pads with NULL where
// count and its like give something else. It gives those measures new columns,
// and returns the old ones' definitions.
func whenEmpty(a *plan.Aggregate) (bindings []plan.Binding) {
	for i, m := range a.Measures {
		if m.Func.Empty.Valid {
			a.Measures[i].Column = &plan.Column{Name: m.Column.Name, Type: m.Column.Type}
			padded := plan.MustApply("coalesce", a.Measures[i].Column, &plan.Const{Value: m.Func.Empty})
			bindings = append(bindings, plan.Binding{Column: m.Column, Expr: padded})
		}
	}
	return bindings
}
