package parse

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

func (p *parser) copyFrom() ast.Statement {
	load := &ast.Copy{Source: p.src, Table: p.tableName()}
	if p.at("(") {
		load.Columns = p.columnNames()
	}
	p.refuse("COPY CANCEL", "CANCEL")
	p.expect("FROM")
	overConnection := p.session && p.at("STDIN")
	switch kind := p.peek(0).kind; {
	case p.at("STDIN"):
		load.Path = &ast.Literal{Span: p.anyName("STDIN").Span, Value: vec.TextValue("-")}
	case p.at("["):
		load.Path = p.constantList()
	case kind == tokenString || kind == tokenParam:
		load.Path = p.constant()
	default:
		p.unexpected("a path in single quotes")
	}
	p.copyOptions(func(read optionReader) { load.Options = read(load.Options) })
	if overConnection {
		return &ast.CopyIn{Copy: load}
	}
	return load
}

// optionReader reads an option and appends it to the others.
type optionReader func([]ast.Option) []ast.Option

// copyOptions calls next at each option, with the reader for their form.
func (c *cursor) copyOptions(next func(optionReader)) {
	c.accept("WITH")
	if c.at("(") {
		c.list(func() { next(c.option) })
		return
	}
	for c.peek(0).kind == tokenWord {
		next(c.spacedOption)
		c.accept(",")
	}
}

// option reads an option in parentheses and appends it to the others.
func (c *cursor) option(options []ast.Option) []ast.Option {
	name := c.lowerName("an option")
	if !c.accept("=", ":=", "=>") && c.at(",", ")") {
		return c.addOption(options, name, enabled(name))
	}
	return c.addOption(options, name, c.optionValue())
}

// spacedOption reads an option without parentheses, as in QuestDB's
// WITH HEADER true or PostgreSQL's older CSV HEADER, and appends it to the others.
func (c *cursor) spacedOption(options []ast.Option) []ast.Option {
	t := c.peek(0)
	c.refuse("creating a table by COPY (use CREATE TABLE first)", "TIMESTAMP", "PARTITION BY")
	c.refuse("ON ERROR", "ON ERROR")
	if t.key == "CSV" || t.key == "BINARY" {
		return c.addOption(options, ast.Name{Span: t.Span, Text: "format"}, c.wordAsText("a format"))
	}
	name := c.lowerName("an option")
	if t.key == "HEADER" && !c.atConstant() && !c.at("=") {
		return c.addOption(options, name, enabled(name))
	}
	c.accept("AS", "=")
	return c.addOption(options, name, c.optionValue())
}

// enabled is the value of an option that is only named.
func enabled(name ast.Name) ast.Expr {
	return &ast.Literal{Span: name.Span, Value: vec.BoolValue(true)}
}

func (c *cursor) addOption(options []ast.Option, name ast.Name, value ast.Expr) []ast.Option {
	const maxOptions = 100 // far more than exist; bounds the search for repeats
	switch {
	case len(options) == maxOptions:
		c.failf(name, "there are more than %d options", maxOptions)
	case slices.ContainsFunc(options, func(o ast.Option) bool { return o.Name.Text == name.Text }):
		c.failf(name, "the option %s is given twice", name.Text)
	}
	return append(options, ast.Option{Span: c.since(name.Start), Name: name, Value: value})
}

func (c *cursor) optionValue() ast.Expr {
	switch {
	case c.atConstant():
		return c.constant()
	case c.at("["):
		return c.constantList()
	case c.peek(1).key == "(":
		c.unsupported(c.peek(0), "an expression as an option's value")
	}
	return c.wordAsText("the option's value")
}

// constantList reads ['a', 'b'].
func (c *cursor) constantList() ast.Expr {
	list, start := new(ast.List), c.start()
	c.expect("[")
	c.commas(func() { list.Items = append(list.Items, c.expectConstant("a literal or a parameter")) })
	c.expect("]")
	list.Span = c.since(start)
	return list
}
