// Package decorrelate turns subqueries into joins. It is not public API.
//
// The binder leaves a subquery as a call within an expression, or as a
// [plan.Lateral]. Here each becomes a join under the node that holds it, which
// keeps the outer rows' order. No subquery is ever run once for each row:
//
//   - A value that depends on no outer row is computed at once, so that the
//     optimizer sees a constant (constant.go).
//   - Conditions on the outer row are pulled out of the subquery, and become
//     those of the join (pull.go).
//   - Where they cannot be, the distinct outer values are pushed down to the
//     subquery's tables, and every node above works on each value's rows apart
//     (push.go). This is the method of Neumann and Kemper's "Unnesting Arbitrary
//     Queries".
//
// Outer subqueries go first, so the plan around a call never has parameters.
package decorrelate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// copyBudget bounds the size of the copies of one statement's subqueries, apart
// from the first of each. Aliases can double their number at each level of nesting.
const copyBudget = 50_000

// Planner rewrites the plans of one statement. After an error it is of no use.
type Planner struct {
	run       func(plan.Node) (*vec.Batch, error)
	constants map[*plan.Subquery]plan.Expr
	rewritten map[*plan.With]bool
	fixed     map[*plan.With]bool // by [Planner.fixChance]
	used      map[*plan.Subquery]bool
	copied    int
	// err is the first error. Rewriting goes on, but opens no more subqueries.
	err error
}

// New returns a planner that computes constants with run, unless that is nil.
func New(run func(plan.Node) (*vec.Batch, error)) *Planner {
	return &Planner{
		run: run, constants: map[*plan.Subquery]plan.Expr{}, used: map[*plan.Subquery]bool{},
		rewritten: map[*plan.With]bool{}, fixed: map[*plan.With]bool{},
	}
}

// Finish takes a bound plan apart, and returns one that can run.
func (p *Planner) Finish(n plan.Node) (plan.Node, error) {
	if n = p.rewrite(n); p.err != nil {
		return nil, p.err
	}
	return plan.PlaceShared(n), nil
}

// Run returns the rows of a bound plan, which stays as it is.
func (p *Planner) Run(n plan.Node) (*vec.Batch, error) {
	if p.run == nil {
		return nil, errors.New("a query cannot be run here")
	}
	if plan.Unsettled(n) {
		return nil, fmt.Errorf("a query that reads an outer or a recursive one is %w here", ast.ErrUnsupported)
	}
	if err := p.fixChance(n); err != nil {
		return nil, err
	}
	if n = p.rewrite(plan.Copy(n)); p.err != nil {
		return nil, p.err
	}
	whole := plan.Copier{Deep: true}
	return p.run(plan.PlaceShared(whole.Node(n)))
}

// fixChance puts their rows in place of the volatile plans that n shares with the
// rest of the statement, which would otherwise draw other values than n has.
func (p *Planner) fixChance(n plan.Node) (err error) {
	plan.EachWithin(n, func(n plan.Node) {
		r, ok := n.(*plan.Recall)
		if !ok || p.fixed[r.With] || err != nil {
			return
		}
		p.fixed[r.With] = true
		if shared := r.With.Shared; !plan.AnyExpr(shared, plan.Volatile) {
			err = p.fixChance(shared)
		} else {
			rows := &plan.Values{Output: shared.Columns()}
			if rows.Rows, err = p.Run(shared); err == nil {
				r.With.Shared = rows
			}
		}
	})
	return err
}

// rewrite returns a node with n's columns and rows, and no subquery.
func (p *Planner) rewrite(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Recall:
		if !p.rewritten[n.With] {
			p.rewritten[n.With] = true
			n.With.Shared = p.rewrite(n.With.Shared)
		}
	case *plan.Filter:
		narrowLateral(n)
	}
	for _, input := range n.Inputs() {
		*input = p.rewrite(*input)
	}
	if p.err != nil || !plan.Holds(n, plan.HasSubquery) {
		return n
	}
	for _, e := range plan.Expressions(n) {
		*e = plan.Rewrite(*e, p.constant)
	}
	columns := n.Columns()
	return plan.Exactly(p.lift(n), columns)
}

