package parse

import "github.com/tsdb/tsdb/sql/ast"

// keyList emits a list of the core that exists only if it has entries.
type keyList struct {
	core   *core
	opener string
	count  int
}

// next starts an entry.
func (k *keyList) next() {
	if k.count++; k.count == 1 {
		k.core.emit(k.opener)
	} else {
		k.core.emit(", ")
	}
}

// filterAndGroup lowers the clauses from WHERE to HAVING. The time-series
// clauses travel as keys of GROUP BY.
func (p *parser) filterAndGroup(query *ast.Select) {
	if p.accept("WHERE") {
		p.emit(" WHERE ")
		p.expr()
	}
	keys := keyList{core: &p.core, opener: " GROUP BY "}
	if p.at("LATEST ON") {
		keys.next()
		query.LatestOn = p.latestOn()
	}
	if p.at("SAMPLE BY") {
		keys.next()
		query.SampleBy = p.sampleBy()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		if query.GroupByAll = p.accept("ALL"); !query.GroupByAll {
			p.commas(func() {
				p.refuse("GROUP BY with grouping sets, ROLLUP or CUBE", "GROUPING SETS", "ROLLUP (", "CUBE (", "( )")
				keys.next()
				p.expr()
			})
		}
	}
	if p.accept("HAVING") {
		p.emit(" HAVING ")
		p.expr()
	}
}

// orderAndLimit lowers the last clauses. LIMIT travels as a key of ORDER BY,
// since MySQL's takes neither signs nor expressions.
func (p *parser) orderAndLimit(query *ast.Select) {
	keys := keyList{core: &p.core, opener: " ORDER BY "}
	if p.accept("ORDER") {
		p.expect("BY")
		p.refuse("ORDER BY ALL", "ALL")
		p.commas(func() {
			keys.next()
			query.OrderBy = append(query.OrderBy, p.orderKey())
		})
	}
	if p.at("LIMIT", "OFFSET") {
		keys.next()
		query.Limit = p.limit()
	}
	if p.at("WHERE", "LATEST ON", "SAMPLE BY", "GROUP BY", "HAVING", "ORDER BY", "LIMIT", "OFFSET") {
		p.outOfPlace("WHERE, LATEST ON, SAMPLE BY, GROUP BY, HAVING, ORDER BY, then LIMIT n OFFSET m or LIMIT lo, hi")
	}
}

func (p *parser) orderKey() (key ast.OrderKey) {
	start := p.start()
	p.expr()
	if !p.accept("ASC") {
		key.Desc = p.accept("DESC")
	}
	if p.accept("NULLS") {
		if key.NullsFirst = p.accept("FIRST"); !key.NullsFirst && !p.accept("LAST") {
			p.unexpected("FIRST or LAST")
		}
	}
	key.Span = p.since(start)
	return key
}

// limit lowers LIMIT and OFFSET, in either order. LIMIT ALL alone is no limit.
//
//	LIMIT n OFFSET k => ORDER BY m(n, k)
func (p *parser) limit() *ast.Limit {
	limit, start := new(ast.Limit), p.start()
	m := p.open()
	hasOffset := p.offset(m, limit)
	switch {
	case p.accept("LIMIT ALL") || !p.accept("LIMIT"):
	case hasOffset:
		p.arg(m, into(&limit.Count))
	default:
		first := &limit.Count
		p.arg(m, func(e ast.Expr) { *first = e })
		if p.accept(",") {
			first, hasOffset = &limit.Lo, true
			p.arg(m, into(&limit.Hi))
		}
	}
	if !hasOffset {
		p.offset(m, limit)
	}
	p.close(m, nil)
	if len(m.slots) == 0 {
		return nil
	}
	limit.Span = p.since(start)
	return limit
}

func (p *parser) offset(m *marker, limit *ast.Limit) bool {
	if !p.accept("OFFSET") {
		return false
	}
	p.arg(m, into(&limit.Offset))
	p.accept("ROWS", "ROW")
	return true
}
