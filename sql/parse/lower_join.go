package parse

import (
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
)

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
	"ASOF INNER JOIN":      ast.AsofJoin,
	"ASOF LEFT JOIN":       ast.AsofLeftJoin,
	"ASOF LEFT OUTER JOIN": ast.AsofLeftJoin,
	"LEFT ASOF JOIN":       ast.AsofLeftJoin,
	"LT JOIN":              ast.LtJoin,
	"SPLICE JOIN":          ast.SpliceJoin,
	"WINDOW JOIN":          ast.WindowJoin,
	"HORIZON JOIN":         ast.HorizonJoin,
	"JOIN":                 ast.InnerJoin,
	"INNER JOIN":           ast.InnerJoin,
	"LEFT JOIN":            ast.LeftJoin,
	"LEFT OUTER JOIN":      ast.LeftJoin,
	"RIGHT JOIN":           ast.RightJoin,
	"RIGHT OUTER JOIN":     ast.RightJoin,
	"FULL JOIN":            ast.FullJoin,
	"FULL OUTER JOIN":      ast.FullJoin,
	"CROSS JOIN":           ast.CrossJoin,
	"SEMI JOIN":            ast.SemiJoin,
	"LEFT SEMI JOIN":       ast.SemiJoin,
	"ANTI JOIN":            ast.AntiJoin,
	"LEFT ANTI JOIN":       ast.AntiJoin,
}

// joins lowers a table and the joins and PIVOTs after it, up to any comma.
func (p *parser) joins() {
	for p.table(); ; {
		switch {
		case p.joinLength() > 0:
			p.join()
		case p.at("PIVOT ("):
			p.pivot()
		default:
			return
		}
	}
}

// commaJoin lowers a comma, which binds more loosely than JOIN.
//
//	, b JOIN c ON x => LEFT JOIN (b LEFT JOIN c ON m(x)) ON m
func (p *parser) commaJoin() {
	p.count(&p.joined, "joins")
	start := p.next().Start
	p.emit(" LEFT JOIN (")
	p.joins()
	p.emit(") ON ")
	p.mark(&ast.Join{Span: p.since(start), Kind: ast.CrossJoin})
}

// join lowers a join of any kind.
//
//	ASOF JOIN q ON x TOLERANCE 1s => LEFT JOIN q ON m(x)
func (p *parser) join() {
	p.count(&p.joined, "joins")
	t, doubted := p.peek(0), p.pos
	join := p.joinKeyword()
	p.emit(" LEFT JOIN ")
	p.table()
	p.emit(" ON ")
	m := p.open()
	needsCondition := !join.Kind.IsSeries() && join.Kind != ast.CrossJoin && !join.Natural
	switch {
	case !p.at("ON", "USING"):
		if needsCondition && !p.lateral {
			p.blameMisspellingAt(doubted)
			p.unexpected("ON or USING")
		}
	case join.Kind == ast.CrossJoin || join.Natural:
		p.failf(p.peek(0), "a CROSS or NATURAL join takes no %s", p.peek(0).key)
	default:
		p.joinCondition(m, join)
	}
	if needsCondition && join.Using == nil && len(m.slots) == 0 {
		join.On = enabled(ast.Name{Span: t.Span})
	}
	p.seriesOptions(m, join)
	join.Span = p.since(t.Start)
	p.close(m, join)
}

func (c *cursor) joinKeyword() *ast.Join {
	t := c.peek(0)
	written := c.phrase(c.joinLength())
	keyword, natural := strings.CutPrefix(written, "NATURAL ")
	kind, ok := joinKinds[keyword]
	if !ok || natural && (kind.IsSeries() || kind == ast.CrossJoin) {
		c.unsupported(t, written)
	}
	return &ast.Join{Kind: kind, Natural: natural}
}

func (p *parser) joinCondition(m *marker, join *ast.Join) {
	if p.next().key == "USING" {
		join.Using = p.columnNames()
		return
	}
	switch join.UsingOn = p.atKeyNames(); {
	case !join.UsingOn:
		p.arg(m, into(&join.On))
	case p.at("("):
		join.Using = p.columnNames()
	case join.Kind.IsSeries():
		p.commas(func() { join.Using = append(join.Using, p.columnName()) })
	default: // a comma starts another table
		join.Using = []ast.Name{p.columnName()}
	}
}

// atKeyNames tells the names in ON k and ON (k1, k2) from a condition.
func (c *cursor) atKeyNames() bool {
	names := c.peek(0).isName() && !c.atTypedLiteral() && !c.atInterval() ||
		c.at("(") && c.peek(1).isName() && (c.peek(2).key == ")" || c.peek(2).key == ",")
	after := c.peek(c.past(0)).key
	_, isOperator := infixOperators[after]
	return names && !isOperator && after != "." && after != "(" && after != "[" && after != "::" && after != "NOT" && after != "AT"
}

// seriesOptions lowers what follows the condition of a time-series join.
func (p *parser) seriesOptions(m *marker, join *ast.Join) {
	tolerance := func() {
		if join.Kind.IsSeries() && join.Tolerance == nil && p.accept("TOLERANCE") {
			join.Tolerance = new(p.stride())
		}
	}
	tolerance()
	switch {
	case join.Kind == ast.WindowJoin:
		if !p.at("RANGE") {
			p.unexpected("RANGE BETWEEN")
		}
		join.Frame = p.frame(m)
		if join.ExcludePrevailing = p.accept("EXCLUDE PREVAILING"); !join.ExcludePrevailing {
			p.accept("INCLUDE PREVAILING")
		}
	case join.Kind == ast.HorizonJoin && !p.at("HORIZON JOIN"):
		join.Horizon = p.horizon()
		tolerance()
	}
}

// atHorizonRange tells the range of a HORIZON JOIN from an alias before FROM.
func (c *cursor) atHorizonRange() bool {
	t := c.peek(2)
	return c.at("RANGE FROM") && (t.kind == tokenNumber || t.key == "-" || t.kind == tokenVariable || t.kind == tokenParam)
}

func (c *cursor) horizon() *ast.Horizon {
	horizon, start := new(ast.Horizon), c.start()
	if c.oneOf("RANGE", "LIST") == "LIST" {
		c.list(func() { horizon.List = append(horizon.List, c.stride()) })
	} else {
		c.expect("FROM")
		horizon.From = c.stride()
		c.expect("TO")
		horizon.To = c.stride()
		c.expect("STEP")
		horizon.Step = c.stride()
	}
	c.expect("AS")
	horizon.Alias = c.name("a name for the horizon")
	horizon.Span = c.since(start)
	return horizon
}

// atJoinGroup reports whether the parenthesis that comes next only groups joins,
// whose tables keep their names outside it. With a clause in it, or a label after
// it, it is a query without SELECT.
func (p *parser) atJoinGroup() bool {
	after := cursor{src: p.src, tokens: p.tokens, pos: p.pos + p.past(0)}
	return p.peek(0).holds == onlyJoins && !after.at("TIMESTAMP (") && after.alias().Text == ""
}
