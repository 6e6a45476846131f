package decorrelate

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// outer is rows that gain, as columns, the answers of subqueries.
type outer struct {
	*Planner
	rows    plan.Node
	answers []answer
}

func (p *Planner) outer(rows plan.Node) *outer { return &outer{Planner: p, rows: rows} }

// guard lists the conditions under which a row reaches an expression. None of
// them can fail or be NULL.
type guard []plan.Expr

func (g guard) and(cond plan.Expr) guard { return append(slices.Clip(g), cond) }

// only returns e for the rows that pass g, and NULL for the others.
func (g guard) only(e plan.Expr) plan.Expr {
	return plan.OnlyIf(plan.And(g...), e)
}

// answer is the value of a call, for the rows that pass a guard.
type answer struct {
	call, value plan.Expr
	guard       guard
}

// supplied is [outer.expr] for an expression that may read other rows too. It
// replaces just the calls that the rows have the arguments of, and that suit.
func (o *outer) supplied(e plan.Expr, suits func(call plan.Expr) bool) plan.Expr {
	if !plan.HasSubquery(e) {
		return e
	}
	if within(e, o.rows.Columns()) && suits(e) {
		return o.expr(e, nil)
	}
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		if _, callee := operand.(*plan.Subquery); callee {
			return operand
		}
		return o.supplied(operand, suits)
	})
}

// expr returns e with its subqueries replaced by what the rows now hold.
func (o *outer) expr(e plan.Expr, g guard) plan.Expr {
	if !plan.HasSubquery(e) || o.err != nil {
		return e
	}
	if s, _ := plan.SubqueryOf(e); s != nil {
		return o.answer(e, g)
	}
	switch e := e.(type) {
	case *plan.Logic:
		return o.logic(e, g)
	case *plan.Case:
		return o.choice(e, g)
	}
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr { return o.expr(operand, g) })
}

func (o *outer) logic(l *plan.Logic, g guard) plan.Expr {
	terms, last := slices.Clone(l.Terms), lastRisky(l.Terms)
	for i := range terms {
		if terms[i] = o.expr(terms[i], g); i < last {
			terms[i] = o.hold(terms[i], g)
			g = g.and(not(same(terms[i], plan.Bool(l.Or))))
		}
	}
	return &plan.Logic{Or: l.Or, Terms: terms}
}

func (o *outer) choice(c *plan.Case, g guard) plan.Expr {
	var parts []plan.Expr
	for _, b := range c.Branches {
		parts = append(parts, b.When, b.Then)
	}
	last := lastRisky(append(parts, c.Else))
	branches := make([]plan.Branch, len(c.Branches))
	for i, b := range c.Branches {
		when, taken := o.expr(b.When, g), g
		if 2*i < last {
			when = o.hold(when, g)
			met := same(when, plan.Bool(true))
			taken, g = g.and(met), g.and(not(met))
		}
		branches[i] = plan.Branch{When: when, Then: o.expr(b.Then, taken)}
	}
	return &plan.Case{Branches: branches, Else: o.expr(c.Else, g)}
}

// lastRisky returns the place of the last expression with a subquery that can
// fail, or -1. Only such a subquery needs a guard.
func lastRisky(exprs []plan.Expr) int {
	for i, e := range slices.Backward(exprs) {
		if plan.Contains(e, func(e plan.Expr) bool {
			s, _ := plan.SubqueryOf(e)
			return s != nil && plan.CanFail(e)
		}) {
			return i
		}
	}
	return -1
}

// hold computes e once, for the rows that pass g, and returns its column.
func (o *outer) hold(e plan.Expr, g guard) plan.Expr {
	if _, held := e.(*plan.Column); held || plan.IsConstant(e) {
		return e
	}
	column := &plan.Column{Name: e.String(), Type: e.ResultType()}
	o.rows = plan.Extend(o.rows, plan.Binding{Column: column, Expr: g.only(e)})
	return column
}

