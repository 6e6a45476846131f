package duck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
)

// expr is an expression whose text needs no further parentheses.
type expr struct {
	sql  string
	kind kind
	size size
	// name is that of the column, if the expression is nothing else.
	name string
	// sample, for a stored column, draws one of its values.
	sample func() prove.Value
	// inexact marks a double that the engines may round differently.
	inexact bool
}

func (e expr) hasFewValues() bool { return e.name == "k" || e.name == "sym" }

// scope is the rows that an expression is computed for.
type scope struct {
	columns []expr
	// outer is the columns of the queries around this one.
	outer []expr
	// rows bounds the rows for each outer row, and repeats the outer rows.
	rows, repeats int
	// key, if known, is expressions that tell all the rows apart.
	key []string
	// order, if tsdb promises one, is the sort that gives it in DuckDB. It is total.
	order []string
	// call, if set, draws an aggregate or a window function.
	call         func(kind) expr
	noSubqueries bool
}

// plain returns s for expressions that read nothing but its own columns.
func (s scope) plain() scope {
	s.outer, s.call, s.noSubqueries = nil, nil, true
	return s
}

func ofKind(columns []expr, k kind) []expr {
	return slices.DeleteFunc(slices.Clone(columns), func(c expr) bool { return c.kind != k })
}

func sqlOf(exprs []expr) (all []string) {
	for _, e := range exprs {
		all = append(all, e.sql)
	}
	return all
}

func list(items []string) string { return strings.Join(items, ", ") }

// several calls draw from 1 to most times.
func several[T any](g *grammar, most int, draw func() T) []T {
	defer g.Part()()
	all := make([]T, 1+g.Roll(most))
	for i := range all {
		all[i] = draw()
	}
	return all
}

// anyKind favours the kinds that the scope has.
func (g *grammar) anyKind(s scope) kind {
	if len(s.columns) == 0 || g.OneIn(4) {
		return prove.Pick(g.Dice, integer, boolean, text, double, decimal, timestamp, date, integers)
	}
	return prove.Pick(g.Dice, s.columns...).kind
}

func (g *grammar) expr(s scope, k kind, depth int) expr {
	defer g.Part()()
	switch roll := g.Roll(20); {
	case roll < 5 || depth <= 0:
		return g.leaf(s, k)
	case roll < 16 && len(functions[k]) > 0:
		return g.apply(prove.Pick(g.Dice, functions[k]...), s, k, depth-1)
	case roll < 19 || !g.mayNest(s):
		return g.apply(prove.Pick(g.Dice, conditionals...), s, k, depth-1)
	}
	return g.scalarSubquery(s, k)
}

func (g *grammar) leaf(s scope, k kind) expr {
	columns := ofKind(s.columns, k)
	if s.call != nil && (len(columns) == 0 || !g.OneIn(3)) {
		return s.call(k)
	}
	if len(s.outer) > 0 && g.OneIn(4) {
		columns = ofKind(s.outer, k)
	}
	if len(columns) == 0 || g.OneIn(7) {
		return g.constant(k)
	}
	return prove.Pick(g.Dice, columns...)
}

func (g *grammar) constant(k kind) expr {
	if g.OneIn(15) {
		return literal(k, nil)
	}
	return literal(k, prove.Pick(g.Dice, constants[k]...))
}

// constantLike returns a constant that e may well equal.
func (g *grammar) constantLike(e expr) string {
	if e.sample == nil || g.OneIn(5) {
		return g.constant(e.kind).sql
	}
	value := e.sample()
	if value == nil {
		value = e.sample()
	}
	return literal(e.kind, value).sql
}

func (g *grammar) comparison() string {
	return prove.Pick(g.Dice, "=", "<", "<=", "<=", ">", ">=", ">=", "<>")
}

func (g *grammar) maybe(words string) string { return prove.Pick(g.Dice, "", words) }

// condition draws what belongs in WHERE: more often than expr, something that a scan can test.
func (g *grammar) condition(s scope, depth int) string {
	defer g.Part()()
	switch roll := g.Roll(20); {
	case roll < 2 && len(ofKind(s.columns, timestamp)) > 0:
		return g.timeBound(prove.Pick(g.Dice, ofKind(s.columns, timestamp)...))
	case roll < 8 && len(s.columns) > 0:
		return g.test(prove.Pick(g.Dice, s.columns...))
	case roll < 10:
		return g.test(g.expr(s, g.anyKind(s), depth))
	case roll < 14 && depth > 0:
		joiner := prove.Pick(g.Dice, " OR ", " AND ")
		return fmt.Sprintf("(%s(%s))", prove.Pick(g.Dice, "", "", "NOT "), g.condition(s, depth-1)+joiner+g.condition(s, depth-1))
	case roll < 17 && g.mayNest(s):
		return g.subqueryTest(s)
	}
	return g.expr(s, boolean, depth).sql
}

