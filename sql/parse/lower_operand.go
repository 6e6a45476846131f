package parse

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// operand lowers what stands between two operators: signs, a value and its suffixes.
//
//	x AT TIME ZONE z => x ^ m(z)
func (p *parser) operand() {
	if !p.atConstant() && p.at("-", "+", "~") {
		p.descend(p.signed)
		return
	}
	siblings := p.height
	p.height = 0
	for p.suffixed(); p.at("AT TIME ZONE"); p.height++ {
		call := &ast.Call{Name: ast.Name{Span: p.peek(0).Span, Text: "to_timezone"}}
		p.expect("AT TIME ZONE")
		p.emitOperator(operator{op: opCall, level: levelCast})
		m := p.open()
		p.nextArg(m, onto(&call.Args))
		p.suffixed()
		call.Span = p.since(call.Name.Start)
		p.close(m, call)
	}
	p.height = max(p.height, siblings)
}

// suffixed lowers a value with any casts, subscripts, fields and collations.
//
//	x::int => x ^ m
func (p *parser) suffixed() {
	for p.primary(); ; {
		switch {
		case p.accept("::"):
			p.castSuffix()
			p.height++
		case p.at("["):
			count := p.subscripts() // which changes the height itself
			p.height += count
		case p.atField():
			p.field()
			p.height++
		case !p.collation():
			return
		}
	}
}

func (p *parser) castSuffix() {
	start := p.start()
	cast := &ast.Cast{Type: p.dataType()}
	cast.Span = p.since(start)
	p.emitOperator(operator{op: opCast, level: levelCast})
	p.mark(cast)
}

// signed lowers a sign as a call, since MySQL's would bind before a cast.
//
//	-x::int => m(x ^ m)
func (p *parser) signed() {
	sign := p.next()
	m := p.open()
	p.nextArg(m, func(e ast.Expr) {
		switch m.node = e; sign.key {
		case "-":
			m.node = operation(m.Span, ast.Neg, e)
		case "~":
			m.node = operation(m.Span, ast.BitNot, e)
		}
	})
	p.operand()
	p.close(m, p.since(sign.Start))
}

func (p *parser) primary() {
	p.skipSchema()
	t := p.peek(0)
	switch {
	case p.atConstant():
		p.mark(p.constant())
	case t.kind == tokenVariable:
		p.mark(&ast.Variable{Span: t.Span, Name: p.variable()})
	case t.holds == aQuery:
		p.nested(t.Start, &ast.Nested{Kind: ast.Scalar})
	case p.at("EXISTS ("):
		p.nested(p.next().Start, &ast.Nested{Kind: ast.Exists})
	case p.at("ARRAY (") && p.peek(1).holds == aQuery:
		p.nested(p.next().Start, &ast.Nested{Kind: ast.Array})
	case p.at("[", "ARRAY ["):
		p.array()
	case t.key == "(" || p.at("ROW (") && p.accept("ROW"):
		p.parenthesized()
	case t.key == "CASE":
		p.caseExpr()
	case t.key == "NOT":
		p.failf(t, "NOT and its operand need parentheses here")
	case !t.isName():
		p.unexpected("an expression")
	case p.atInterval():
		p.interval()
	case p.atTypedLiteral():
		p.mark(p.typedLiteral())
	case p.peek(1).key == "(":
		p.call()
	case t.key == "CURRENT_TIMESTAMP" || t.key == "CURRENT_DATE":
		p.currentTime()
	default:
		p.mark(p.column())
	}
}

// parenthesized lowers a row of values, or parentheses around one. Those too
// become a call, which keeps their span.
//
//	(a, b) => m(a, b)
func (p *parser) parenthesized() {
	row, start := new(ast.Row), p.start()
	m := p.open()
	item := func(e ast.Expr) {
		if row.Items = append(row.Items, e); len(m.slots) == 1 {
			m.node = e
		}
	}
	p.list(func() { p.arg(m, item) })
	row.Span = p.since(start)
	p.close(m, row)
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

// currentTime lowers the standard's names for now().
func (p *parser) currentTime() {
	t := p.next()
	var now ast.Expr = &ast.Call{Span: t.Span, Name: ast.Name{Span: t.Span, Text: "now"}}
	if t.key == "CURRENT_DATE" {
		now = &ast.Cast{Span: t.Span, Expr: now, Type: vec.Date}
	}
	p.mark(now)
}
