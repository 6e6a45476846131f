package parse

import "github.com/tsdb/tsdb/sql/ast"

// from lowers a table and its joins.
func (p *parser) from() {
	p.emit(" FROM ")
	p.table()
	for joins := 0; p.joinLength() > 0; joins++ {
		if joins == maxChain {
			p.failf(p.peek(0), "the query has more than %d joins", maxChain)
		}
		p.join()
	}
	if p.at(",") && !p.at(", INDEX (", ", CAST (") {
		p.blameMisspelling()
		p.unsupported(p.peek(0), "a join by comma")
	}
}

// noTable emits a FROM of nothing, because MySQL allows few clauses without one.
func (c *core) noTable() {
	c.emit(" FROM ")
	c.newMarker()
}

func (p *parser) table() {
	t := p.peek(0)
	p.refuse("LATERAL", "LATERAL (")
	switch {
	case t.key == "(":
		subquery := new(ast.Subquery)
		p.emit("(")
		p.nestedQuery()
		p.emit(") AS ")
		subquery.Label, subquery.Span = p.label(t)
		p.mark(subquery)
	case t.kind == tokenString:
		file := &ast.File{Path: p.unquote(p.next())}
		file.Label, file.Span = p.label(t)
		p.mark(file)
	case t.isName() && p.peek(1).key == "(":
		p.tableFunc()
	default:
		table := &ast.TableName{Name: p.tableName()}
		table.Label, table.Span = p.label(t)
		p.mark(table)
	}
}

// label reads what follows a table, and returns it with the span of both.
func (p *parser) label(first *token) (label ast.Label, span ast.Span) {
	label.Timestamp = p.designation()
	if label.Alias = p.alias(); label.Alias.Text != "" && p.at("(") {
		label.Columns = p.columnNames()
	}
	if label.Timestamp.Text == "" {
		label.Timestamp = p.designation()
	}
	return label, p.since(first.Start)
}

// designation reads TIMESTAMP(column), unless it belongs to a table being created.
func (p *parser) designation() ast.Name {
	if !p.at("TIMESTAMP (") || p.endsQuery(0) {
		return ast.Name{}
	}
	return p.columnIn("TIMESTAMP")
}

// tableFunc lowers a table function.
//
//	f(a, b, header = true) t => (SELECT m(a, b)) AS m
func (p *parser) tableFunc() {
	t := p.peek(0)
	if t.key == "UNNEST" {
		p.unsupported(t, "UNNEST")
	}
	fn := &ast.TableFunc{Name: p.lowerName("a function")}
	p.emit("(SELECT ")
	m := p.open()
	if !p.accept("( )") {
		p.list(func() { p.tableFuncArg(m, fn) })
	}
	p.close(m, nil)
	p.emit(") AS ")
	fn.Label, fn.Span = p.label(t)
	p.mark(fn)
}

func (p *parser) tableFuncArg(m *marker, fn *ast.TableFunc) {
	switch key := p.peek(1).key; {
	case key == "=" || key == ":=" || key == "=>":
		fn.Options = p.option(fn.Options)
	case len(fn.Options) > 0:
		p.unexpected("a named argument, as the one before is")
	case p.at("["):
		p.nextArg(m, onto(&fn.Args))
		p.mark(p.constantList())
	default:
		p.arg(m, onto(&fn.Args))
	}
}

// joinLength returns the number of words in the join keyword that comes next,
// supported or not, or 0 if none does.
func (c *cursor) joinLength() int {
	const longest = len([...]string{"NATURAL", "LEFT", "OUTER", "JOIN"})
	for n := range longest {
		switch c.peek(n).key {
		case "JOIN":
			return n + 1
		case "ASOF", "LT", "SPLICE", "WINDOW", "HORIZON", "LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS",
			"NATURAL", "SEMI", "ANTI", "POSITIONAL":
		default:
			return 0
		}
	}
	return 0
}

var joinKinds = map[string]ast.JoinKind{
	"ASOF JOIN":            ast.AsofJoin,
	"ASOF LEFT JOIN":       ast.AsofLeftJoin,
	"ASOF LEFT OUTER JOIN": ast.AsofLeftJoin,
	"LEFT ASOF JOIN":       ast.AsofLeftJoin,
	"LT JOIN":              ast.LtJoin,
}

// join lowers a time-series join.
//
//	ASOF JOIN q ON x TOLERANCE 1s => LEFT JOIN q ON m(x)
func (p *parser) join() {
	t := p.peek(0)
	keyword := p.phrase(p.joinLength())
	kind, ok := joinKinds[keyword]
	if !ok {
		if keyword == "JOIN" {
			p.blameMisspelling()
		}
		p.unsupported(t, keyword)
	}
	join := &ast.Join{Kind: kind}
	p.emit(" LEFT JOIN ")
	p.table()
	p.emit(" ON ")
	m := p.open()
	switch {
	case p.accept("USING"):
		join.Using = p.columnNames()
	case !p.accept("ON"):
	case !p.atKeyNames():
		p.arg(m, into(&join.On))
	case p.at("("):
		join.Using = p.columnNames()
	default:
		p.commas(func() { join.Using = append(join.Using, p.columnName()) })
	}
	if p.accept("TOLERANCE") {
		join.Tolerance = new(p.stride())
	}
	join.Span = p.since(t.Start)
	p.close(m, join)
}

// atKeyNames tells the names in ON k and ON (k1, k2) from a condition.
func (c *cursor) atKeyNames() bool {
	if c.at("(") && c.holds(",") {
		return true
	}
	lone := c.peek(0).isName() || c.at("(") && c.peek(1).isName() && c.peek(2).key == ")"
	after := c.peek(c.past(0)).key
	_, isOperator := infixOperators[after]
	return lone && !isOperator && after != "." && after != "(" && after != "::" && after != "NOT"
}
