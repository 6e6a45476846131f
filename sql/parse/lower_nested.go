package parse

import "github.com/tsdb/tsdb/sql/ast"

// contents is what a parenthesis holds, as far as its own tokens tell.
type contents uint8

const (
	otherContents contents = iota
	aQuery
	onlyJoins
)

// contents judges the parenthesis at the cursor. The lexer asks once for each,
// inner ones first, so that no rule has to search nested ones.
func (c *cursor) contents() (holds contents) {
	switch first, second := c.peek(1), c.peek(2); first.key {
	case "SELECT", "WITH", "FROM":
		return aQuery
	case "VALUES", "DECLARE", "PIVOT", "SHOW", "DESCRIBE":
		if second.key == "(" || second.kind == tokenVariable || second.isName() {
			return aQuery
		}
	case "(":
		if c.past(1)+1 == c.past(0) {
			return first.holds
		}
	}
	for n, end := 1, c.past(0); n < end; n = c.pastNames(n) {
		if c.startsClause(n) {
			return aQuery
		}
		if c.peek(n).key == "JOIN" {
			holds = onlyJoins
		}
	}
	return holds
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
	case "QUALIFY":
		return next.isName()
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
	p.src.Nests = true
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
	if p.peek(0).holds == aQuery {
		p.emitOperator(operator{op: opNested, level: op.level})
		p.nested(t.Start, &ast.Nested{Kind: kind, Op: op.op})
		return
	}
	member := operator{op: opMember, level: op.level, compare: op.op}
	if kind == ast.All {
		member.compare, member.negated = op.op.Opposite(), true
	}
	p.emitOperator(member)
	p.parenthesized()
}

// in lowers IN and its right side.
//
//	x IN (a, b) => x & m(a, b)
//	x IN (q)    => x & m((q))
func (p *parser) in(op operator, in *token) {
	t := p.peek(0)
	if t.holds == aQuery {
		op.op = opNested
		p.emitOperator(op)
		p.nested(t.Start, &ast.Nested{Kind: ast.Any, Op: ast.Eq})
		return
	}
	if p.at("[", "ARRAY [") {
		op.op, op.compare = opMember, ast.Eq
		p.emitOperator(op)
		p.array()
		return
	}
	p.emitOperator(op)
	list := new(ast.List)
	m, item := p.open(), onto(&list.Items)
	switch {
	case t.key == "(":
		p.list(func() { p.arg(m, item) })
	case t.isName() && p.peek(1).key != "(":
		p.unsupported(in, "IN without a list in parentheses")
	default: // a period of time
		p.nextArg(m, item)
		p.exprFrom(levelOther)
	}
	list.Span = p.since(t.Start)
	p.close(m, list)
}
