package parse

import "github.com/tsdb/tsdb/sql/ast"

// atWrite reports whether INSERT, UPDATE or DELETE comes next, or after DECLARE or WITH.
func (c *cursor) atWrite() bool {
	if !c.at("WITH") && !c.atDeclare() {
		return c.at("INSERT", "UPDATE", "DELETE")
	}
	n := max(c.find("INSERT", "UPDATE", "DELETE", "SELECT", "FROM", "WHERE"), 0)
	switch next := c.peek(n + 1); c.peek(n).key {
	case "INSERT", "UPDATE":
		return next.key == "INTO" || next.isName() || next.kind == tokenString
	case "DELETE":
		return next.key == "FROM"
	}
	return false
}

// write reads what atWrite saw.
func (p *parser) write() ast.Statement {
	var scope ast.Scope
	if p.at("WITH", "DECLARE") {
		query := p.throughCore(func() {
			scope.Declare = p.scope()
			p.carrier(func(*marker) {})
		})
		if query != nil {
			scope.With = query.With
		}
	}
	switch p.oneOf("INSERT", "UPDATE", "DELETE") {
	case "INSERT":
		return p.insert(scope)
	case "UPDATE":
		return p.update(scope)
	}
	return p.deleteFrom(scope)
}

func (p *parser) deleteFrom(scope ast.Scope) ast.Statement {
	p.expect("FROM")
	del := &ast.Delete{Source: p.src, Scope: scope, Table: p.changedTable()}
	del.Using, del.Where = p.change("DELETE", "USING", func(*marker) {})
	return del
}

func (p *parser) update(scope ast.Scope) ast.Statement {
	update := &ast.Update{Source: p.src, Scope: scope, Table: p.changedTable()}
	p.expect("SET")
	update.From, update.Where = p.change("UPDATE", "FROM", func(m *marker) {
		p.commas(func() {
			p.refuse("assigning to a list of columns", "(")
			i := len(update.Set)
			update.Set = append(update.Set, ast.Assignment{Column: p.column()})
			p.expect("=")
			p.refuse("DEFAULT", "DEFAULT")
			p.arg(m, func(e ast.Expr) { update.Set[i].Value = e })
		})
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

// change reads the rest of DELETE or UPDATE: any assignments, other tables after
// a keyword, and WHERE.
//
//	SET a = x, b = y FROM u WHERE z => SELECT m(x, y) FROM u WHERE z
func (p *parser) change(verb, keyword string, assignments func(m *marker)) (others ast.Table, where ast.Expr) {
	query := p.throughCore(func() {
		p.head(assignments)
		if p.accept(keyword) {
			p.from()
		} else {
			p.noTable()
		}
		p.where()
		p.refuse(verb+" with ORDER BY or LIMIT", "ORDER BY", "LIMIT")
	})
	if query == nil {
		return nil, nil
	}
	return query.From, query.Where
}
