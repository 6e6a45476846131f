package parse

import "github.com/tsdb/tsdb/sql/ast"

// alteredTable reads [IF EXISTS] and the name of a table.
func (c *cursor) alteredTable(action ast.Action) *ast.Alter {
	return &ast.Alter{Source: c.src, IfExists: c.accept("IF EXISTS"), Table: c.tableName(), Action: action}
}

// wholeTable reads what follows TRUNCATE or VACUUM.
func (c *cursor) wholeTable(verb string, action ast.Action) ast.Statement {
	c.accept("TABLE")
	alter := c.alteredTable(action)
	c.refuse(verb+" of several tables at once", ",")
	return alter
}

func (c *cursor) renameTable() ast.Statement {
	c.expectTable("RENAME")
	alter := c.alteredTable(nil)
	c.expect("TO")
	alter.Action = &ast.RenameTable{To: c.tableName()}
	return alter
}

func (p *parser) alterTable() ast.Statement {
	p.expectTable("ALTER")
	alter := p.alteredTable(nil)
	p.refuseEach("ATTACH PARTITION", "DETACH PARTITION", "CONVERT PARTITION", "SQUASH PARTITIONS", "RESUME WAL",
		"SET TYPE", "SET PARAM", "SET FORMAT", "SET STORAGE POLICY",
		"ENABLE STORAGE POLICY", "DISABLE STORAGE POLICY", "DROP STORAGE POLICY", "REBASE WAL", "SUSPEND WAL", "FORCE DROP")
	switch p.oneOf("ADD", "DROP", "RENAME", "ALTER", "SET", "DEDUP") {
	case "ADD":
		alter.Action = p.addColumns()
	case "DROP":
		switch {
		case p.accept("PARTITION"):
			alter.Action = p.dropPartitions()
		case p.accept("COLD STORAGE"):
			alter.Action = new(ast.SetCold)
		case p.accept("PUBLISHING"):
			alter.Action = new(ast.SetPublishing)
		default:
			alter.Action = p.dropColumns()
		}
	case "RENAME":
		alter.Action = p.rename()
	case "ALTER":
		alter.Action = p.alterColumn()
	case "SET":
		switch p.oneOf("TTL", "COLD STORAGE", "PUBLISHING") {
		case "TTL":
			alter.Action = &ast.SetTTL{TTL: p.stride()}
		case "PUBLISHING":
			alter.Action = p.setPublishing()
		default:
			alter.Action = p.setCold()
		}
	case "DEDUP":
		alter.Action = p.setDedup()
	}
	return alter
}

// addColumns reads one or more columns. QuestDB writes ADD COLUMN once, and the
// standard before each.
func (c *cursor) addColumns() ast.Action {
	add, ifNotExists := new(ast.AddColumns), false
	c.accept("COLUMN")
	c.commas(func() {
		if len(add.Columns) > 0 && c.accept("ADD COLUMN", "ADD") {
			ifNotExists = false
		}
		ifNotExists = c.accept("IF NOT EXISTS") || ifNotExists
		add.Columns = append(add.Columns, ast.NewColumn{Def: c.columnDef(), IfNotExists: ifNotExists})
	})
	return add
}

// dropColumns reads one or more columns, in either way of [cursor.addColumns].
func (c *cursor) dropColumns() ast.Action {
	drop, ifExists := new(ast.DropColumns), false
	c.accept("COLUMN")
	c.commas(func() {
		if len(drop.Columns) > 0 && c.peek(1).isName() && c.accept("DROP COLUMN", "DROP") {
			ifExists = false
		}
		ifExists = c.accept("IF EXISTS") || ifExists
		drop.Columns = append(drop.Columns, ast.OldColumn{Name: c.columnName(), IfExists: ifExists})
	})
	return drop
}

func (p *parser) dropPartitions() ast.Action {
	drop := new(ast.DropPartitions)
	switch p.oneOf("LIST", "WHERE") {
	case "LIST":
		p.commas(func() { drop.List = append(drop.List, p.expectConstant("a partition's name in single quotes")) })
	case "WHERE":
		p.throughCore(func() { p.carrier(func(m *marker) { p.arg(m, into(&drop.Where)) }) })
	}
	return drop
}

func (p *parser) setPublishing() ast.Action {
	set := &ast.SetPublishing{Location: p.expectConstant("a location in single quotes")}
	if p.accept("EVERY") {
		set.Every = new(p.stride())
	}
	return set
}

func (p *parser) setCold() ast.Action {
	set := &ast.SetCold{Location: p.expectConstant("a location in single quotes")}
	p.expect("AFTER")
	set.After = p.stride()
	return set
}

func (c *cursor) rename() ast.Action {
	if c.accept("TO") {
		return &ast.RenameTable{To: c.tableName()}
	}
	c.accept("COLUMN")
	rename := &ast.RenameColumn{From: c.columnName()}
	c.expect("TO")
	rename.To = c.columnName()
	return rename
}

func (c *cursor) alterColumn() ast.Action {
	c.accept("COLUMN")
	retype := &ast.Retype{Column: c.columnName()}
	if indexed := c.accept("ADD INDEX TEXT"); indexed || c.accept("DROP INDEX TEXT", "DROP INDEX") {
		return &ast.SetTextIndex{Column: retype.Column, Indexed: indexed}
	}
	c.refuse("ADD INDEX without TEXT (other indexes are made unasked)", "ADD INDEX")
	c.refuseEach("SET NOT NULL", "DROP NOT NULL", "SET DEFAULT", "DROP DEFAULT")
	c.refuseAfter("ALTER COLUMN with", "CACHE", "NOCACHE", "SYMBOL CAPACITY", "SET PARQUET")
	c.accept("SET DATA")
	c.expect("TYPE")
	retype.Type = c.storedType()
	for c.columnTuning() {
	}
	c.refuse("ALTER COLUMN with USING", "USING")
	return retype
}

func (c *cursor) setDedup() ast.Action {
	if c.accept("DISABLE") {
		return new(ast.SetDedup)
	}
	if !c.accept("ENABLE") && !c.at("UPSERT") {
		c.unexpected("ENABLE or DISABLE")
	}
	return &ast.SetDedup{Keys: c.upsertKeys()}
}

func (c *cursor) upsertKeys() []ast.Name {
	c.expect("UPSERT KEYS")
	return c.columnNames()
}
