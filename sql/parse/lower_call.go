package parse

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// call lowers a name with parentheses after it.
//
//	f(DISTINCT a, b) FILTER (WHERE c) => m(a, b, c)
func (p *parser) call() {
	t := p.peek(0)
	switch t.key {
	case "CAST", "TRY_CAST":
		p.cast()
		return
	case "ANY", "SOME", "ALL", "ARRAY":
		p.unsupported(t, t.key+" (...)")
	}
	call := &ast.Call{Name: p.lowerName("a function")}
	m := p.open()
	arguments := p.argumentRule(t.key)
	p.expect("(")
	arguments(p, m, call)
	p.nullTreatment(call)
	if p.at("ORDER") {
		p.orderArgs(m, &call.OrderBy)
		p.nullTreatment(call)
	}
	if !p.accept(")") {
		p.unexpected(`"," or ")"`)
	}
	p.callSuffixes(m, call)
	call.Span = p.since(t.Start)
	p.close(m, call)
}

// callSuffixes lowers what may follow the arguments.
func (p *parser) callSuffixes(m *marker, call *ast.Call) {
	if call.OrderBy == nil && p.accept("WITHIN GROUP") {
		call.WithinGroup = true
		p.expect("(")
		p.orderArgs(m, &call.OrderBy)
		p.expect(")")
	}
	p.nullTreatment(call)
	if p.accept("FILTER (") {
		p.accept("WHERE")
		p.arg(m, into(&call.Filter))
		p.expect(")")
		p.nullTreatment(call)
	}
	if p.atOver() {
		call.Over = p.over(m)
	}
}

func (c *cursor) nullTreatment(call *ast.Call) {
	if c.accept("IGNORE NULLS") {
		call.IgnoreNulls = true
	} else if !call.IgnoreNulls {
		c.accept("RESPECT NULLS")
	}
}

// argumentRule picks the rule for the parentheses that come next. The standard's
// special forms are told from plain calls by the keywords inside.
func (p *parser) argumentRule(function string) func(*parser, *marker, *ast.Call) {
	switch {
	case function == "EXTRACT":
		return (*parser).extractArgs
	case function == "POSITION" && p.holds("IN"):
		return (*parser).positionArgs
	case function == "SUBSTRING" && (p.holds("FROM") || p.holds("FOR")):
		return (*parser).substringArgs
	case function == "TRIM" && p.holds("FROM"):
		return (*parser).trimArgs
	}
	return (*parser).plainArgs
}

func (p *parser) plainArgs(m *marker, call *ast.Call) {
	if call.Name.Text == "current_timestamp" {
		call.Name.Text = "now"
	}
	p.refuse("a query as an argument without parentheses of its own", "SELECT")
	if p.at(")", "ORDER BY") || call.Name.Text == "count" && p.accept("*") {
		return
	}
	if call.Distinct = p.accept("DISTINCT"); !call.Distinct {
		p.acceptAll()
	}
	p.commas(func() {
		if key := p.peek(1).key; key == ":=" || key == "=>" {
			p.unsupported(p.peek(0), "a named argument outside FROM")
		}
		p.arg(m, onto(&call.Args))
	})
}

// acceptAll skips the ALL that is the opposite of DISTINCT, but not a lone column
// of that name.
func (c *cursor) acceptAll() {
	if !c.at("ALL ,", "ALL )", "ALL FROM", "ALL AS") {
		c.accept("ALL")
	}
}

// extractArgs lowers extract(field FROM x) to date_part('field', x).
func (p *parser) extractArgs(m *marker, call *ast.Call) {
	call.Name.Text = "date_part"
	if p.atConstant() {
		call.Args = append(call.Args, p.constant())
	} else {
		field := p.lowerName("a field such as YEAR")
		call.Args = append(call.Args, &ast.Literal{Span: field.Span, Value: vec.TextValue(field.Text)})
	}
	if !p.accept(",") {
		p.expect("FROM")
	}
	p.arg(m, onto(&call.Args))
}

// positionArgs lowers position(part IN s) to strpos(s, part).
func (p *parser) positionArgs(m *marker, call *ast.Call) {
	call.Name.Text, call.Args = "strpos", make([]ast.Expr, 2)
	p.nextArg(m, into(&call.Args[1]))
	p.exprFrom(levelOther)
	p.expect("IN")
	p.arg(m, into(&call.Args[0]))
}

// substringArgs lowers substring(s FROM start FOR n) to substring(s, start, n).
func (p *parser) substringArgs(m *marker, call *ast.Call) {
	arg := onto(&call.Args)
	p.arg(m, arg)
	if p.accept("FROM") {
		p.arg(m, arg)
	} else {
		p.nextArg(m, arg)
		p.mark(one(p.peek(0)))
	}
	if p.accept("FOR") {
		p.arg(m, arg)
	}
}

// trimArgs lowers trim(LEADING chars FROM s) to ltrim(s, chars), and so on.
func (p *parser) trimArgs(m *marker, call *ast.Call) {
	switch {
	case p.accept("LEADING"):
		call.Name.Text = "ltrim"
	case p.accept("TRAILING"):
		call.Name.Text = "rtrim"
	default:
		p.accept("BOTH")
	}
	call.Args = make([]ast.Expr, 1, 2)
	if !p.at("FROM") {
		p.arg(m, onto(&call.Args))
	}
	p.expect("FROM")
	p.arg(m, func(e ast.Expr) { call.Args[0] = e })
}

// cast lowers CAST and TRY_CAST.
//
//	CAST(x AS int) => m(x)
func (p *parser) cast() {
	t := p.next()
	cast := &ast.Cast{Try: t.key == "TRY_CAST"}
	m := p.open()
	p.expect("(")
	p.arg(m, into(&cast.Expr))
	p.expect("AS")
	cast.Type = p.dataType()
	p.expect(")")
	cast.Span = p.since(t.Start)
	p.close(m, cast)
}
