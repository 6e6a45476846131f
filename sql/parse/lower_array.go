package parse

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// array lowers an array of expressions.
//
//	ARRAY[a, b] => m(a, b)
func (p *parser) array() {
	list, start := new(ast.List), p.start()
	m := p.open()
	p.accept("ARRAY")
	p.expect("[")
	if !p.at("]") {
		p.commas(func() { p.arg(m, onto(&list.Items)) })
	}
	if !p.accept("]") {
		p.unexpected(`"," or "]"`)
	}
	list.Span = p.since(start)
	p.close(m, list)
}

// subscripts lowers the indexes in one pair of brackets, and counts them.
//
//	a[i, j:k] => a ^ m(i) ^ m(j, k)
func (p *parser) subscripts() (count int) {
	open := p.next()
	for more := true; more; count++ {
		call := &ast.Call{Name: ast.Name{Span: open.Span, Text: "array_extract"}}
		p.emitOperator(operator{op: opCall, level: levelCast})
		m := p.open()
		p.subscript(m, call)
		if more = p.accept(","); !more {
			p.expect("]")
		}
		call.Span = p.since(open.Start)
		p.close(m, call)
	}
	return count
}

func (p *parser) subscript(m *marker, call *ast.Call) {
	if p.at(":") {
		// From 0, which is at or before the start wherever an array counts from.
		call.Args = append(call.Args, &ast.Literal{Span: p.peek(0).Span, Value: vec.IntValue(vec.Long, 0)})
	} else {
		p.arg(m, onto(&call.Args))
	}
	if !p.accept(":") {
		return
	}
	call.Name.Text = "array_slice"
	if !p.at("]", ",") {
		p.arg(m, onto(&call.Args))
	}
	p.refuse("a slice of an array of several dimensions", ",")
	p.refuse("a slice with a step", ":")
}
