package duck

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/bench/prove"
)

const (
	// usualRows bounds the rows at any point of a query, unless a table has more.
	usualRows = 5000
)

// grammar draws one query.
type grammar struct {
	*prove.Dice
	tables []*prove.Table
	// named is the WITH queries and views that are in sight.
	named []relation
	rows  int
	// selects is how many more SELECTs may start, apart from those needed to end.
	selects  int
	names    int
	features []string
}

// request says what a query must be like.
type request struct {
	// kinds are those of its columns. If there are none it may choose.
	kinds         []kind
	outer         []expr
	rows, repeats int
	oneRow        bool
	// top says that its rows are the answer.
	top bool
}

// relation is a query, or the name of one.
type relation struct {
	sql     string
	columns []expr // whose sql is a bare name
	rows    int
	ordered bool
}

// Query implements [prove.Peer].
func (Peer) Query(d *prove.Dice, tables []*prove.Table) prove.Query {
	g := &grammar{Dice: d, tables: tables, rows: usualRows, selects: 2 + d.Roll(4)}
	for _, t := range tables {
		g.rows = max(g.rows, 2*len(t.Rows))
	}
	if g.OneIn(100) {
		return prove.Query{Text: g.mayFail(), MustFailAlike: true, Features: g.features}
	}
	view := g.view()
	q := g.query(request{rows: g.rows, repeats: 1, top: true})
	return prove.Query{Text: view + q.sql, Ordered: q.ordered, Features: g.features}
}

// mayFail draws a query in which every row reaches a function that can fail.
func (g *grammar) mayFail() string {
	// A constant that does not convert fails in tsdb even if there are no rows.
	filled := slices.DeleteFunc(slices.Clone(g.tables), func(t *prove.Table) bool { return len(t.Rows) == 0 })
	s, from := g.scan(prove.Pick(g.Dice, filled...))
	return "SELECT " + g.apply(prove.Pick(g.Dice, failingFunctions...), s.plain(), integer, 0).sql + " FROM " + from
}

func (g *grammar) use(feature string) { g.features = append(g.features, feature) }

func (g *grammar) hasRoom() bool { return g.selects > 0 }

func (g *grammar) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *grammar) view() (statements string) {
	defer g.Part()()
	if !g.OneIn(20) {
		return ""
	}
	q := g.query(request{rows: usualRows / 10, repeats: 1})
	g.named = append(g.named, relation{sql: "v", columns: q.columns, rows: q.rows})
	return "CREATE OR REPLACE VIEW v AS " + q.sql + ";\n"
}

func (g *grammar) query(r request) relation {
	defer g.Part()()
	g.selects--
	roll := g.Roll(20)
	switch {
	case roll < 16 || !g.hasRoom():
		return g.selection(r)
	case roll < 18:
		return g.setOperation(r)
	}
	return g.with(r)
}

func (g *grammar) setOperation(r request) relation {
	g.use("set operations")
	side := request{kinds: r.kinds, outer: r.outer, rows: r.rows / 2, repeats: r.repeats}
	left := g.query(side)
	side.kinds = nil
	for _, c := range left.columns {
		side.kinds = append(side.kinds, c.kind)
	}
	right := g.query(side)
	operator := prove.Pick(g.Dice, "UNION", "UNION", "EXCEPT", "INTERSECT") + g.maybe(" ALL")
	q := relation{sql: fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql), rows: left.rows + right.rows}
	for i, c := range left.columns {
		c.size = min(c.size, right.columns[i].size)
		q.columns = append(q.columns, c)
	}
	return g.sortByAll(q, r)
}

func (g *grammar) with(r request) relation {
	defer func(before []relation) { g.named = before }(g.named)
	name := g.newName("w")
	var q relation
	var head string
	if g.OneIn(4) {
		q = g.recursion(name)
		head = fmt.Sprintf("WITH RECURSIVE %s AS (%s) ", name, q.sql)
	} else {
		q = g.query(request{rows: r.rows / 10, repeats: 1})
		head = fmt.Sprintf("WITH %s AS (%s) ", name, q.sql)
	}
	g.named = append(slices.Clip(g.named), relation{sql: name, columns: q.columns, rows: q.rows})
	body := g.selection(r)
	body.sql = head + body.sql
	return body
}

// recursion walks from key to key through a table.
func (g *grammar) recursion(name string) relation {
	defer g.Part()()
	g.use("WITH RECURSIVE")
	t := g.tables[0].Name
	seed := fmt.Sprintf("SELECT k + 0 AS node, 0«¦::BIGINT» AS depth FROM %s WHERE id < 3", t)
	step := prove.Pick(g.Dice,
		"UNION ALL SELECT node + depth, depth + 1 FROM %[1]s WHERE depth < 5",
		"UNION SELECT e.id %% 7, depth FROM %[1]s JOIN %[2]s e ON e.k = node",
		"UNION SELECT e.k + 0, depth + 1 FROM %[2]s e, %[1]s WHERE e.id %% 5 = node AND depth < 3",
		"UNION ALL SELECT (SELECT max(e.k) + 0 FROM %[2]s e WHERE e.k < node), depth + 1 FROM %[1]s WHERE depth < 4",
	)
	return relation{sql: seed + " " + fmt.Sprintf(step, name, t), rows: 80, columns: []expr{
		{sql: "node", name: "node", kind: integer, size: tiny}, {sql: "depth", name: "depth", kind: integer, size: tiny},
	}}
}

// sortByAll may sort and limit a query. Rows that tie on every column are interchangeable.
func (g *grammar) sortByAll(q relation, r request) relation {
	defer g.Part()()
	required := r.oneRow && q.rows > 1
	if !required && (!g.OneIn(3) || slices.ContainsFunc(q.columns, func(c expr) bool { return c.inexact })) {
		return q
	}
	first := g.Roll(len(q.columns))
	var keys []string
	for _, c := range slices.Concat(q.columns[first:], q.columns[:first]) {
		keys = append(keys, c.sql+g.direction())
	}
	g.use("ORDER BY")
	q.sql += " ORDER BY " + list(keys)
	return g.limit(q, r)
}

// limit may cut short a query whose order is total.
func (g *grammar) limit(q relation, r request) relation {
	q.ordered = true
	if !r.oneRow && q.rows <= usualRows && !g.OneIn(2) {
		return q
	}
	g.use("LIMIT")
	n := 1
	if !r.oneRow {
		n = prove.Pick(g.Dice, 1, 2, 3, 5, 10, 10, 30, 100, 5000, 0)
	}
	q.sql += fmt.Sprint(" LIMIT ", n)
	if offset := prove.Pick(g.Dice, 0, 0, 0, 0, 0, 1, 4); offset > 0 {
		q.sql += fmt.Sprint(" OFFSET ", offset)
	}
	q.rows = min(q.rows, n)
	return q
}
