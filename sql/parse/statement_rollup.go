package parse

import "github.com/tsdb/tsdb/sql/ast"

// rollupStatement reads a statement about a materialized view, from its verb on.
func (p *parser) rollupStatement() ast.Statement {
	verb := p.next().key
	p.expect("MATERIALIZED VIEW")
	if verb == "CREATE" {
		return p.createRollup()
	}
	if verb == "REFRESH" && p.peek(1).isName() && !p.atRefreshMode(1) {
		p.accept("CONCURRENTLY") // as every refresh is
	}
	alter := &ast.AlterRollup{Source: p.src, IfExists: p.accept("IF EXISTS"), Name: p.tableName()}
	switch verb {
	case "DROP":
		p.refuse("dropping several views at once", ",")
		alter.Action = &ast.DropRollup{Cascade: p.cascade()}
	case "REFRESH":
		alter.Action = p.refreshNow()
	default:
		alter.Action = p.rollupSetting()
	}
	return alter
}

func (c *cursor) cascade() bool { return !c.accept("RESTRICT") && c.accept("CASCADE") }

func (p *parser) createRollup() ast.Statement {
	create := &ast.CreateRollup{Source: p.src, IfNotExists: p.accept("IF NOT EXISTS"), Name: p.tableName()}
	p.refuseParameters("a materialized view cannot have parameters")
	if p.at("(") {
		create.Columns = p.columnNames()
	}
	if p.accept("WITH BASE") {
		create.Base = p.tableName()
	}
	if p.accept("REFRESH") {
		create.Refresh, create.Deferred = p.refreshPolicy()
	}
	p.expect("AS")
	p.creating = true
	if create.Select = p.query(); p.err == nil {
		create.Text = p.src.TextOf(create.Select)
	}
	p.rollupOptions(create)
	return create
}

// rollupOptions reads what follows the query, most of which is as for a table.
func (c *cursor) rollupOptions(create *ast.CreateRollup) {
	c.indexClauses()
	var options ast.CreateTable
	for c.storageOption(&options) {
	}
	create.Timestamp, create.PartitionBy, create.TTL = options.Timestamp, options.PartitionBy, options.TTL
	if !c.accept("WITH DATA") && c.accept("WITH NO DATA") {
		create.Deferred = true
	}
	c.refuseEach("OWNED BY", "IN VOLUME")
}

// refreshPolicy reads what follows REFRESH in CREATE and ALTER. QuestDB's START,
// TIME ZONE and PERIOD say when its views may be stale, and so change nothing.
func (p *parser) refreshPolicy() (policy ast.Refresh, deferred bool) {
	if !p.at("PERIOD", "DEFERRED") {
		switch p.oneOf("IMMEDIATE", "INCREMENTAL", "MANUAL", "EVERY") {
		case "MANUAL":
			policy.Manual = true
		case "EVERY":
			policy.Every = new(p.stride())
		}
	}
	deferred = p.accept("DEFERRED")
	p.skipSetting("START")
	p.skipSetting("TIME ZONE")
	if p.accept("PERIOD") {
		p.period()
	}
	return policy, deferred
}

func (p *parser) period() {
	p.expect("(")
	if !p.accept("SAMPLE BY INTERVAL") {
		p.expect("LENGTH")
		p.stride()
		if p.skipSetting("TIME ZONE"); p.accept("DELAY") {
			p.stride()
		}
	}
	p.expect(")")
}

// skipSetting passes a phrase and the constant after it, if they come next.
func (p *parser) skipSetting(phrase string) {
	if p.accept(phrase) {
		p.expectConstant("text in single quotes")
	}
}

func (c *cursor) atRefreshMode(n int) bool {
	key := c.peek(n).key
	return key == "FULL" || key == "INCREMENTAL" || key == "RANGE"
}

func (p *parser) refreshNow() ast.Action {
	refresh := &ast.RefreshNow{Full: p.accept("FULL")}
	if !refresh.Full && !p.accept("INCREMENTAL", "WITH DATA") && p.accept("RANGE") {
		p.expect("FROM")
		refresh.From = p.expectConstant("text in single quotes")
		p.expect("TO")
		refresh.To = p.expectConstant("text in single quotes")
	}
	return refresh
}

func (p *parser) rollupSetting() ast.Action {
	p.refuseEach("RESUME WAL", "SUSPEND WAL", "ALTER COLUMN")
	p.refuse("renaming a view", "RENAME")
	p.refuse("REFRESH LIMIT, which would leave a view stale,", "SET REFRESH LIMIT")
	p.expect("SET")
	if p.oneOf("TTL", "REFRESH") == "TTL" {
		return &ast.SetTTL{TTL: p.stride()}
	}
	policy, _ := p.refreshPolicy()
	return &policy
}
