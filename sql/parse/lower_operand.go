package parse

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// operand lowers what stands between two operators: signs, a value and casts.
//
//	x::int => x ^ m
func (p *parser) operand() {
	if !p.atConstant() && p.at("-", "+") {
		p.descend(p.signed)
		return
	}
	siblings := p.height
	p.height = 0
	p.primary()
	for ; p.accept("::"); p.height++ {
		start := p.start()
		cast := &ast.Cast{Type: p.dataType()}
		cast.Span = p.since(start)
		p.emitOperator(operator{op: opCast, level: levelCast})
		p.mark(cast)
	}
	p.height = max(p.height, siblings)
}

// signed lowers a sign as a call, since MySQL's would bind before a cast.
//
//	-x::int => m(x ^ m)
func (p *parser) signed() {
	sign := p.next()
	m := p.open()
	p.nextArg(m, func(e ast.Expr) {
		if m.node = e; sign.key == "-" {
			m.node = operation(m.Span, ast.Neg, e)
		}
	})
	p.operand()
	p.close(m, p.since(sign.Start))
}

func (p *parser) primary() {
	t := p.peek(0)
	switch {
	case p.atConstant():
		p.mark(p.constant())
	case t.key == "(":
		p.parenthesized()
	case t.key == "CASE":
		p.caseExpr()
	case t.key == "NOT":
		p.failf(t, "NOT and its operand need parentheses here")
	case t.key == "~":
		p.unsupported(t, "the bitwise operator ~")
	case !t.isName():
		p.unexpected("an expression")
	case p.atInterval():
		p.unsupported(t, "INTERVAL")
	case p.atTypedLiteral():
		p.typedLiteral()
	case p.peek(1).key == "(":
		p.call()
	case t.key == "CURRENT_TIMESTAMP" || t.key == "CURRENT_DATE":
		p.currentTime()
	default:
		p.mark(p.column())
	}
}

// parenthesized lowers parentheses as a call, which keeps their span.
func (p *parser) parenthesized() {
	p.refuseSubquery("a subquery in an expression")
	open := p.next()
	m := p.open()
	p.arg(m, func(e ast.Expr) { m.node = e })
	if p.at(",") {
		p.unsupported(open, "a row of values in parentheses")
	}
	p.expect(")")
	p.close(m, p.since(open.Start))
}

// caseExpr lowers both forms of CASE.
//
//	CASE x WHEN a THEN b ELSE c END => m(x, a, b, c)
func (p *parser) caseExpr() {
	node, start := new(ast.Case), p.next().Start
	m := p.open()
	if !p.at("WHEN") {
		p.arg(m, into(&node.Operand))
	}
	for i := 0; i == 0 || p.at("WHEN"); i++ {
		when := p.start()
		p.expect("WHEN")
		p.arg(m, func(e ast.Expr) { node.Whens[i].If = e })
		p.expect("THEN")
		p.arg(m, func(e ast.Expr) { node.Whens[i].Then = e })
		node.Whens = append(node.Whens, ast.When{Span: p.since(when)})
	}
	if p.accept("ELSE") {
		p.arg(m, into(&node.Else))
	}
	p.expect("END")
	node.Span = p.since(start)
	p.close(m, node)
}

// atInterval tells an INTERVAL literal from a column of that name.
func (c *cursor) atInterval() bool {
	if c.peek(0).key != "INTERVAL" {
		return false
	}
	amount := c.peek(1)
	if amount.key == "(" || amount.kind == tokenParam {
		_, hasUnit := strideUnit(c.peek(c.past(1)))
		return hasUnit
	}
	return amount.kind == tokenString || amount.kind == tokenNumber
}

func (c *cursor) atTypedLiteral() bool {
	return c.peek(0).kind == tokenWord && c.peek(c.typeLength()).kind == tokenString
}

// typedLiteral lowers TIMESTAMP '2024-01-01' and its like.
func (p *parser) typedLiteral() {
	start := p.start()
	cast := &ast.Cast{Type: p.dataType()}
	cast.Expr = p.constant()
	cast.Span = p.since(start)
	p.mark(cast)
}

// currentTime lowers the standard's names for now().
func (p *parser) currentTime() {
	t := p.next()
	var now ast.Expr = &ast.Call{Span: t.Span, Name: ast.Name{Span: t.Span, Text: "now"}}
	if t.key == "CURRENT_DATE" {
		now = &ast.Cast{Span: t.Span, Expr: now, Type: vec.Date}
	}
	p.mark(now)
}
