package rules

import (
	"maps"

	"github.com/tsdb/tsdb/sql/plan"
)

// pushFilters moves each conjunct as far down as leaves the answer alone, and
// at best into a scan. Nothing passes a Fill, a Limit or a sort's Top.
//
//	Filter(k = 1 AND n > 9, Aggregate(keys k, Scan)) => Filter(n > 9, Aggregate(keys k, Scan[k = 1]))
func pushFilters(n plan.Node) plan.Node { return push(n, nil) }

// push returns the rows of n that meet the conjuncts.
func push(n plan.Node, conjuncts []plan.Expr) plan.Node {
	if f, ok := n.(*plan.Filter); ok {
		return push(f.Input, append(plan.Conjuncts(f.Cond), conjuncts...))
	}
	if j, ok := n.(*plan.Join); ok {
		return pushIntoJoin(j, conjuncts)
	}
	if len(conjuncts) == 0 {
		rewriteInputs(n, pushFilters)
		return n
	}
	below, above := split(conjuncts, gate(n))
	switch n := n.(type) {
	case *plan.Scan:
		n.Where = append(n.Where, below...)
	case *plan.AsofJoin:
		n.Left, n.Right = push(n.Left, below), push(n.Right, forTwins(n.Keys, below, false))
	case *plan.WindowJoin:
		n.Left, n.Right = push(n.Left, below), push(n.Right, forTwins(n.Keys, below, false))
	case *plan.Union:
		for i, part := range n.Parts {
			n.Parts[i].Input = push(part.Input, forPart(n, part, below))
		}
	default:
		for _, input := range n.Inputs() {
			*input, below = push(*input, below), nil
		}
	}
	return plan.Where(n, above...)
}

// crossing says which conjuncts can go below a node.
type crossing struct {
	// columns are those that a conjunct may read, as the node's input knows them.
	columns definitions
	// dropsRows says that the input has rows which a conjunct would not have seen.
	dropsRows bool
}

func gate(n plan.Node) crossing {
	switch n := n.(type) {
	case *plan.Scan:
		return through(plan.Pass(n.Output), false)
	case *plan.Project:
		return through(n.Bindings, false)
	case *plan.Sort:
		if n.Top == 0 {
			return through(plan.Pass(n.Columns()), false)
		}
	case *plan.Aggregate:
		if n.Bucket == nil || !n.Bucket.FromFirst {
			return through(interchangeable(n.Keys), false)
		}
	case *plan.Latest:
		return through(interchangeable(plan.Pass(n.Keys)), true)
	case *plan.AsofJoin:
		return through(plan.Pass(n.Left.Columns()), n.Inner)
	case *plan.Union, *plan.With:
		return through(plan.Pass(n.Columns()), false)
	case plan.Sieve:
		return through(interchangeable(plan.Pass(n.Sifted())), true)
	}
	return crossing{}
}

func through(bindings []plan.Binding, dropsRows bool) crossing {
	columns := define(bindings)
	maps.DeleteFunc(columns, func(_ *plan.Column, e plan.Expr) bool { return !cheap(e) })
	return crossing{columns, dropsRows}
}

// maxRestated is the most parts to which a conjunct may grow on its way down. Each
// projection that it crosses could double it.
const maxRestated = 1000

// split divides conjuncts into those that cross, restated, and those that stay.
// One that can fail overtakes nothing that might have shielded it.
func split(conjuncts []plan.Expr, c crossing) (below, above []plan.Expr) {
	for _, e := range conjuncts {
		if len(c.columns) > 0 && c.columns.covers(e) && !plan.Volatile(e) {
			restated := c.columns.inline(e)
			safe := !plan.CanFail(restated) || !c.dropsRows && len(above) == 0
			if safe && plan.Parts(restated) <= max(plan.Parts(e), maxRestated) {
				below = append(below, restated)
				continue
			}
		}
		above = append(above, e)
	}
	return below, above
}

// forPart restates conjuncts on a union's columns for one of its parts.
func forPart(u *plan.Union, part plan.UnionPart, conjuncts []plan.Expr) []plan.Expr {
	defs := make(definitions, len(u.Output))
	for i, c := range u.Output {
		defs[c] = part.Columns[i]
	}
	restated := make([]plan.Expr, len(conjuncts))
	for i, e := range conjuncts {
		restated[i] = defs.inline(e)
	}
	return restated
}
