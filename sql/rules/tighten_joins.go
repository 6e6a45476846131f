package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// tighten stops the outer joins at the top of n from making up rows that one of
// the conjuncts would drop.
//
//	Filter(b.x > 0, Join left(a, b)) => Filter(b.x > 0, Join inner(a, b))
func tighten(n plan.Node, conjuncts []plan.Expr) {
	j, ok := bare(n).(*plan.Join)
	if !ok || len(conjuncts) == 0 {
		return
	}
	refused := func(input plan.Node) bool {
		side := plan.SideOf(input)
		return slices.ContainsFunc(conjuncts, func(e plan.Expr) bool { return refusesNulls(e, side) })
	}
	switch {
	case j.Kind == plan.LeftJoin && refused(j.Right):
		j.Kind = plan.InnerJoin
	case j.Kind == plan.FullJoin && refused(j.Right):
		j.Kind = plan.RightJoin
	}
	switch {
	case j.Kind == plan.RightJoin && refused(j.Left):
		j.Kind = plan.InnerJoin
	case j.Kind == plan.FullJoin && refused(j.Left):
		j.Kind = plan.LeftJoin
	}
	if !j.Kind.PadsLeft() {
		tighten(j.Left, conjuncts)
	}
	if j.Kind.Pairs() && !j.Kind.PadsRight() {
		tighten(j.Right, conjuncts)
	}
}

// refusesNulls reports whether e cannot be true when all of a side is NULL.
func refusesNulls(e plan.Expr, side plan.Side) bool {
	switch e := e.(type) {
	case *plan.Logic:
		if e.Or {
			return !slices.ContainsFunc(e.Terms, func(term plan.Expr) bool { return !refusesNulls(term, side) })
		}
		return slices.ContainsFunc(e.Terms, func(term plan.Expr) bool { return refusesNulls(term, side) })
	case *plan.Call:
		if e.Func.Name == "between" {
			return slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return yieldsNull(arg, side) })
		}
		if e.Func.Name != "not" {
			break
		}
		if test, ok := e.Args[0].(*plan.Call); ok && test.Func.Name == "is_null" {
			return yieldsNull(test.Args[0], side)
		}
	}
	return yieldsNull(e, side)
}

// yieldsNull reports whether e is NULL when all of a side is.
func yieldsNull(e plan.Expr, side plan.Side) bool {
	switch e := e.(type) {
	case *plan.Column:
		return side[e]
	case *plan.Const:
		return !e.Value.Valid
	case *plan.Case:
		return yieldsNull(e.Else, side) && !slices.ContainsFunc(e.Branches, func(b plan.Branch) bool { return !yieldsNull(b.Then, side) })
	case *plan.Call:
		if e.Func.Name == "in" {
			return yieldsNull(e.Args[0], side)
		}
		return e.Func.Strict && slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return yieldsNull(arg, side) })
	}
	return false
}

// relaxSingle makes a left join of a single join that cannot find two matches,
// and an inner join of one that must find one.
func relaxSingle(j *plan.Join) {
	if j.Kind == plan.SingleJoin {
		var keys []plan.Expr
		for _, key := range j.Keys {
			keys = append(keys, key.Right)
		}
		if uniqueBy(j.Right, keys) {
			j.Kind = plan.LeftJoin
		}
	}
	if j.Kind == plan.LeftJoin && len(j.Keys) == 0 && j.Cond == nil && oneRow(j.Right) {
		j.Kind = plan.InnerJoin
	}
}

// uniqueBy reports whether no two rows of n can agree on all of the keys.
func uniqueBy(n plan.Node, keys []plan.Expr) bool {
	switch n := n.(type) {
	case *plan.Project:
		var origins []plan.Expr
		for _, b := range n.Bindings {
			if containsExpr(keys, b.Column) {
				origins = append(origins, b.Expr)
			}
		}
		return uniqueBy(n.Input, origins)
	case *plan.Aggregate:
		return n.Bucket == nil && !slices.ContainsFunc(n.Keys, func(key plan.Binding) bool { return !containsExpr(keys, key.Column) })
	case *plan.Limit:
		return n.Count == 0 || n.Count == 1 || uniqueBy(n.Input, keys)
	case *plan.Filter, *plan.Sort:
		return uniqueBy(*n.Inputs()[0], keys)
	}
	return oneRow(n)
}

// oneRow reports whether n is certain to have exactly one row.
func oneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return oneRow(n.Input)
	case *plan.Recall:
		return n.With.Shared != nil && oneRow(n.With.Shared)
	case *plan.Aggregate:
		return n.Bucket == nil && len(n.Keys) == 0
	case *plan.Values:
		return n.Rows.Rows == 1
	}
	return false
}
