package parse

import "github.com/tsdb/tsdb/sql/ast"

// atPivotFilter reports whether the WHERE that comes next has a PIVOT after it.
func (c *cursor) atPivotFilter() bool {
	if !c.at("WHERE") {
		return false
	}
	n := c.find("PIVOT", "UNION", "INTERSECT", "EXCEPT")
	return n > 0 && c.peek(n).key == "PIVOT" && c.peek(n+1).key == "("
}

// openPivot starts a PIVOT, which travels as a join of its input to nothing.
func (p *parser) openPivot() *marker {
	p.count(&p.joined, "joins")
	p.emit(" LEFT JOIN ")
	p.newMarker()
	p.emit(" ON ")
	return p.open()
}

// pivot lowers the PIVOT that follows a table.
//
//	WHERE x PIVOT (sum(a) FOR k IN (b) GROUP BY c) => LEFT JOIN m ON m(x, sum(a), k, b, c)
func (p *parser) pivot() {
	pivot, m := new(ast.Pivot), p.openPivot()
	if p.accept("WHERE") {
		p.arg(m, into(&pivot.Where))
	}
	t := p.peek(0)
	p.expect("PIVOT (")
	p.commas(func() { p.itemArg(m, &pivot.Aggregates) })
	p.expect("FOR")
	for more := true; more; more = p.accept(",", "FOR") || p.peek(0).kind != tokenEnd && !p.at(")", "GROUP") {
		if p.pivotKey(m, pivot); p.tokens[p.pos-1].key != ")" {
			p.unexpected("IN")
		}
	}
	p.pivotGroups(m, pivot)
	p.expect(")")
	pivot.Label, pivot.Span = p.label(t)
	p.close(m, pivot)
}

// atPivotQuery tells DuckDB's PIVOT statement from a table of that name.
func (c *cursor) atPivotQuery() bool {
	t := c.peek(1)
	return c.at("PIVOT") && (t.key == "(" || t.kind == tokenString || t.isName() && c.find("ON", "USING", "JOIN") > 1 && !c.startsClause(1))
}

// pivotQuery lowers DuckDB's PIVOT t ON k USING sum(a) GROUP BY c as a table.
func (p *parser) pivotQuery() {
	t := p.next()
	p.emit(" FROM ")
	p.table()
	pivot, m := &ast.Pivot{GroupsByRest: true}, p.openPivot()
	p.expect("ON")
	p.commas(func() { p.pivotKey(m, pivot) })
	if p.accept("USING") {
		p.commas(func() { p.itemArg(m, &pivot.Aggregates) })
	} else {
		count := &ast.Call{Span: t.Span, Name: ast.Name{Span: t.Span, Text: "count"}}
		pivot.Aggregates = []ast.Item{{Span: t.Span, Expr: count}}
	}
	p.pivotGroups(m, pivot)
	pivot.Span = p.since(t.Start)
	p.close(m, pivot)
}

func (p *parser) pivotKey(m *marker, pivot *ast.Pivot) {
	i, start := len(pivot.Keys), p.start()
	pivot.Keys = append(pivot.Keys, ast.PivotKey{})
	p.nextArg(m, func(e ast.Expr) { pivot.Keys[i].Expr = e })
	p.exprFrom(levelOther)
	values := new([]ast.Item)
	switch {
	case !p.accept("IN"):
	case p.peek(0).holds == aQuery:
		pivot.Keys[i].Select = p.queryArg(m, p.nestedQuery)
	default:
		p.list(func() { p.itemArg(m, values) })
	}
	pivot.Keys[i].Values, pivot.Keys[i].Span = *values, p.since(start)
}

func (p *parser) pivotGroups(m *marker, pivot *ast.Pivot) {
	if p.accept("GROUP") {
		p.expect("BY")
		pivot.GroupsByRest = false
		p.commas(func() { p.arg(m, onto(&pivot.GroupBy)) })
	}
}

// itemArg lowers an expression and its alias as an argument of the open call m.
func (p *parser) itemArg(m *marker, items *[]ast.Item) {
	var item ast.Item
	i, start := len(*items), p.start()
	p.arg(m, func(e ast.Expr) { (*items)[i].Expr = e })
	if !p.at("FOR") {
		item.Alias = p.alias()
	}
	item.Span = p.since(start)
	*items = append(*items, item)
}
