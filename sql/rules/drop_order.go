package rules

import "github.com/tsdb/tsdb/sql/plan"

// heed says how much the order of a node's rows matters to those above it.
type heed uint8

const (
	ignored  heed = iota
	forTies       // it only breaks the ties of a sort
	observed      // it shows in the answer
)

// dropOrder frees the joins whose order nothing observes.
//
//	Aggregate(sum(x), Join ordered) => Aggregate(sum(x), Join)
func dropOrder(n plan.Node) plan.Node {
	dropOrderIn(n, observed)
	return n
}

func dropOrderIn(n plan.Node, h heed) {
	if j, ok := n.(*plan.Join); ok && j.Ordered {
		j.Ordered = h == observed || h == forTies && len(j.Order()) > 0
	}
	for i, input := range n.Inputs() {
		dropOrderIn(*input, heedOf(n, i, h))
	}
}

// heedOf returns how much the order of an input matters, given that of its node.
func heedOf(n plan.Node, input int, h heed) heed {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project, *plan.Union:
		return h
	case *plan.With:
		if input == 0 {
			return h
		}
	case *plan.Sort:
		return forTies
	case *plan.Aggregate:
		if !n.HeedsOrder() {
			return ignored
		}
	case *plan.Join:
		if !n.Ordered || input == 1 && !n.Kind.Pairs() {
			return ignored
		}
		return h
	}
	return observed
}
