package duck

import (
	"fmt"
	"math"
	"slices"

	"github.com/tsdb/tsdb/bench/prove"
)

// from draws a FROM clause of at most about r.rows rows.
func (g *grammar) from(r request) (s scope, sql string) {
	defer g.Part()()
	switch roll := g.Roll(40); {
	case roll < 35:
		s, sql = g.source(r)
	case roll < 39:
		s, sql = g.timeSeries(r)
	default:
		s, sql = g.using(r)
	}
	for joins := prove.Pick(g.Dice, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 3); joins > 0 && (r.top || joins < 2); joins-- {
		s, sql = g.join(s, sql, r)
	}
	s.outer, s.repeats = r.outer, r.repeats
	return s, sql
}

// source draws one item of FROM.
func (g *grammar) source(r request) (scope, string) {
	defer g.Part()()
	if len(g.named) > 0 && !g.OneIn(3) {
		if q := prove.Pick(g.Dice, g.named...); q.rows <= r.rows {
			g.use(map[bool]string{true: "views", false: "WITH"}[q.sql == "v"])
			return g.aliased(q.sql, q)
		}
	}
	if g.OneIn(6) && g.hasRoom() {
		g.use("subqueries in FROM")
		q := g.query(request{outer: r.outer, rows: r.rows, repeats: r.repeats})
		return g.aliased("("+q.sql+")", q)
	}
	if t := g.pickTable(r.rows, false); t != nil && !g.OneIn(30) {
		return g.scan(t)
	}
	return g.values()
}

// pickTable returns nil if no table will do.
func (g *grammar) pickTable(rows int, designated bool) *prove.Table {
	fit := slices.DeleteFunc(slices.Clone(g.tables), func(t *prove.Table) bool {
		return len(t.Rows) > rows || designated && t.Partition == ""
	})
	if len(fit) == 0 {
		return nil
	}
	return prove.Pick(g.Dice, fit...)
}

func (g *grammar) aliased(sql string, q relation) (scope, string) {
	alias := g.newName("r")
	s := scope{rows: q.rows}
	for _, c := range q.columns {
		c.sql = alias + "." + c.name
		s.columns = append(s.columns, c)
	}
	return s, sql + " AS " + alias
}

func (g *grammar) scan(t *prove.Table) (scope, string) {
	q := relation{rows: len(t.Rows)}
	for i, c := range t.Columns {
		e := expr{name: c.Name, kind: kindOf(c.Type), size: sizeOf(t.Largest[i])}
		if len(t.Rows) > 0 {
			e.sample = func() prove.Value { return t.Rows[g.Roll(len(t.Rows))][i] }
		}
		q.columns = append(q.columns, e)
	}
	if len(t.Rows) > 4096 {
		g.use("tables of several blocks")
	}
	if len(t.Rows) > 65_536 {
		g.use("tables of several morsels")
	}
	s, sql := g.aliased(t.Name, q)
	s.key = []string{s.columns[prove.ID].sql}
	if t.Partition != "" {
		s.order = []string{s.columns[prove.Time].sql, s.key[0]}
	}
	return s, sql
}

func (g *grammar) values() (scope, string) {
	g.use("VALUES")
	rows := several(g, 3, func() string { return fmt.Sprintf("(%s, %s)", g.constant(integer).sql, g.constant(text).sql) })
	s, sql := g.aliased("(VALUES "+list(rows)+")", relation{rows: len(rows), columns: []expr{{name: "k", kind: integer}, {name: "sym", kind: text}}})
	return s, sql + "(k, sym)"
}

// beside returns the scope of pairs of rows, in which the left's order is kept if both have one.
func beside(left, right scope) scope {
	s := scope{columns: slices.Concat(left.columns, right.columns), rows: max(left.rows, 1) * max(right.rows, 1)}
	if left.key != nil && right.key != nil {
		s.key = slices.Concat(left.key, right.key)
	}
	if left.order != nil && right.order != nil {
		s.order = slices.Concat(left.order, right.order)
	}
	return s
}

