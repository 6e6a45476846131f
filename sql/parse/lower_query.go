package parse

import "github.com/tsdb/tsdb/sql/ast"

// query reads the statement's one query.
func (p *parser) query() *ast.Select { return p.throughCore(func() { p.lowerQuery() }) }

// throughCore lowers a query, has TiDB read the core, and converts the result.
func (p *parser) throughCore(lower func()) *ast.Select {
	p.sql = make([]byte, 0, min(len(p.tokens), 256)*8)
	first := p.peek(0)
	lower()
	if p.err != nil {
		return nil
	}
	tree, err := p.parseCore()
	if err != nil {
		// The cause is flattened to text, so that no TiDB type escapes.
		p.failf(first, "internal error: the query was lowered wrongly: %s", err.Error())
		return nil
	}
	return p.convertQuery(tree)
}

// lowerQuery lowers a whole query. Conversion fills in the node that it returns.
func (p *parser) lowerQuery() (query *ast.Select) {
	if p.at("(") && p.endsQuery(p.past(0)) {
		return p.nestedQuery()
	}
	start, outer := p.start(), len(p.variables)
	declarations := p.scope()
	p.emit("SELECT ")
	order := keyList{core: &p.core, opener: " ORDER BY "}
	if p.find(setOperators...) >= 0 {
		query = p.setOperations()
	} else {
		query = p.queryBody(&order)
	}
	p.orderAndLimit(query, &order)
	query.Span, query.Declare = p.since(start), declarations
	p.variables = p.variables[:outer]
	return query
}

// queryBody lowers SELECT, VALUES, or a table with clauses after it, up to ORDER BY.
func (p *parser) queryBody(order *keyList) *ast.Select {
	query := new(ast.Select)
	if p.accept("VALUES") {
		p.values(query)
		return query
	}
	p.selectFrom(query)
	p.filterAndGroup(query)
	p.windowAndQualify(query, order)
	return query
}

// nestedQuery lowers a query in parentheses, without them.
func (p *parser) nestedQuery() *ast.Select {
	p.expect("(")
	query := p.lowerQuery()
	p.expect(")")
	return query
}

// endsQuery reports whether the token n ahead is past the query being read.
func (p *parser) endsQuery(n int) bool {
	t := p.peek(n)
	return t.kind == tokenEnd || t.key == ")" || p.creating && p.atTableOptions(n)
}

// values lowers the rows of VALUES, but for those that the lexer has read.
//
//	VALUES (1, a), (2, b) => SELECT m(1, a, 2, b) FROM m
func (p *parser) values(query *ast.Select) {
	m := p.open()
	query.Values = make([][]ast.Expr, 0, len(p.rows))
	p.commas(func() {
		t, i := p.peek(0), len(query.Values)
		var row []ast.Expr
		if t.kind == tokenRow {
			row = p.rows[p.next().index]
		} else {
			p.list(func() {
				p.refuse("DEFAULT", "DEFAULT")
				j := len(row)
				row = append(row, nil)
				p.arg(m, func(e ast.Expr) { query.Values[i][j] = e })
			})
		}
		query.Values = append(query.Values, row)
		if want := len(query.Values[0]); len(row) != want {
			p.failf(t, "rows of VALUES differ in length: the first has %d, and this one %d", want, len(row))
		}
	})
	p.close(m, query)
	p.noTable()
}

// selectFrom lowers the select list and FROM. Without SELECT the list is *.
func (p *parser) selectFrom(query *ast.Select) {
	t := p.peek(0)
	if t.key == "SELECT" {
		p.selectList(query)
		if p.accept("FROM") {
			p.from()
		} else {
			p.noTable()
		}
		return
	}
	if !p.accept("FROM") && !t.isName() && t.kind != tokenString && t.kind != tokenVariable && t.key != "(" {
		p.unexpected("a query")
	}
	if t.key == "FROM" {
		if n := p.find("SELECT", "UNION", "INTERSECT", "EXCEPT"); n >= 0 && p.peek(n).key == "SELECT" {
			p.fromFirst(query, p.pos+n)
			return
		}
	}
	p.doubtNext(verbs...)
	p.mark(query)
	query.Items = everything(t.Start)
	switch {
	case t.key == "SHOW":
		p.show()
	case t.key == "DESCRIBE" || t.key == "DESC":
		p.describeTable()
	case t.key == "PIVOT" && p.atPivotQuery():
		p.pivotQuery()
	default:
		p.from()
	}
}

