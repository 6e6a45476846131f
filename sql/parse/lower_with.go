package parse

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// declaration is a variable in reach, and where its value is among the tokens.
type declaration struct {
	name        string
	overridable bool
	from, to    int
}

// scope lowers the DECLARE and the WITH that may open a query or a statement.
func (p *parser) scope() []ast.Declaration {
	named := keyList{core: &p.core, opener: "WITH "}
	declarations := p.declare(&named)
	p.with(&named)
	return declarations
}

func (c *cursor) atDeclare() bool {
	return c.at("DECLARE OVERRIDABLE") || c.at("DECLARE") && c.peek(1).kind == tokenVariable
}

// declare lowers DECLARE, whose values travel as the first query of WITH.
//
//	DECLARE @a := x, @b := y => WITH m AS (SELECT m(x, y) FROM m)
func (p *parser) declare(named *keyList) (all []ast.Declaration) {
	if !p.atDeclare() {
		return nil
	}
	p.next()
	named.next()
	p.newMarker()
	p.emit(" AS (")
	p.carrier(func(m *marker) {
		for more := true; more; more = p.accept(",") && !p.at("SELECT", "WITH") || p.peek(1).key == ":=" {
			i := len(all)
			p.nextArg(m, func(e ast.Expr) { all[i].Value = e })
			all = append(all, p.declaration())
		}
	})
	p.emit(") ")
	return all
}

// declaration lowers @name := value. A length of time, such as 5s, is its text.
func (p *parser) declaration() ast.Declaration {
	p.count(&p.declared, "variables")
	start := p.start()
	d := ast.Declaration{Overridable: p.accept("OVERRIDABLE"), Name: p.variable()}
	p.expect(":=")
	from, t := p.pos, p.peek(0)
	_, isDecimal := cutDecimal(p.text(t))
	if _, unit := cutUnit(p.text(t)); t.kind == tokenNumber && unit != "" && !isDecimal {
		p.mark(&ast.Literal{Span: p.next().Span, Value: vec.TextValue(p.text(t))})
	} else {
		p.expr()
	}
	if p.declaring += p.pos - from; p.declaring > maxDeclared {
		p.failf(d.Name, "the values of the statement's variables have more than %d tokens", maxDeclared)
	}
	p.variables = append(p.variables, declaration{d.Name.Text, d.Overridable, from, p.pos})
	d.Span = p.since(start)
	return d
}

// declaredStride reads a variable that stands for a length of time. That is no
// expression, so the variable's tokens are read again in its place.
func (c *cursor) declaredStride() ast.Stride {
	name := c.variable()
	for i, d := range slices.Backward(c.variables) {
		if !strings.EqualFold(d.name, name.Text) {
			continue
		}
		if d.overridable {
			c.unsupported(name, "an OVERRIDABLE variable as a length of time")
		}
		value := cursor{src: c.src, tokens: c.tokens, pos: d.from, err: c.err, variables: c.variables[:i]}
		stride := value.stride()
		if c.err = value.err; value.pos != d.to {
			c.failf(name, "@%s is not a length of time such as 15m", name.Text)
		}
		return ast.Stride{Span: name.Span, Text: stride.Text, Param: stride.Param}
	}
	c.failf(name, "@%s is not declared", name.Text)
	return ast.Stride{}
}

func (p *parser) with(named *keyList) {
	if !p.accept("WITH") {
		return
	}
	recursive := p.peek(1).isName() && p.accept("RECURSIVE")
	p.commas(func() {
		p.count(&p.named, "queries in WITH")
		named.next()
		cte := ast.CTE{Name: p.name("a name for the query"), Recursive: recursive}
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
}