func (g *grammar) join(left scope, sql string, r request) (scope, string) {
	defer g.Part()()
	room := request{rows: r.rows / max(left.rows, 1), repeats: r.repeats}
	switch roll := g.Roll(20); {
	case roll == 19 && g.hasRoom():
		return g.lateral(left, sql, r)
	case roll == 18 || roll == 17:
		return g.unnest(left, sql)
	case roll >= 14 && len(ofKind(left.columns, integer)) > 0 && g.pickTable(r.rows, false) != nil:
		return g.joinByID(left, sql, r)
	}
	right, rightSQL := g.source(room)
	how := prove.Pick(g.Dice, "INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "CROSS")
	if how == "CROSS" {
		g.use("CROSS JOIN")
		return beside(left, right), sql + " CROSS JOIN " + rightSQL
	}
	on := g.links(left.columns, right.columns)
	if g.OneIn(8) {
		on = g.computedKeys(left, right)
	}
	if g.OneIn(3) {
		both := beside(left, right)
		both.repeats, both.noSubqueries = r.repeats, how != "INNER"
		on += prove.Pick(g.Dice, " AND ", " AND ", " OR ") + g.condition(both, 1)
	}
	return g.joined(left, right, how), fmt.Sprintf("%s %s JOIN %s ON %s", sql, how, rightSQL, on)
}

// computedKeys compares an expression of each side. Numbers may differ in kind.
func (g *grammar) computedKeys(left, right scope) string {
	l := g.expr(left.plain(), g.anyKind(left), 1)
	k := l.kind
	if k.isNumber() {
		l, k = within(l, modest), prove.Pick(g.Dice, integer, decimal)
	}
	return fmt.Sprintf("(%s %s %s)", l.sql, prove.Pick(g.Dice, "=", "=", "<", ">="), within(g.expr(right.plain(), k, 1), modest).sql)
}

// using joins two tables on k, or on k and sym.
func (g *grammar) using(r request) (scope, string) {
	defer g.Part()()
	t := g.pickTable(int(math.Sqrt(float64(r.rows))), false)
	if t == nil {
		return g.values()
	}
	g.use("USING")
	left, leftSQL := g.scan(t)
	right, rightSQL := g.scan(g.pickTable(r.rows/max(left.rows, 1), false))
	how := prove.Pick(g.Dice, "INNER", "LEFT", "RIGHT", "FULL")
	sql := fmt.Sprintf("(SELECT k, %s AS id, %s AS n, %s AS i32 FROM %s %s JOIN %s USING (%s))",
		left.key[0], right.key[0], right.columns[prove.Key].sql, leftSQL, how, rightSQL, prove.Pick(g.Dice, "k", "k, sym"))
	q := relation{rows: g.joined(left, right, how).rows}
	for _, name := range []string{"k", "id", "n", "i32"} {
		q.columns = append(q.columns, expr{name: name, kind: integer, size: modest})
	}
	return g.aliased(sql, q)
}

func (g *grammar) joined(left, right scope, how string) scope {
	g.use(how + " JOIN")
	s := beside(left, right)
	switch how {
	case "SEMI", "ANTI":
		return left
	case "RIGHT", "FULL":
		s.order, s.rows = nil, s.rows+1
	}
	return s
}

// joinByID gives each left row one match at most, and so can join large tables.
func (g *grammar) joinByID(left scope, sql string, r request) (scope, string) {
	right, rightSQL := g.scan(g.pickTable(r.rows, false))
	how := prove.Pick(g.Dice, "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
	s := g.joined(left, right, how)
	s.rows = left.rows + right.rows
	key := prove.Pick(g.Dice, ofKind(left.columns, integer)...)
	return s, fmt.Sprintf("%s %s JOIN %s ON %s = %s", sql, how, rightSQL, key.sql, right.key[0])
}

func (g *grammar) lateral(left scope, sql string, r request) (scope, string) {
	g.use("LATERAL")
	rows := max(left.rows, 1)
	q := g.query(request{outer: slices.Concat(left.columns, r.outer), rows: r.rows / rows, repeats: r.repeats * rows})
	right, rightSQL := g.aliased("("+q.sql+")", q)
	return beside(left, right), fmt.Sprintf("%s %s JOIN LATERAL %s ON true", sql, prove.Pick(g.Dice, "INNER", "LEFT"), rightSQL)
}

func (g *grammar) unnest(left scope, sql string) (scope, string) {
	g.use("UNNEST")
	array := g.expr(left.plain(), prove.Pick(g.Dice, integers, texts, doubles), 1)
	element, _ := array.kind.element()
	q := relation{rows: 3, columns: []expr{{name: "element", kind: element}}}
	if g.OneIn(2) {
		right, rightSQL := g.aliased("LATERAL (SELECT unnest("+array.sql+") AS element)", q)
		return beside(left, right), sql + " CROSS JOIN " + rightSQL
	}
	right, rightSQL := g.aliased("unnest("+array.sql+")", q)
	return beside(left, right), sql + " CROSS JOIN " + rightSQL + "(element)"
}
