package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// pushIntoJoin returns the rows of a join that meet the conjuncts. Those, and the
// join's own, go to the side that they read where its kind allows. One that can
// fail never meets a row that the join would have dropped first.
//
//	Filter(a.k = b.k AND a.k < 5, Join(a, b)) => Join(a[k < 5], b[k < 5], keys k)
func pushIntoJoin(j *plan.Join, conjuncts []plan.Expr) plan.Node {
	conjuncts = factorAll(conjuncts)
	if unmarked := unmark(j, conjuncts); unmarked != nil {
		return push(unmarked, conjuncts)
	}
	relaxSingle(j)
	tighten(j, conjuncts)
	p := placement{Join: j, sides: plan.SidesOf(j.Left, j.Right)}
	for _, e := range factorAll(j.Conjuncts()) {
		p.placeOwn(e)
	}
	for _, e := range conjuncts {
		p.placeAbove(e)
	}
	j.SetOn(p.on...)
	if dropsLeft(j.Kind) {
		tighten(j.Left, p.on)
	}
	if !j.Kind.PadsLeft() {
		tighten(j.Right, p.on)
	}
	left, right := p.left, p.right
	if !j.Kind.PadsLeft() {
		right = appendNew(right, forTwins(j.Keys, p.left, false))
	}
	if dropsLeft(j.Kind) {
		left = appendNew(left, forTwins(j.Keys, p.right, true))
	}
	j.Left, j.Right = push(j.Left, left), push(j.Right, right)
	return plan.Where(j, p.above...)
}

// dropsLeft reports whether a left row with no match leaves no trace.
func dropsLeft(k plan.JoinKind) bool {
	return k == plan.InnerJoin || k == plan.SemiJoin || k == plan.RightJoin
}

// keepsLeft reports whether every left row yields a row, and nothing else does.
func keepsLeft(k plan.JoinKind) bool {
	return k == plan.LeftJoin || k == plan.MarkJoin || k == plan.SingleJoin
}

// placement sorts conjuncts by where they are to run.
type placement struct {
	*plan.Join
	sides                  plan.Sides
	left, right, on, above []plan.Expr
}

// placeOwn places a conjunct of the join's condition.
func (p *placement) placeOwn(e plan.Expr) {
	if !p.sink(e, dropsLeft(p.Kind), !p.Kind.PadsLeft()) {
		p.on = append(p.on, e)
	}
}

// placeAbove places a conjunct of a filter on the join's rows.
func (p *placement) placeAbove(e plan.Expr) {
	switch unshielded := len(p.above) == 0 && !plan.Volatile(e); {
	case p.sink(e, !p.Kind.PadsLeft(), p.Kind.Pairs() && !p.Kind.PadsRight()):
	case unshielded && keepsLeft(p.Kind) && p.sides.Left.Supplies(e):
		p.left = append(p.left, e)
	case p.Kind == plan.InnerJoin && (unshielded || harmless(e)):
		p.on = append(p.on, e)
	default:
		p.above = append(p.above, e)
	}
}

// sink gives e to one of the sides allowed, and reports whether it could. If not,
// it gives them what e implies about them.
func (p *placement) sink(e plan.Expr, toLeft, toRight bool) bool {
	switch constant := plan.IsConstant(e); {
	case harmless(e) && toLeft && (constant || p.sides.Left.Supplies(e)):
		p.left = append(p.left, e)
	case harmless(e) && toRight && (constant || p.sides.Right.Supplies(e)):
		p.right = append(p.right, e)
	default:
		if toLeft {
			p.left = appendNew(p.left, implied(e, p.sides.Left))
		}
		if toRight {
			p.right = appendNew(p.right, implied(e, p.sides.Right))
		}
		return false
	}
	return true
}

// harmless reports whether e may be computed for any row, any number of times.
func harmless(e plan.Expr) bool { return !plan.CanFail(e) && !plan.Volatile(e) }

func containsExpr(list []plan.Expr, e plan.Expr) bool {
	return slices.ContainsFunc(list, func(other plan.Expr) bool { return plan.Equal(other, e) })
}

func appendNew(list, more []plan.Expr) []plan.Expr {
	for _, e := range more {
		if !containsExpr(list, e) {
			list = append(slices.Clip(list), e)
		}
	}
	return list
}

// forTwins restates conditions on the left keys of a join for its right side, or
// the reverse. A row there that fails them could match nothing.
func forTwins(keys []plan.JoinKey, conjuncts []plan.Expr, reverse bool) []plan.Expr {
	var twins []plan.Binding
	for _, key := range keys {
		from, to := key.Left, key.Right
		if reverse {
			from, to = to, from
		}
		if c, ok := from.(*plan.Column); ok && c.Type == to.ResultType() {
			twins = append(twins, plan.Binding{Column: c, Expr: to})
		}
	}
	copies, _ := split(conjuncts, through(interchangeable(twins), true))
	return copies
}

// unmark makes a semi or anti join of a mark join whose mark a conjunct demands
// or forbids. It returns nil if none does.
//
//	Filter(NOT mark, Join mark) => Join anti
func unmark(j *plan.Join, conjuncts []plan.Expr) plan.Node {
	switch {
	case j.Kind != plan.MarkJoin:
		return nil
	case containsExpr(conjuncts, j.Mark):
		j.Kind = plan.SemiJoin
	case containsExpr(conjuncts, negate(j.Mark)):
		j.Kind = plan.AntiJoin
	default:
		return nil
	}
	mark := plan.Binding{Column: j.Mark, Expr: plan.Bool(j.Kind == plan.SemiJoin)}
	j.Mark = nil
	return plan.Extend(j, mark)
}

// bare returns n without the projections on top of it that only pass columns.
func bare(n plan.Node) plan.Node {
	for {
		p, ok := n.(*plan.Project)
		if !ok || slices.ContainsFunc(p.Bindings, func(b plan.Binding) bool { return !b.Passes() }) {
			return n
		}
		n = p.Input
	}
}
