package parse

import "github.com/tsdb/tsdb/sql/ast"

func (p *parser) createTable() ast.Statement {
	p.atomicity()
	p.expectTable("CREATE")
	create := &ast.CreateTable{Source: p.src, IfNotExists: p.accept("IF")}
	if create.IfNotExists {
		p.expect("NOT EXISTS")
	}
	create.Name = p.tableName()
	p.refuse("CREATE TABLE LIKE", "LIKE", "( LIKE")
	switch {
	case p.accept("AS"):
		p.creating = true
		create.As = p.query()
	case p.at("("):
		p.list(func() { create.Columns = append(create.Columns, p.columnDef()) })
		p.refuse("CREATE TABLE with both columns and AS", "AS")
	default:
		p.unexpected("columns in parentheses, or AS")
	}
	p.tableOptions(create)
	return create
}

func (c *cursor) columnDef() ast.ColumnDef {
	c.refuseEach("PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK (", "CONSTRAINT")
	column := ast.ColumnDef{Name: c.columnName(), Type: c.storedType()}
	for {
		switch {
		case c.accept("NOT"):
			c.expect("NULL")
			column.NotNull = true
		case c.accept("INDEX TEXT"):
			column.TextIndex = true
		case c.accept("NULL"), c.columnTuning():
		default:
			c.refuseEach("PRIMARY KEY", "REFERENCES", "UNIQUE", "CHECK", "CONSTRAINT", "DEFAULT", "GENERATED", "PARQUET")
			column.Span = c.since(column.Name.Start)
			return column
		}
	}
}

// columnTuning skips one of QuestDB's settings for a symbol, if one comes next.
func (c *cursor) columnTuning() bool {
	c.refuse("INDEX TEXT here (use ALTER COLUMN ... ADD INDEX TEXT)", "INDEX TEXT")
	if c.accept("INDEX") || c.at("CAPACITY") {
		c.indexTuning()
		return true
	}
	return c.accept("CACHE", "NOCACHE")
}

// indexTuning skips the settings of a QuestDB symbol or index. Dictionaries and
// indexes are made unasked here.
func (c *cursor) indexTuning() {
	if c.accept("TYPE POSTING", "TYPE BITMAP") {
		c.accept("DELTA", "EF")
	}
	if c.accept("CAPACITY") {
		c.skipNumber()
	}
	if c.accept("INCLUDE") {
		c.columnNames()
	}
}

// tableOptions reads what follows the columns or the query.
func (c *cursor) tableOptions(create *ast.CreateTable) {
	c.indexClauses()
	c.refuse("CAST after the query (cast in its select list)", ", CAST")
	for {
		switch {
		case c.storageOption(create):
		case create.DedupKeys == nil && c.accept("DEDUP", "DEDUPLICATE"):
			create.DedupKeys = c.upsertKeys()
		case c.accept("WITH"):
			c.commas(c.tableParameter)
		case !c.accept("WAL", "BYPASS WAL", "FORMAT NATIVE"):
			return
		}
	}
}

// indexClauses skips QuestDB's indexes after a query.
func (c *cursor) indexClauses() {
	for c.accept(", INDEX (") {
		c.columnName()
		c.indexTuning()
		c.expect(")")
	}
}

// storageOption reads TIMESTAMP, PARTITION BY or TTL, if one comes next for the first time.
func (c *cursor) storageOption(create *ast.CreateTable) bool {
	switch {
	case create.Timestamp.Text == "" && c.at("TIMESTAMP"):
		create.Timestamp = c.columnIn("TIMESTAMP")
	case create.PartitionBy.Text == "" && c.accept("PARTITION"):
		c.expect("BY")
		create.PartitionBy = c.name("HOUR, DAY, WEEK, MONTH, YEAR or NONE")
	case create.TTL == nil && c.accept("TTL"):
		create.TTL = new(c.stride())
	default:
		return false
	}
	return true
}

// tableParameter skips one of QuestDB's settings for out-of-order writes.
func (c *cursor) tableParameter() {
	if !c.accept("MAXUNCOMMITTEDROWS", "O3MAXLAG", "COMMITLAG") {
		c.unexpected("maxUncommittedRows or o3MaxLag")
	}
	c.expect("=")
	c.skipNumber()
}

// atTableOptions reports whether the new table's options start n tokens ahead.
// A TIMESTAMP(column) there is the new table's if no clause of the query follows.
func (c *cursor) atTableOptions(n int) bool {
	if c.peek(n).key == "TIMESTAMP" && c.peek(n+1).key == "(" {
		n = c.past(n + 1)
	}
	switch t := c.peek(n); t.key {
	case "PARTITION", "WAL", "BYPASS", "TTL", "DEDUP", "DEDUPLICATE", "WITH", ",":
		return true
	default:
		return t.kind == tokenEnd
	}
}