func (o *outer) answer(call plan.Expr, g guard) plan.Expr {
	if !plan.CanFail(call) {
		g = nil
	}
	for _, a := range o.answers {
		if plan.Equal(a.call, call) && len(a.guard) <= len(g) && slices.Equal(a.guard, g[:len(a.guard)]) {
			return a.value
		}
	}
	var value plan.Expr
	if u := o.use(call, g); u.Question == plan.AskValue {
		u.pair(plan.SingleJoin)
		value = u.Outputs[0]
	} else {
		value = u.mark()
	}
	o.answers = append(o.answers, answer{call, value, g})
	return value
}

// filter keeps the rows that meet the conjuncts.
func (o *outer) filter(conjuncts []plan.Expr) {
	plain, rest := plainFirst(conjuncts)
	o.rows = plan.Where(o.rows, plain...)
	for _, cond := range rest {
		call, negated := withoutNots(cond)
		if s, _ := plan.SubqueryOf(call); s != nil && s.Question != plan.AskValue && o.err == nil {
			o.use(call, nil).keep(!negated)
		} else {
			cond = o.expr(cond, nil)
			o.rows = plan.Where(o.rows, cond)
		}
	}
}

// plainFirst separates the conjuncts that can go before all the subqueries.
func plainFirst(conjuncts []plan.Expr) (plain, rest []plan.Expr) {
	for _, e := range conjuncts {
		if plan.HasSubquery(e) || len(rest) > 0 && plan.CanFail(e) {
			rest = append(rest, e)
		} else {
			plain = append(plain, e)
		}
	}
	return plain, rest
}

func withoutNots(e plan.Expr) (_ plan.Expr, negated bool) {
	for {
		call, ok := e.(*plan.Call)
		if !ok || call.Func.Name != "not" {
			return e, negated
		}
		e, negated = call.Args[0], !negated
	}
}

func (o *outer) lateral(l *plan.Lateral) {
	u := o.use(l.Call, nil)
	if !l.Kind.Pairs() {
		u.keep(l.Kind == plan.SemiJoin)
		return
	}
	u.pair(l.Kind)
	bindings := plan.Pass(u.Outputs)
	for i := range bindings {
		bindings[i].Column = l.Output[i]
	}
	o.rows = plan.Extend(o.rows, bindings...)
}

// use is one copy of a subquery, which reads columns of the outer rows where
// the original has parameters.
type use struct {
	*outer
	plan.Subquery
	guard guard
	// free lists the outer columns that it may read.
	free []*plan.Column
	// top is an aggregate without keys that is allowed to yield nothing for an
	// outer row that has no input.
	top *plan.Aggregate
}

func (o *outer) use(call plan.Expr, g guard) *use {
	s, args := plan.SubqueryOf(call)
	if o.used[s] {
		o.spend(s, s.Root)
	}
	o.used[s] = true
	c := plan.Copier{Params: plan.Arguments{}}
	values := make([]plan.Expr, len(args))
	for i, arg := range args {
		values[i] = o.hold(o.expr(arg, g), g)
		c.Params[s.Params[i]] = values[i]
	}
	u := &use{outer: o, Subquery: *s, guard: g, free: plan.ColumnsOf(values...)}
	u.Root, u.Outputs, u.Test = c.Node(s.Root), c.Columns(s.Outputs), c.Expr(s.Test)
	return u
}

// reads reports whether e reads an outer column.
func (u *use) reads(e plan.Expr) bool { return len(among(u.free, e)) > 0 }

// depends reports whether n's rows may differ from one outer row to the next.
func (u *use) depends(n plan.Node) bool { return len(u.free) > 0 && plan.AnyExpr(n, u.reads) }

// flatten returns a node that reads no outer column, and conditions that pick
// from it the rows that n has for an outer row.
func (u *use) flatten(n plan.Node) (plan.Node, []plan.Expr) {
	flat, on, ok := u.pull(n)
	if ok {
		on = u.shield(on)
	} else {
		flat, on = u.throughDomain(n)
	}
	return u.rewrite(flat), append(on, u.guard...)
}