// lift moves n's own subqueries into joins. The result may have more columns.
func (p *Planner) lift(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		o := p.outer(n.Input)
		o.filter(plan.Conjuncts(n.Cond))
		return o.rows
	case *plan.Lateral:
		o := p.outer(n.Left)
		o.lateral(n)
		return o.rows
	case *plan.Join:
		return p.liftFromJoin(n)
	}
	for _, input := range n.Inputs() {
		o := p.outer(*input)
		for _, e := range plan.Expressions(n) {
			*e = o.supplied(*e, func(plan.Expr) bool { return true })
		}
		*input = o.rows
	}
	for _, e := range plan.Expressions(n) {
		if s := firstSubquery(*e); s != nil {
			p.refuse(s, "a subquery that reads both sides of a time-series join")
		}
	}
	return n
}

// liftFromJoin handles the subqueries of ON.
func (p *Planner) liftFromJoin(j *plan.Join) plan.Node {
	on := j.Conjuncts()
	if j.Kind == plan.InnerJoin {
		plain, rest := plainFirst(on)
		o := p.outer(rejoin(j, plain))
		o.filter(rest)
		return o.rows
	}
	// Asking every row of one side is cheapest, unless that may raise an error.
	for _, side := range j.Inputs() {
		o := p.outer(*side)
		for i := range on {
			on[i] = o.supplied(on[i], func(call plan.Expr) bool { return j.Kind == plan.FullJoin || !plan.CanFail(call) })
		}
		*side = o.rows
	}
	s := firstSubquery(plan.And(on...))
	switch {
	case s == nil:
		return rejoin(j, on)
	case j.Kind == plan.FullJoin:
		p.refuse(s, "a subquery that reads both sides of a FULL JOIN")
		return j
	case j.Kind == plan.RightJoin:
		j.Kind, j.Left, j.Right = plan.LeftJoin, j.Right, j.Left
	}
	matches := plan.Subquery{Root: j.Right, Outputs: j.Right.Columns(), Place: s.Place}
	return p.lift(plan.NewLateral(j.Kind, j.Left, matches, plan.Arguments{}, on...))
}

// narrowLateral applies what it can of a filter before the lateral join under
// it, since the optimizer could not take it to the values that are pushed down.
func narrowLateral(f *plan.Filter) {
	for l, ok := f.Input.(*plan.Lateral); ok; l, ok = l.Left.(*plan.Lateral) {
		var early, late []plan.Expr
		left := l.Left.Columns()
		for _, e := range plan.Conjuncts(f.Cond) {
			if within(e, left) && !plan.CanFail(e) && !plan.Volatile(e) {
				early = append(early, e)
			} else {
				late = append(late, e)
			}
		}
		if len(early) > 0 {
			l.Left, f.Cond = plan.Where(l.Left, early...), plan.And(late...)
		}
	}
}

// spend charges the budget for a copy of n.
func (p *Planner) spend(s *plan.Subquery, n plan.Node) {
	if p.copied += plan.Size(n); p.copied > copyBudget {
		p.fail(s, errors.New("the statement is too large once its subqueries are written out"))
	}
}

func (p *Planner) refuse(s *plan.Subquery, what string) {
	p.fail(s, fmt.Errorf("%s is %w", what, ast.ErrUnsupported))
}

func (p *Planner) fail(s *plan.Subquery, err error) {
	if p.err == nil {
		p.err = s.Place(err)
	}
}

// firstSubquery returns a subquery that e calls, or nil.
func firstSubquery(e plan.Expr) (first *plan.Subquery) {
	plan.Contains(e, func(e plan.Expr) bool {
		first, _ = e.(*plan.Subquery)
		return first != nil
	})
	return first
}

// rejoin returns j with other conditions.
func rejoin(j *plan.Join, on []plan.Expr) *plan.Join {
	again := plan.NewJoin(j.Kind, j.Left, j.Right, on...)
	again.Mark, again.Ordered = j.Mark, j.Ordered
	return again
}

func orderedJoin(kind plan.JoinKind, left, right plan.Node, on ...plan.Expr) *plan.Join {
	j := plan.NewJoin(kind, left, right, on...)
	j.Ordered = true
	return j
}

// among returns those of the columns that e reads.
func among(columns []*plan.Column, e ...plan.Expr) []*plan.Column {
	return slices.DeleteFunc(plan.ColumnsOf(e...), func(c *plan.Column) bool { return !slices.Contains(columns, c) })
}

// within reports whether e reads no other columns than these.
func within(e plan.Expr, columns []*plan.Column) bool {
	return len(among(columns, e)) == len(plan.ColumnsOf(e))
}

func not(e plan.Expr) plan.Expr { return plan.MustApply("not", e) }

func isNull(e plan.Expr) plan.Expr { return plan.MustApply("is_null", e) }

func same(a, b plan.Expr) plan.Expr { return plan.MustApply("not_distinct", a, b) }