// test compares e with constants.
func (g *grammar) test(e expr) string {
	constant := func() string { return g.constantLike(e) }
	_, isArray := e.kind.element()
	switch roll := g.Roll(9); {
	case roll == 0:
		return fmt.Sprintf("(%s IS %sNULL)", e.sql, prove.Pick(g.Dice, "NOT ", "NOT ", ""))
	case roll == 1:
		g.use("IN list")
		return fmt.Sprintf("(%s %sIN (%s, %s))", e.sql, g.maybe("NOT "), constant(), list(several(g, 4, constant)))
	case roll == 2 && !isArray:
		// tsdb refuses constant times in the wrong order.
		g.use("BETWEEN")
		return fmt.Sprintf("(%[1]s %[2]sBETWEEN least(%[3]s, %[4]s) AND greatest(%[3]s, %[4]s))", e.sql, g.maybe("NOT "), constant(), constant())
	case roll == 3 && e.kind.isNumber() && e.size >= modest:
		other := g.constant(prove.Pick(g.Dice, integer, double, decimal))
		return fmt.Sprintf("(%s %s %s)", e.sql, g.comparison(), other.sql)
	case roll == 4:
		return fmt.Sprintf("(%s IS %sDISTINCT FROM %s)", e.sql, g.maybe("NOT "), constant())
	}
	return fmt.Sprintf("(%s %s %s)", e.sql, g.comparison(), constant())
}

// link compares a column from each list.
func (g *grammar) link(left, right []expr, operator string) string {
	defer g.Part()()
	var pairs, namesakes, likely []string
	for _, l := range left {
		for _, r := range ofKind(right, l.kind) {
			pairs = append(pairs, fmt.Sprintf("(%s %s %s)", l.sql, operator, r.sql))
			if l.name == r.name {
				namesakes = append(namesakes, pairs[len(pairs)-1])
			}
			if l.name == r.name && l.hasFewValues() {
				likely = append(likely, pairs[len(pairs)-1])
			}
		}
	}
	switch {
	case len(pairs) == 0:
		return "true"
	case len(likely) > 0 && !g.OneIn(2):
		pairs = likely
	case len(namesakes) > 0 && !g.OneIn(3):
		pairs = namesakes
	}
	return prove.Pick(g.Dice, pairs...)
}

// links draws the condition of a join or of a correlated subquery.
func (g *grammar) links(left, right []expr) string {
	all := several(g, 2, func() string {
		return g.link(left, right, prove.Pick(g.Dice, "=", "=", "=", "=", "IS NOT DISTINCT FROM", "<", ">=", "<=", "<>"))
	})
	return "(" + strings.Join(all, prove.Pick(g.Dice, " AND ", " AND ", " AND ", " OR ")) + ")"
}

func (g *grammar) direction() string {
	return prove.Pick(g.Dice, "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST", " ASC NULLS LAST")
}

// keyExpr draws something to group, partition or sort by. It is never a constant.
func (g *grammar) keyExpr(s scope) expr {
	defer g.Part()()
	column := prove.Pick(g.Dice, s.columns...)
	if g.OneIn(2) {
		if few := slices.DeleteFunc(slices.Clone(s.columns), func(c expr) bool { return !c.hasFewValues() }); len(few) > 0 {
			return prove.Pick(g.Dice, few...)
		}
	}
	if g.OneIn(3) {
		e := g.expr(s.plain(), g.anyKind(s), 1)
		if slices.ContainsFunc(s.columns, func(c expr) bool { return strings.Contains(e.sql, c.sql) }) {
			return e
		}
	}
	return column
}

func (g *grammar) sortKeys(s scope) []string {
	return several(g, 2, func() string { return g.keyExpr(s).sql + g.direction() })
}

// totalOrder returns an ORDER BY, perhaps empty for tsdb, under which no rows tie.
// The scope must have a key.
func (g *grammar) totalOrder(s scope) string {
	defer g.Part()()
	if s.order != nil && !g.OneIn(3) {
		g.use("row order")
		if !g.OneIn(2) {
			return prove.Either("", " ORDER BY "+list(s.order))
		}
		return " ORDER BY " + list(g.sortKeys(s)) + prove.Either("", ", "+list(s.order))
	}
	return " ORDER BY " + list(append(g.sortKeys(s), s.key...))
}
