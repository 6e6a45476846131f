package parse

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
)

// grouping lowers the keys of GROUP BY, and writes out the sets that they form.
type grouping struct {
	*parser
	keys    *keyList
	lowered int  // keys so far
	hasSets bool // ROLLUP, CUBE, GROUPING SETS or () was written
}

// groupBy lowers what follows GROUP BY.
//
//	GROUP BY a, ROLLUP (b, c) => GROUP BY a, b, c
func (p *parser) groupBy(query *ast.Select, keys *keyList) {
	if query.GroupByAll = p.accept("ALL"); query.GroupByAll {
		return
	}
	g, sets := grouping{parser: p, keys: keys}, [][]int{{}}
	p.commas(func() { sets = g.product(sets, g.element()) })
	if g.hasSets {
		query.GroupingSets = sets
	}
}

// element lowers one entry of GROUP BY or of GROUPING SETS, and returns its sets.
func (g *grouping) element() (sets [][]int) {
	switch {
	case g.accept("GROUPING SETS"):
		g.list(func() { sets = g.limited(append(sets, g.element()...)) })
	case g.at("ROLLUP (") && g.accept("ROLLUP"):
		sets = [][]int{{}}
		g.list(func() { sets = g.limited(slices.Insert(sets, 0, slices.Concat(sets[0], g.unit()))) })
	case g.at("CUBE (") && g.accept("CUBE"):
		sets = [][]int{{}}
		g.list(func() { sets = g.product(sets, [][]int{g.unit(), {}}) })
	case g.accept("( )"):
		sets = [][]int{{}}
	default:
		return [][]int{g.unit()}
	}
	g.hasSets = true
	return sets
}

// unit lowers a key, or several in parentheses, and returns their places.
func (g *grouping) unit() (places []int) {
	key := func() {
		if g.lowered == maxChain {
			g.failf(g.peek(0), "GROUP BY has more than %d keys", maxChain)
		}
		g.keys.next()
		g.expr()
		places = append(places, g.lowered)
		g.lowered++
	}
	_, isOperand := infixOperators[g.peek(g.past(0)).key]
	if g.at("(") && !g.peek(0).holdsQuery && g.holds(",") && !isOperand {
		g.list(key)
	} else {
		key()
	}
	return places
}

// product returns the union of each set of a with each of b.
func (g *grouping) product(a, b [][]int) (sets [][]int) {
	for _, left := range a {
		for _, right := range b {
			if sets = g.limited(append(sets, slices.Concat(left, right))); g.err != nil {
				return sets
			}
		}
	}
	return sets
}

func (g *grouping) limited(sets [][]int) [][]int {
	if len(sets) > maxGroupingSets {
		g.failf(&g.tokens[g.pos-1], "GROUP BY has more than %d grouping sets", maxGroupingSets)
	}
	return sets
}
