package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// maxFactored is the most conjuncts in a branch of an OR that are looked for in
// the other branches, which takes time in the square of their number.
const maxFactored = 64

// factorAll takes out of each OR what all its branches demand, which may then
// be a join's key.
//
//	(k AND p) OR (k AND q) => k AND (p OR q)
func factorAll(conjuncts []plan.Expr) []plan.Expr {
	var factored []plan.Expr
	for _, e := range conjuncts {
		factored = append(factored, factor(e)...)
	}
	return factored
}

func factor(e plan.Expr) []plan.Expr {
	branches := branchesOf(e)
	if branches == nil || len(branches[0]) > maxFactored || plan.Volatile(e) {
		return []plan.Expr{e}
	}
	common := slices.DeleteFunc(slices.Clone(branches[0]), func(term plan.Expr) bool {
		return plan.CanFail(term) || slices.ContainsFunc(branches[1:], func(branch []plan.Expr) bool { return !containsExpr(branch, term) })
	})
	if len(common) == 0 {
		return []plan.Expr{e}
	}
	rest := make([]plan.Expr, len(branches))
	for i, branch := range branches {
		rest[i] = plan.And(slices.DeleteFunc(branch, func(term plan.Expr) bool { return containsExpr(common, term) })...)
	}
	return append(common, plan.Connect(true, rest...))
}

// branchesOf returns the conjuncts of each term of an OR, or nil if e is not one.
func branchesOf(e plan.Expr) (branches [][]plan.Expr) {
	if or, ok := e.(*plan.Logic); ok && or.Or {
		for _, term := range or.Terms {
			branches = append(branches, plan.Conjuncts(term))
		}
	}
	return branches
}

// implied returns what an OR demands of one side alone, if anything.
//
//	(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) => a.x = 1 OR a.x = 3
func implied(e plan.Expr, side plan.Side) []plan.Expr {
	var terms []plan.Expr
	for _, branch := range branchesOf(e) {
		own := slices.DeleteFunc(branch, func(term plan.Expr) bool { return !side.Supplies(term) || !harmless(term) })
		if len(own) == 0 {
			return nil
		}
		terms = append(terms, plan.And(own...))
	}
	if terms == nil {
		return nil
	}
	return factor(plan.Connect(true, terms...))
}
