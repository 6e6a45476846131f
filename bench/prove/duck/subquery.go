package duck

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/bench/prove"
)

func (g *grammar) mayNest(s scope) bool { return !s.noSubqueries && g.hasRoom() }

// under returns the request for a subquery that is computed for each row of s.
func (g *grammar) under(s scope, kinds ...kind) request {
	if !g.OneIn(3) {
		// Only what is a column can be read from inside: not a computed key.
		named := slices.DeleteFunc(slices.Clone(s.columns), func(c expr) bool { return c.name == "" })
		if outer := slices.Concat(named, s.outer); len(outer) > 0 {
			g.use("correlated subqueries")
			repeats := max(s.rows*s.repeats, 1)
			return request{kinds: kinds, outer: outer, repeats: repeats, rows: g.rows / repeats}
		}
	}
	return request{kinds: kinds, repeats: 1, rows: g.rows / max(s.rows*s.repeats/10, 1)}
}

func (g *grammar) scalarSubquery(s scope, k kind) expr {
	g.use("scalar subqueries")
	r := g.under(s, k)
	r.oneRow = true
	return expr{sql: "(" + g.query(r).sql + ")", kind: k}
}

func (g *grammar) subqueryTest(s scope) string {
	switch g.Roll(5) {
	case 0, 1:
		g.use("EXISTS")
		return fmt.Sprintf("(%sEXISTS (%s))", g.maybe("NOT "), g.query(g.under(s, integer)).sql)
	case 2:
		g.use("ANY and ALL")
		return g.compareWithRows(s, g.comparison()+prove.Pick(g.Dice, " ANY", " ALL"))
	case 3:
		e := g.expr(s, g.anyKind(s), 0)
		return fmt.Sprintf("(%s %s %s)", e.sql, g.comparison(), g.scalarSubquery(s, e.kind).sql)
	}
	g.use("IN subqueries")
	return g.compareWithRows(s, g.maybe("NOT ")+"IN")
}

func (g *grammar) compareWithRows(s scope, operator string) string {
	e := g.expr(s, g.anyKind(s), g.Roll(2))
	return fmt.Sprintf("(%s %s (%s))", e.sql, operator, g.query(g.under(s, e.kind)).sql)
}
