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

func (p *parser) where() {
	if p.accept("WHERE") {
		p.emit(" WHERE ")
		p.expr()
	}
}

// filterAndGroup lowers the clauses from WHERE to HAVING. The time-series
// clauses travel as keys of GROUP BY.
func (p *parser) filterAndGroup(query *ast.Select) {
	p.where()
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
		p.groupBy(query, &keys)
	}
	if p.accept("HAVING") {
		p.emit(" HAVING ")
		p.expr()
	}
}

// windowAndQualify lowers WINDOW and QUALIFY, in either order. They travel as keys
// of ORDER BY.
func (p *parser) windowAndQualify(query *ast.Select, keys *keyList) {
	windows := func() {
		if query.Windows == nil && p.at("WINDOW") {
			keys.next()
			p.windowClause(query)
		}
	}
	windows()
	if p.accept("QUALIFY") {
		keys.next()
		m := p.open()
		p.arg(m, into(&query.Qualify))
		p.close(m, nil)
	}
	windows()
}

// orderAndLimit lowers the last clauses. LIMIT travels as a key of ORDER BY,
// since MySQL's takes neither signs nor expressions.
func (p *parser) orderAndLimit(query *ast.Select, keys *keyList) {
	if p.accept("ORDER") {
		p.expect("BY")
		if p.at("ALL") {
			keys.next()
			star := &ast.Star{Span: p.next().Span}
			p.mark(star)
			query.OrderBy = []ast.OrderKey{p.direction(star.Start)}
		} else {
			p.commas(func() {
				keys.next()
				query.OrderBy = append(query.OrderBy, p.orderKey())
			})
		}
	}
	if p.at("LIMIT", "OFFSET", "FETCH") {
		keys.next()
		query.Limit = p.limit()
	}
	if p.at(setOperators...) {
		p.failf(p.peek(0), "a query with ORDER BY or LIMIT needs parentheses before %s", p.peek(0).key)
	}
	if p.at("WHERE", "LATEST ON", "SAMPLE BY", "GROUP BY", "HAVING", "QUALIFY", "ORDER BY", "LIMIT", "OFFSET") || p.atWindowClause() {
		p.outOfPlace("WHERE, LATEST ON, SAMPLE BY, GROUP BY, HAVING, WINDOW, QUALIFY, ORDER BY, then LIMIT n OFFSET m or LIMIT lo, hi")
	}
}

func (p *parser) orderKey() ast.OrderKey {
	start := p.start()
	p.expr()
	return p.direction(start)
}

// direction reads the rest of a key of ORDER BY, given where the key starts.
func (c *cursor) direction(start int) (key ast.OrderKey) {
	if !c.accept("ASC") {
		key.Desc = c.accept("DESC")
	}
	if c.accept("NULLS") {
		if key.NullsFirst = c.accept("FIRST"); !key.NullsFirst && !c.accept("LAST") {
			c.unexpected("FIRST or LAST")
		}
	}
	key.Span = c.since(start)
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
	case p.at("FETCH"):
		p.fetch(m, limit)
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

// fetch lowers the standard's FETCH FIRST n ROWS ONLY, where n is 1 if left out.
func (p *parser) fetch(m *marker, limit *ast.Limit) {
	p.expect("FETCH")
	p.oneOf("FIRST", "NEXT")
	p.nextArg(m, into(&limit.Count))
	if p.at("ROW", "ROWS") {
		p.mark(one(p.peek(0)))
	} else {
		p.expr()
	}
	p.refuse("FETCH with PERCENT", "PERCENT")
	p.oneOf("ROWS", "ROW")
	p.expect("ONLY")
}

func (p *parser) offset(m *marker, limit *ast.Limit) bool {
	if !p.accept("OFFSET") {
		return false
	}
	p.arg(m, into(&limit.Offset))
	p.accept("ROWS", "ROW")
	return true
}
