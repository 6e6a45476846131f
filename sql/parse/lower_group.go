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
		g.list(func() {
			for _, set := range g.element() {
				sets = g.add(sets, set, nil)
			}
		})
	case g.at("ROLLUP (") && g.accept("ROLLUP"):
		sets = [][]int{{}}
		g.list(func() { sets = g.add(sets, sets[len(sets)-1], g.unit()) })
		slices.Reverse(sets)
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
		g.keys.next()
		g.expr()
		places = append(places, g.lowered)
		g.lowered++
	}
	_, isOperand := infixOperators[g.peek(g.past(0)).key]
	if g.at("(") && g.peek(0).holds != aQuery && g.holds(",") && !isOperand {
		g.list(key)
	} else {
		key()
	}
	return places
}

// product returns the union of each set of a with each of b.
func (g *grouping) product(a, b [][]int) (sets [][]int) {
	if len(a) == 1 && len(b) == 1 { // plain keys, which are not copied again for each
		return [][]int{append(a[0], b[0]...)}
	}
	for i := 0; i < len(a) && g.err == nil; i++ {
		for _, right := range b {
			sets = g.add(sets, a[i], right)
		}
	}
	return sets
}

// add appends the union of two sets, within the limits.
func (g *grouping) add(sets [][]int, left, right []int) [][]int {
	last := &g.tokens[g.pos-1]
	switch g.grouped += len(left) + len(right) + 1; {
	case len(sets) == maxGroupingSets:
		g.failf(last, "GROUP BY has more than %d grouping sets", maxGroupingSets)
	case g.grouped > maxTokens:
		g.failf(last, "the statement's grouping sets are too large to write out")
	default:
		sets = append(sets, slices.Concat(left, right))
	}
	return sets
}
