package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// simplify puts a node's expressions in the forms that a scan runs on stored
// bytes, and removes a filter that no row, or every row, passes.
//
//	NOT (5 < a OR NOT p) => a <= 5 AND p
func simplify(n plan.Node) plan.Node {
	for _, e := range plan.Expressions(n) {
		*e = plan.Rewrite(*e, simplifyExpr)
	}
	switch n := n.(type) {
	case *plan.Filter:
		if c, ok := n.Cond.(*plan.Const); ok {
			return keepIf(c, n.Input)
		}
	case *plan.Scan:
		cond := plan.Connect(false, n.Where...)
		n.Where = nil
		if c, ok := cond.(*plan.Const); ok {
			return keepIf(c, n)
		}
		n.Where = plan.Conjuncts(cond)
	}
	return n
}

// keepIf returns n if cond is true, and otherwise none of its rows.
func keepIf(cond *plan.Const, n plan.Node) plan.Node {
	if plan.IsTrue(cond) {
		return n
	}
	return noRows(n)
}

// noRows returns a node with n's columns and no rows.
func noRows(n plan.Node) plan.Node {
	empty := &plan.Values{Output: n.Columns(), Rows: &vec.Batch{}}
	for _, c := range empty.Output {
		empty.Rows.Cols = append(empty.Rows.Cols, vec.New(c.Type))
	}
	return empty
}

// simplifyExpr simplifies an expression whose operands are simple already.
func simplifyExpr(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Logic:
		return plan.Connect(e.Or, e.Terms...)
	case *plan.Case:
		return plan.Choose(e.Branches, e.Else)
	case *plan.Call:
		return simplifyCall(e)
	}
	return e
}

func simplifyCall(call *plan.Call) plan.Expr {
	name := call.Func.Name
	mirrored := string(ast.Op(name).Mirrored())
	switch {
	case !slices.ContainsFunc(call.Args, plan.IsVariable):
		if folded, ok := plan.Fold(call.Func, call.Args...).(*plan.Const); ok {
			return folded
		}
	case name == "not":
		return negate(call.Args[0])
	case mirrored != "" && plan.IsConstant(call.Args[0]):
		return simplifyExpr(plan.MustApply(mirrored, call.Args[1], call.Args[0]))
	case mirrored != "" || name == "between" || name == "in":
		return adoptType(call)
	}
	return call
}

// negate returns NOT e, with the NOT as far inside as it goes.
func negate(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Logic:
		terms := make([]plan.Expr, len(e.Terms))
		for i, term := range e.Terms {
			terms[i] = negate(term)
		}
		return plan.Connect(!e.Or, terms...)
	case *plan.Call:
		if e.Func.Name == "not" {
			return e.Args[0]
		}
		if opposite := ast.Op(e.Func.Name).Opposite(); opposite != "" {
			return plan.MustApply(string(opposite), e.Args...)
		}
	}
	return plan.MustApply("not", e)
}
