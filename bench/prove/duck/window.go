package duck

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/bench/prove"
)

var (
	rankings = parseForms([2]string{"window: ranking", `
		modest-int {rank|dense_rank}(){frame}
		tiny-double {percent_rank|cume_dist}(){frame}`})
	// These tell tied rows apart, and so need a total order.
	positionals = parseForms([2]string{"window: ranking", `
		modest-int row_number(){frame}
		modest-int ntile({1|2|3|7|100}){frame}`,
	}, [2]string{"window: lag and values", `
		T {lag|lead}({T}{|| IGNORE NULLS}){frame}
		T {lag|lead}({T}, {0|1|2|5|-1}){frame}
		T {lag|lead}(«{T}, {1|3}, {T}¦if(true, {2}, {4}), {3}, {4}»){frame}
		T {first_value|last_value}({T}{|| IGNORE NULLS}){frame}
		T nth_value({T}, {1|2|4}{|| IGNORE NULLS}){frame}`})
)

// window draws a window function over the rows of s.
func (g *grammar) window(s scope, k kind) expr {
	defer g.Part()()
	total := len(s.key) > 0 && !g.OneIn(2)
	over, forms := g.over(s, total), rankings[k]
	if total {
		forms = slices.Concat(positionals[k], positionals["T"])
	}
	if len(forms) == 0 || g.OneIn(2) {
		g.use("window: aggregates")
		return g.aggregate(s, k, over)
	}
	return g.apply(prove.Pick(g.Dice, forms...), s.plain(), k, g.Roll(2)).framed(over)
}

// over draws an OVER clause. Unless its order is total, its frame treats peers alike.
func (g *grammar) over(s scope, total bool) string {
	defer g.Part()()
	partition := ""
	if g.OneIn(2) {
		partition = "PARTITION BY " + list(sqlOf(several(g, 2, func() expr { return g.keyExpr(s) })))
	}
	return " OVER (" + partition + g.orderAndFrame(s, total) + ")"
}

func (g *grammar) orderAndFrame(s scope, total bool) string {
	counts := []string{"1", "0", "2", "5", "40"}
	if total {
		// Rows that only the input's order tells apart are still peers in tsdb.
		return g.totalOrder(s) + g.frame("ROWS", counts, "CURRENT ROW")
	}
	excluded := []string{"CURRENT ROW", "GROUP", "TIES"}
	switch g.Roll(5) {
	case 0:
		return ""
	case 1:
		return " ORDER BY " + list(g.sortKeys(s))
	case 2:
		return " ORDER BY " + list(g.sortKeys(s)) + g.frame("GROUPS", counts, excluded...)
	}
	key := g.keyExpr(s)
	offsets := map[kind][]string{
		integer: counts, double: {"0.5", "1", "100"}, decimal: {"1", "0.25", "30"},
		timestamp: {"INTERVAL '1 hour'", "INTERVAL '5 seconds'", "INTERVAL '1 day'", "INTERVAL '1 month'"},
	}[key.kind]
	return " ORDER BY " + within(key, modest).sql + g.direction() + g.frame("RANGE", offsets, excluded...)
}

func (g *grammar) frame(mode string, offsets []string, excluded ...string) string {
	g.use("window: " + mode + " frames")
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offsets != nil {
		bounds = []string{"UNBOUNDED PRECEDING", "%s PRECEDING", "CURRENT ROW", "%s FOLLOWING", "UNBOUNDED FOLLOWING"}
	}
	start := g.Roll(len(bounds) - 1)
	end := max(start, 1) + g.Roll(len(bounds)-max(start, 1))
	bound := func(i int) string {
		if bounds[i][0] != '%' {
			return bounds[i]
		}
		return fmt.Sprintf(bounds[i], prove.Pick(g.Dice, offsets...))
	}
	clause := fmt.Sprintf(" %s BETWEEN %s AND %s", mode, bound(start), bound(end))
	if g.OneIn(5) {
		g.use("window: EXCLUDE")
		clause += " EXCLUDE " + prove.Pick(g.Dice, excluded...)
	}
	return clause
}
