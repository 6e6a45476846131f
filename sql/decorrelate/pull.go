package decorrelate

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// pull takes out of n the conditions that read the outer row, and returns what
// is left. The nodes that they pass then see more rows, so none of those may be
// able to fail. It leaves n alone.
//
//	Aggregate(avg(v), Filter(k = outer.k, t)) => Aggregate(keys k, avg(v), t) on k = outer.k
func (u *use) pull(n plan.Node) (flat plan.Node, on []plan.Expr, ok bool) {
	if !u.depends(n) {
		return n, nil, true
	}
	input, on, ok := u.pull(*n.Inputs()[0])
	if !ok {
		return nil, nil, false
	}
	switch n := n.(type) {
	case *plan.Filter:
		local, on, ok := u.sift(plan.Conjuncts(n.Cond), on)
		return plan.Where(input, local...), on, ok
	case *plan.Join:
		return u.pullJoin(*n, input, on)
	}
	if plan.Holds(n, u.reads) || plan.Holds(n, plan.CanFail) {
		return nil, nil, false
	}
	switch n := n.(type) {
	case *plan.Project:
		return &plan.Project{Input: input, Bindings: passing(n.Bindings, among(input.Columns(), on...))}, on, true
	case *plan.Sort:
		return &plan.Sort{Input: input, Keys: n.Keys}, on, true
	case *plan.Latest:
		input, keys, on, ok := u.equated(input, on)
		return &plan.Latest{Input: input, Time: n.Time, Keys: union(n.Keys, keys)}, on, ok
	case *plan.Aggregate:
		input, keys, on, ok := u.equated(input, on)
		keyed := *n
		keyed.Input, keyed.Keys = input, passing(n.Keys, keys)
		return &keyed, on, ok && !fromFirst(n) && (n == u.top || !plan.AtMostOneRow(n))
	}
	return nil, nil, false
}

// sift divides conjuncts into those that stay, and those that join the pulled ones.
func (u *use) sift(conjuncts, pulled []plan.Expr) (local, on []plan.Expr, ok bool) {
	for _, e := range conjuncts {
		switch {
		case !u.reads(e) && (len(pulled) == 0 || !plan.CanFail(e)):
			local = append(local, e)
		case plan.HasSubquery(e) || plan.Volatile(e):
			return nil, nil, false
		default:
			pulled = append(pulled, e)
		}
	}
	return local, pulled, true
}

func (u *use) pullJoin(j plan.Join, left plan.Node, on []plan.Expr) (plan.Node, []plan.Expr, bool) {
	j.Left = left
	if j.Kind != plan.InnerJoin {
		keepsLeft := !j.Kind.PadsLeft() && j.Kind != plan.SingleJoin
		return &j, on, keepsLeft && !u.depends(j.Right) && !plan.Holds(&j, u.reads) && !plan.Holds(&j, plan.CanFail)
	}
	right, more, ok := u.pull(j.Right)
	if !ok {
		return nil, nil, false
	}
	local, on, ok := u.sift(j.Conjuncts(), append(on, more...))
	j.Right = right
	return rejoin(&j, local), on, ok
}

// equated succeeds if each condition ignores the input, or equates a value of it
// with one of the outer row. The rows for an outer row are then those with one
// value of some keys, which it adds to the input and has the conditions read.
func (u *use) equated(input plan.Node, on []plan.Expr) (_ plan.Node, keys []*plan.Column, restated []plan.Expr, ok bool) {
	for _, cond := range on {
		if !within(cond, u.free) {
			call, inner := u.equality(cond)
			if call == nil {
				return nil, nil, nil, false
			}
			key := plan.Define(call.Args[inner])
			if !key.Passes() {
				input = plan.Extend(input, key)
			}
			keys, cond = union(keys, []*plan.Column{key.Column}), withArg(call, inner, key.Column)
		}
		restated = append(restated, cond)
	}
	return input, keys, restated, true
}

// equality returns cond, with the place of its inner side, if it equates a value
// of the outer row with one of the subquery's that cannot fail.
func (u *use) equality(cond plan.Expr) (_ *plan.Call, inner int) {
	if call, ok := cond.(*plan.Call); ok && (call.Func.Name == "=" || call.Func.Name == "not_distinct") {
		for inner, arg := range call.Args {
			if !u.reads(arg) && !plan.CanFail(arg) && within(call.Args[1-inner], u.free) {
				return call, inner
			}
		}
	}
	return nil, 0
}

// shield keeps each pulled condition that can fail from the rows that the
// guard, or an earlier condition, excludes. An equality stays one, to be a key.
func (u *use) shield(on []plan.Expr) []plan.Expr {
	all, ofOuter := u.guard, u.guard
	for i, cond := range on {
		if call, inner := u.equality(cond); call != nil && plan.CanFail(cond) {
			on[i] = withArg(call, 1-inner, ofOuter.only(call.Args[1-inner]))
		} else if plan.CanFail(cond) {
			on[i] = all.only(cond)
		}
		met := same(on[i], plan.Bool(true))
		if all = all.and(met); within(on[i], u.free) {
			ofOuter = ofOuter.and(met)
		}
	}
	return on
}

func withArg(call *plan.Call, place int, arg plan.Expr) *plan.Call {
	args := slices.Clone(call.Args)
	args[place] = arg
	return &plan.Call{Func: call.Func, Args: args}
}

// passing returns bindings that also pass columns through.
func passing(bindings []plan.Binding, columns []*plan.Column) []plan.Binding {
	return union(bindings, plan.Pass(columns))
}

func union[T comparable](list, more []T) []T {
	list = slices.Clone(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func fromFirst(a *plan.Aggregate) bool { return a.Bucket != nil && a.Bucket.FromFirst }