// everything is the select list * of a query that starts at an offset without one.
func everything(start int) []ast.Item {
	star := &ast.Star{Span: ast.Span{Start: start, End: start}}
	return []ast.Item{{Span: star.Span, Expr: star}}
}

// fromFirst lowers FROM t SELECT a in the order of the core, given where SELECT is.
func (p *parser) fromFirst(query *ast.Select, list int) {
	tables := p.pos
	p.pos = list
	p.selectList(query)
	end := p.pos
	p.pos = tables
	p.from()
	if p.pos != list {
		p.unexpected("SELECT")
	}
	p.pos = end
}

// selectList lowers SELECT and its items.
//
//	SELECT DISTINCT ON (a) b => SELECT m(a), b AS m
func (p *parser) selectList(query *ast.Select) {
	p.expect("SELECT")
	m := p.open()
	if p.accept("DISTINCT ON") {
		p.list(func() { p.arg(m, onto(&query.DistinctOn)) })
	} else if query.Distinct = p.accept("DISTINCT"); !query.Distinct {
		p.acceptAll()
	}
	p.close(m, query)
	if p.at("TOP") && p.peek(1).kind == tokenNumber {
		p.unsupported(p.peek(0), "TOP (use LIMIT)")
	}
	p.commas(p.item)
	p.refuse("SELECT INTO (use CREATE TABLE AS)", "INTO")
}

// item lowers an entry of the select list.
//
//	x + 1 y => m + m AS m
func (p *parser) item() {
	var item ast.Item
	start := p.start()
	p.emit(", ")
	p.skipSchema()
	if p.at("*") || p.peek(0).isName() && p.peek(1).key == "." && p.peek(2).key == "*" {
		p.star()
	} else {
		p.expr()
		item.Alias = p.alias()
	}
	item.Span = p.since(start)
	p.emit(" AS ")
	p.mark(item)
}

// star lowers * or t.*.
//
//	t.* EXCLUDE (a) REPLACE (x AS b) => m(x)
func (p *parser) star() {
	star, start := new(ast.Star), p.start()
	m := p.open()
	if !p.at("*") {
		star.Table = p.name("a table name")
		p.expect(".")
	}
	p.expect("*")
	if p.accept("EXCLUDE") {
		p.oneOrList(func() { star.Exclude = append(star.Exclude, p.columnName()) })
	}
	if p.accept("REPLACE") {
		p.oneOrList(func() {
			i, from := len(star.Replace), p.start()
			p.arg(m, func(e ast.Expr) { star.Replace[i].Expr = e })
			p.expect("AS")
			column := p.anyName("the column to replace")
			star.Replace = append(star.Replace, ast.Item{Span: p.since(from), Alias: column})
		})
	}
	p.refuse("* RENAME", "RENAME")
	p.refuse("* EXCEPT (use EXCLUDE)", "EXCEPT (")
	star.Span = p.since(start)
	p.close(m, star)
}

// oneOrList reads items in parentheses, or one without them.
func (c *cursor) oneOrList(item func()) {
	if c.at("(") {
		c.list(item)
	} else {
		item()
	}
}

// head starts a query that is only there to hold the arguments of one call.
func (p *parser) head(args func(m *marker)) {
	p.emit("SELECT ")
	m := p.open()
	args(m)
	p.close(m, new(ast.Select))
}

// carrier emits the whole of such a query.
func (p *parser) carrier(args func(m *marker)) {
	p.head(args)
	p.noTable()
}
