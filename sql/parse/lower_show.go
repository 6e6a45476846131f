package parse

import "github.com/tsdb/tsdb/sql/ast"

// show lowers SHOW as a table, so that a query can filter it.
//
//	SHOW COLUMNS FROM t => FROM m
func (p *parser) show() {
	start := p.next().Start
	show := &ast.Show{Subject: ast.Subject(p.oneOf("TABLES", "COLUMNS", "PARTITIONS", "CREATE"))}
	switch show.Subject {
	case ast.ShowTables:
	case ast.ShowColumns, ast.ShowPartitions:
		p.expect("FROM")
		show.Table = p.tableName()
	default:
		p.expectTable("SHOW CREATE")
		show.Subject, show.Table = ast.ShowCreateTable, p.tableName()
	}
	show.Span = p.since(start)
	p.emit(" FROM ")
	p.mark(show)
}
