package duck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
)

// selection is a SELECT that is being drawn.
type selection struct {
	request
	// scope is that of the select list.
	scope scope
	// clauses is the text from FROM on.
	clauses string
	grouped bool
	// inexact, if set, draws a double for the select list.
	inexact func() expr
}

// losesEmptyGroup reports a correlated aggregate without keys. Under DISTINCT,
// ORDER BY or a window, DuckDB can drop the row that is due for no input.
func (s *selection) losesEmptyGroup() bool {
	return s.outer != nil && s.grouped && s.scope.key == nil
}

func (g *grammar) selection(r request) relation {
	in, from := g.from(r)
	s := &selection{request: r, scope: in, clauses: " FROM " + from + g.where(in)}
	s.inexact = func() expr { return g.apply(prove.Pick(g.Dice, inexactFunctions...), in, double, 1) }
	switch roll := g.Roll(20); {
	case roll < 9:
	case roll < 15:
		g.grouped(s)
	case roll < 16:
		if g.grouped(s); !s.losesEmptyGroup() {
			g.windowed(s)
		}
	default:
		g.windowed(s)
	}
	return g.project(s)
}

func (g *grammar) where(s scope) string {
	defer g.Part()()
	var conditions []string
	if len(s.outer) > 0 && !g.OneIn(6) {
		conditions = append(conditions, g.links(s.columns, s.outer))
	}
	if g.OneIn(2 + 2*len(conditions)) {
		conditions = append(conditions, g.condition(s, 2))
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func (g *grammar) grouped(s *selection) {
	defer g.Part()()
	in := s.scope
	groups, clause := g.group(in)
	s.scope, s.clauses, s.grouped = groups, s.clauses+clause, true
	s.inexact = func() expr { return g.aggregateFrom(inexactAggregates, in, double, "") }
	if g.OneIn(6) {
		g.use("HAVING")
		s.clauses += " HAVING " + g.test(groups.call(prove.Pick(g.Dice, integer, g.anyKind(in))))
	}
}

func (g *grammar) windowed(s *selection) {
	defer g.Part()()
	in := s.scope
	if in.call != nil {
		in.columns = append(slices.Clip(in.columns), in.call(integer), in.call(g.anyKind(in)))
	}
	s.scope.call = func(k kind) expr { return g.window(in, k) }
	s.inexact = func() expr { return g.aggregateFrom(inexactAggregates, in, double, g.over(in, false)) }
	if !g.OneIn(4) {
		return
	}
	g.use("QUALIFY")
	if len(in.key) > 0 && g.OneIn(2) {
		s.clauses += fmt.Sprintf(" QUALIFY row_number()%s %s %d", g.over(in, true), g.comparison(), 1+g.Roll(3))
	} else {
		s.clauses += " QUALIFY " + g.test(g.window(in, integer))
	}
}

// project draws the select list, and the order.
func (g *grammar) project(s *selection) relation {
	q := relation{rows: s.scope.rows}
	var items []string
	for _, e := range g.items(s) {
		name := g.newName("c")
		items = append(items, e.sql+" AS "+name)
		e.sql, e.name = name, name
		q.columns = append(q.columns, e)
	}
	body := list(items) + s.clauses
	q.sql = "SELECT " + body
	if s.losesEmptyGroup() {
		return q
	}
	defer g.Part()()
	switch roll := g.Roll(12); {
	case roll < 6:
	case roll < 7 && !slices.ContainsFunc(q.columns, func(c expr) bool { return c.inexact }):
		g.use("DISTINCT")
		q.sql = "SELECT DISTINCT " + body
	case len(s.scope.key) == 0:
	case roll < 8:
		g.use("DISTINCT ON")
		q.sql = fmt.Sprintf("SELECT DISTINCT ON (%s) %s", g.keyExpr(s.scope).sql, body)
		fallthrough
	default:
		g.use("ORDER BY")
		q.sql += g.totalOrder(s.scope)
		return g.limit(q, s.request)
	}
	return g.sortByAll(q, s.request)
}

func (g *grammar) items(s *selection) (items []expr) {
	defer g.Part()()
	kinds := s.kinds
	if kinds == nil {
		kinds = several(g, 4, func() kind { return g.anyKind(s.scope) })
	}
	for i, k := range kinds {
		if i == 0 && s.scope.call != nil {
			// Without one, a query that has no GROUP BY would not be grouped.
			items = append(items, s.scope.call(k))
			continue
		}
		items = append(items, g.expr(s.scope, k, prove.Pick(g.Dice, 0, 0, 1, 1, 2, 3)))
	}
	if s.kinds == nil && s.scope.call != nil && !g.OneIn(4) {
		items = append(items, s.scope.columns[:min(len(s.scope.columns), 3)]...)
	}
	if s.top && s.scope.call == nil && g.OneIn(15) {
		g.use("UNNEST")
		items = append(items, expr{sql: "unnest(" + g.expr(s.scope, integers, 1).sql + ")", kind: integer})
		s.scope.key, s.scope.order = nil, nil
	}
	if s.top && g.OneIn(4) {
		e := s.inexact()
		e.inexact = true
		items = append(items, e)
	}
	return items
}
