package parse

import "github.com/tsdb/tsdb/sql/ast"

// query reads the statement's one query.
func (p *parser) query() *ast.Select { return p.throughCore(p.lowerQuery) }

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

// lowerQuery lowers SELECT, VALUES, or a table with clauses after it.
func (p *parser) lowerQuery() {
	if p.at("(") && p.endsQuery(p.past(0)) {
		p.nestedQuery()
		return
	}
	query, start := new(ast.Select), p.start()
	p.with()
	p.emit("SELECT ")
	if p.accept("VALUES") {
		p.values(query)
	} else {
		p.mark(query)
		p.selectFrom(query)
		p.filterAndGroup(query)
	}
	p.orderAndLimit(query)
	query.Span = p.since(start)
}

// nestedQuery lowers a query in parentheses, without them.
func (p *parser) nestedQuery() {
	p.expect("(")
	p.lowerQuery()
	p.expect(")")
}

// endsQuery reports whether the token n ahead is past the query being read.
func (p *parser) endsQuery(n int) bool {
	t := p.peek(n)
	return t.kind == tokenEnd || t.key == ")" || p.creating && p.atTableOptions(n)
}

func (p *parser) with() {
	if !p.accept("WITH") {
		return
	}
	p.refuse("WITH RECURSIVE", "RECURSIVE")
	keys := keyList{core: &p.core, opener: "WITH "}
	p.commas(func() {
		keys.next()
		cte := ast.CTE{Name: p.name("a name for the query")}
		if keys.count > maxChain {
			p.failf(cte.Name, "WITH names more than %d queries", maxChain)
		}
		if p.at("(") {
			cte.Columns = p.columnNames()
		}
		p.expect("AS")
		p.accept("MATERIALIZED", "NOT MATERIALIZED")
		m := p.newMarker()
		p.emit(" AS (")
		p.nestedQuery()
		p.emit(") ")
		cte.Span = p.since(cte.Name.Start)
		m.node = cte
	})
	p.refuse("WITH before INSERT (put it after the table's name)", "INSERT INTO")
	p.refuse("WITH before UPDATE or DELETE", "UPDATE", "DELETE FROM")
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
	if !p.accept("SELECT") {
		if !p.accept("FROM") && !t.isName() && t.kind != tokenString && t.key != "(" {
			p.unexpected("a query")
		}
		p.doubtNext(verbs...)
		star := &ast.Star{Span: ast.Span{Start: t.Start, End: t.Start}}
		query.Items = []ast.Item{{Span: star.Span, Expr: star}}
		if t.key == "SHOW" {
			p.show()
		} else {
			p.from()
		}
		p.refuse("SELECT after FROM", "SELECT")
		return
	}
	p.refuse("DISTINCT ON", "DISTINCT ON")
	if query.Distinct = p.accept("DISTINCT"); !query.Distinct {
		p.acceptAll()
	}
	if p.at("TOP") && p.peek(1).kind == tokenNumber {
		p.unsupported(p.peek(0), "TOP (use LIMIT)")
	}
	p.commas(p.item)
	p.refuse("SELECT INTO (use CREATE TABLE AS)", "INTO")
	if p.accept("FROM") {
		p.from()
	} else {
		p.noTable()
	}
}

// item lowers an entry of the select list.
//
//	x + 1 y => m + m AS m
func (p *parser) item() {
	var item ast.Item
	start := p.start()
	p.emit(", ")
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
//   - EXCLUDE (a) REPLACE (x AS b) => m(x)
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
