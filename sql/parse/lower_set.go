package parse

import "github.com/tsdb/tsdb/sql/ast"

var setOperators = []string{string(ast.Union), string(ast.Intersect), string(ast.Except)}

// setOperations lowers queries with UNION and its like between them. INTERSECT
// binds most tightly.
//
//	a UNION b INTERSECT c => SELECT m((a), (b), (c)) FROM m
func (p *parser) setOperations() *ast.Select {
	m := p.open()
	arm := func() *ast.Select { return p.queryArg(m, p.arm) }
	intersection := func() *ast.Select { return p.setChain(arm, "INTERSECT") }
	query := p.setChain(intersection, "UNION", "EXCEPT")
	if len(m.slots) == 1 {
		if p.at("ORDER", "LIMIT", "OFFSET", "FETCH") {
			p.failf(p.peek(0), "a query with ORDER BY or LIMIT needs parentheses before UNION, INTERSECT or EXCEPT")
		}
		p.unexpected("UNION, INTERSECT or EXCEPT")
	}
	p.close(m, query)
	p.noTable()
	return query
}

// setChain lowers operands with any of the operators between them.
func (p *parser) setChain(operand func() *ast.Select, operators ...string) *ast.Select {
	start := p.start()
	query := operand()
	for p.at(operators...) {
		p.count(&p.combined, "UNIONs, INTERSECTs and EXCEPTs")
		t := p.next()
		op := &ast.SetOp{Kind: ast.SetKind(t.key), Left: query}
		if op.All = p.accept("ALL"); !op.All {
			p.accept("DISTINCT")
		}
		op.ByName = p.accept("BY NAME")
		op.Span = p.since(t.Start)
		op.Right = operand()
		query = &ast.Select{Span: p.since(start), SetOp: op}
	}
	return query
}

// arm lowers one side of a set operation.
func (p *parser) arm() *ast.Select {
	if after := p.past(0); p.at("(") && (p.endsQuery(after) || p.endsArm(after)) {
		return p.nestedQuery()
	}
	if p.at("WITH") || p.atDeclare() {
		p.failf(p.peek(0), "a query with its own %s needs parentheses here", p.peek(0).key)
	}
	start := p.start()
	p.emit("SELECT ")
	query := p.queryBody(&keyList{core: &p.core, opener: " ORDER BY "})
	query.Span = p.since(start)
	return query
}

func (c *cursor) endsArm(n int) bool {
	switch c.peek(n).key {
	case "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH":
		return true
	}
	return false
}
