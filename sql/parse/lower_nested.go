package parse

import "github.com/tsdb/tsdb/sql/ast"

// opensQuery reports whether the parenthesis at the cursor, which is closed, holds
// what can only be a query. The lexer asks once for each, inner ones first.
func (c *cursor) opensQuery() bool {
	switch first := c.peek(1); first.key {
	case "SELECT", "WITH", "FROM":
		return true
	case "VALUES":
		return c.peek(2).key == "("
	case "DECLARE", "PIVOT", "SHOW", "DESCRIBE":
		if c.peek(2).kind == tokenVariable || c.peek(2).isName() {
			return true
		}
	case "(":
		if c.past(1)+1 == c.past(0) {
			return first.holdsQuery
		}
	}
	after := c.past(1)
	if c.peek(1).isName() && c.peek(2).key == "(" { // a table function
		after = c.past(2)
	}
	return c.startsClause(after)
}

// startsClause reports whether the token n ahead goes on with a query after its FROM.
func (c *cursor) startsClause(n int) bool {
	switch next := c.peek(n + 1); c.peek(n).key {
	case "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "INTERSECT", "EXCEPT":
		return true
	case "LATEST":
		return next.key == "ON"
	case "SAMPLE":
		return next.key == "BY"
	case "PIVOT":
		return next.key == "("
	case "OFFSET":
		return next.kind == tokenNumber || next.kind == tokenParam
	case "FETCH":
		return next.key == "FIRST" || next.key == "NEXT"
	}
	return false
}

// queryArg lowers a query as the next argument of the open call m.
func (p *parser) queryArg(m *marker, lower func() *ast.Select) *ast.Select {
	p.nextArg(m, func(ast.Expr) {})
	p.emit("(")
	query := lower()
	p.emit(")")
	return query
}

// nested lowers a query in an expression, given where its keyword starts.
//
//	EXISTS (q) => m((q))
func (p *parser) nested(start int, node *ast.Nested) {
	m := p.open()
	node.Select = p.queryArg(m, p.nestedQuery)
	node.Span = p.since(start)
	p.close(m, node)
}

// quantified lowers a comparison with ANY or ALL of a query or of an array.
//
//	x < ANY (q) => x | m((q))
func (p *parser) quantified(op operator) {
	t, kind := p.next(), ast.Any
	if t.key == "ALL" {
		kind = ast.All
	}
	if p.peek(0).holdsQuery {
		p.emitOperator(operator{op: opNested, level: op.level})
		p.nested(t.Start, &ast.Nested{Kind: kind, Op: op.op})
		return
	}
	if (kind != ast.Any || op.op != ast.Eq) && (kind != ast.All || op.op != ast.Ne) {
		p.unsupported(t, "comparing with an array other than by = ANY or <> ALL")
	}
	p.emitOperator(operator{op: opMember, level: op.level, negated: kind == ast.All})
	p.parenthesized()
}

// in lowers IN and its right side.
//
//	x IN (a, b) => x & m(a, b)
//	x IN (q)    => x & m((q))
func (p *parser) in(op operator, in *token) {
	t := p.peek(0)
	if t.holdsQuery {
		op.op = opNested
		p.emitOperator(op)
		p.nested(t.Start, &ast.Nested{Kind: ast.Any, Op: ast.Eq})
		return
	}
	p.emitOperator(op)
	list := new(ast.List)
	m, item := p.open(), onto(&list.Items)
	switch {
	case t.key == "(":
		p.list(func() { p.arg(m, item) })
	case p.accept("["):
		p.commas(func() { p.arg(m, item) })
		p.expect("]")
	case t.isName() && p.peek(1).key != "(":
		p.unsupported(in, "IN without a list in parentheses")
	default: // a period of time
		p.nextArg(m, item)
		p.exprFrom(levelOther)
	}
	list.Span = p.since(t.Start)
	p.close(m, list)
}
