package parse

import "github.com/tsdb/tsdb/sql/ast"

func (p *parser) deleteFrom() ast.Statement {
	p.expect("FROM")
	del := &ast.Delete{Source: p.src, Table: p.changedTable()}
	p.refuse("DELETE with USING", "USING")
	p.expressions(func(m *marker) { p.rowFilter(m, "DELETE", &del.Where) })
	return del
}

func (p *parser) update() ast.Statement {
	update := &ast.Update{Source: p.src, Table: p.changedTable()}
	p.expect("SET")
	p.expressions(func(m *marker) {
		p.commas(func() {
			p.refuse("assigning to a list of columns", "(")
			i := len(update.Set)
			update.Set = append(update.Set, ast.Assignment{Column: p.column()})
			p.expect("=")
			p.refuse("DEFAULT", "DEFAULT")
			p.arg(m, func(e ast.Expr) { update.Set[i].Value = e })
		})
		p.refuse("UPDATE with FROM", "FROM")
		p.rowFilter(m, "UPDATE", &update.Where)
	})
	return update
}

// changedTable reads the table of DELETE or UPDATE, and its alias. A last word
// is no alias: in `DELETE FROM t wher` it would spare no row.
func (c *cursor) changedTable() *ast.TableName {
	table := &ast.TableName{Name: c.tableName()}
	if c.at("AS") || !c.at("SET") && c.peek(1).kind != tokenEnd {
		c.doubtNext("SET")
		table.Alias = c.alias()
	}
	table.Span = c.since(table.Name.Start)
	return table
}

// rowFilter lowers the optional WHERE that ends a statement.
func (p *parser) rowFilter(m *marker, verb string, where *ast.Expr) {
	if p.accept("WHERE") {
		p.arg(m, into(where))
	}
	p.refuse(verb+" with ORDER BY or LIMIT", "ORDER BY", "LIMIT")
}

// expressions reads the expressions of a statement that has no query. They
// travel as the arguments of one call.
//
//	SET a = x, b = y WHERE z => SELECT m(x, y, z) FROM m
func (p *parser) expressions(lower func(m *marker)) {
	p.throughCore(func() { p.carrier(lower) })
}

// carrier emits a query that is only there to hold the arguments of one call.
func (p *parser) carrier(lower func(m *marker)) {
	p.emit("SELECT ")
	m := p.open()
	lower(m)
	p.close(m, new(ast.Select))
	p.noTable()
}
