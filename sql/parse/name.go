package parse

import (
	"strings"

	"github.com/tsdb/tsdb/internal/keyword"
	"github.com/tsdb/tsdb/sql/ast"
)

func reserved(key string) bool { return keyword.Reserved(key) }

// clauseOpeners are the phrases that end an item or a table though their first
// word is not reserved.
var clauseOpeners = []string{
	"SAMPLE BY", "LATEST ON", "OFFSET", "TOLERANCE", "TIMESTAMP (", "PARTITION BY", "BYPASS WAL", "DEDUP UPSERT",
	"QUALIFY", "FETCH FIRST", "FETCH NEXT", "RANGE BETWEEN", "LIST (", "PIVOT (",
	"CREATE TABLE", "CREATE VIEW", "ALTER TABLE", "ALTER VIEW", "DROP TABLE", "DROP VIEW", "INSERT INTO",
}

// Quote returns a name as a definition must write it: in double quotes, unless
// it is a plain word that cannot be taken for a keyword.
func Quote(name string) string {
	kind, length := scan(name)
	if key := strings.ToUpper(name); kind == tokenWord && length == len(name) && !reserved(key) && key != "IF" && key != "CONSTRAINT" {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func (t *token) isName() bool {
	return t.kind == tokenQuoted || t.kind == tokenWord && !reserved(t.key)
}

// name reads a name; what describes it for an error.
func (c *cursor) name(what string) ast.Name {
	if t := c.peek(0); t.kind == tokenWord && reserved(t.key) {
		c.unexpectedReserved(what)
	}
	return c.anyName(what)
}

// anyName reads a name in a place where even a reserved word can only be one.
func (c *cursor) anyName(what string) ast.Name {
	if kind := c.peek(0).kind; kind != tokenWord && kind != tokenQuoted {
		c.unexpected(what)
	}
	return c.nameOf(c.next())
}

// lowerName reads the name of a function or an option, in lower case.
func (c *cursor) lowerName(what string) ast.Name {
	name := c.anyName(what)
	name.Text = strings.ToLower(name.Text)
	return name
}

func (c *cursor) nameOf(t *token) ast.Name {
	name := ast.Name{Span: t.Span, Text: c.text(t)}
	if t.kind == tokenQuoted || t.kind == tokenString {
		name.Text = c.unquote(t)
	}
	if name.Text == "" {
		c.failf(t, "a name cannot be empty")
	}
	return name
}

// tableName reads a table's name, which as in QuestDB may be in single quotes.
// The one schema may come first, by PostgreSQL's name for it or by DuckDB's.
func (c *cursor) tableName() ast.Name {
	c.schema(userSchemas)
	if c.peek(0).kind == tokenString {
		return c.nameOf(c.next())
	}
	name := c.name("a table name")
	if c.at(".") {
		c.unsupported(name, "a table name with a schema other than public")
	}
	return name
}

// columnName reads the name of a column.
func (c *cursor) columnName() ast.Name { return c.name("a column name") }

// columnNames reads (a, b).
func (c *cursor) columnNames() (names []ast.Name) {
	c.list(func() { names = append(names, c.columnName()) })
	return names
}

// columnIn reads `word(column)`, if it comes next.
func (c *cursor) columnIn(word string) (name ast.Name) {
	if c.accept(word) {
		c.expect("(")
		name = c.columnName()
		c.expect(")")
	}
	return name
}

// column reads a column, with or without its table.
func (c *cursor) column() *ast.Column {
	start := c.start()
	c.skipSchema()
	column := &ast.Column{Name: c.columnName()}
	if c.accept(".") {
		column.Table, column.Name = column.Name, c.anyName("a column name")
		if c.at(".", "(") {
			c.unsupported(column.Table, "a schema other than public")
		}
	}
	column.Span = c.since(start)
	return column
}

// alias reads an optional alias, with or without AS.
func (c *cursor) alias() ast.Name {
	switch {
	case c.accept("AS"):
		if c.peek(0).kind == tokenString {
			return c.nameOf(c.next())
		}
		if c.at("FROM") {
			c.unexpected("an alias")
		}
		return c.anyName("an alias")
	case !c.peek(0).isName():
	case c.atHorizonRange():
	case c.peek(1).key == "," || c.peek(1).key == "FROM": // no clause is that short
		return c.nameOf(c.next())
	case !c.at(clauseOpeners...) && !c.atWindowClause() && !c.atDeclare() && c.joinLength() == 0 && c.missingFeature() == "":
		c.doubtNext(keywords...)
		return c.nameOf(c.next())
	}
	return ast.Name{}
}

// variable reads @name, and returns the name.
func (c *cursor) variable() ast.Name {
	if c.peek(0).kind != tokenVariable {
		c.unexpected("a variable such as @x")
	}
	t := c.next()
	return ast.Name{Span: t.Span, Text: strings.TrimPrefix(c.text(t), "@")}
}
