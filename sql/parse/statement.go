package parse

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
)

// missingStatements are the first words of statements that tsdb does not run.
var missingStatements = strings.Fields(`MERGE UPSERT REPLACE
	SUMMARIZE SAVEPOINT SET RESET USE PRAGMA PREPARE EXECUTE DEALLOCATE CALL
	GRANT REVOKE ADD REMOVE ASSUME EXIT ANALYZE REINDEX REFRESH COMPILE CHECKPOINT SNAPSHOT BACKUP
	ATTACH DETACH INSTALL LOAD EXPORT IMPORT COMMENT UNPIVOT SWITCH`)

// statement reads a whole statement.
func (p *parser) statement() ast.Statement {
	var statement ast.Statement
	if p.session {
		statement = p.sessionStatement()
	}
	switch {
	case statement != nil:
	case p.accept("CREATE VIEW"):
		statement = p.createView(false)
	case p.accept("CREATE OR REPLACE VIEW"):
		statement = p.createView(true)
	case p.accept("ALTER VIEW"):
		statement = p.alterView()
	case p.accept("DROP VIEW"):
		statement = p.dropView()
	case p.at("CREATE MATERIALIZED", "ALTER MATERIALIZED", "DROP MATERIALIZED", "REFRESH MATERIALIZED"):
		statement = p.rollupStatement()
	case p.atWrite():
		statement = p.write()
	case p.accept("CREATE"):
		p.refuse("CREATE INDEX (keys are indexed unasked; for words, use ALTER TABLE t ALTER COLUMN c ADD INDEX TEXT)", "INDEX")
		statement = p.createTable()
	case p.accept("DROP"):
		statement = p.dropTable()
	case p.accept("COPY"):
		statement = p.copyStatement()
	case p.accept("ALTER"):
		statement = p.alterTable()
	case p.accept("RENAME"):
		statement = p.renameTable()
	case p.accept("TRUNCATE"):
		statement = p.wholeTable("TRUNCATE", new(ast.Truncate))
	case p.accept("VACUUM"):
		statement = p.wholeTable("VACUUM", new(ast.Vacuum))
	case p.accept("PUBLISH TABLE"):
		statement = p.wholeTable("PUBLISH", new(ast.Publish))
	case p.accept("CANCEL"):
		statement = p.cancelQuery()
	case p.accept("EXPLAIN"):
		statement = p.explain()
	default:
		p.refuseStatement()
		statement = &ast.Query{Source: p.src, Select: p.query()}
	}
	if t := p.peek(0); t.kind != tokenEnd {
		if t.key != "WITH" && slices.Contains(verbs, t.key) {
			p.failf(t, "expected the end of the statement, found %s; is a semicolon missing?", p.describe(t))
		}
		p.unexpected("the end of the statement")
	}
	return statement
}

// refuseStatement stops the first word of another statement, or a misspelled
// one, from being read as a query of the table with that name.
func (p *parser) refuseStatement() {
	t := p.peek(0)
	if p.at("BEGIN", "START", "COMMIT", "ROLLBACK") {
		p.failf(t, "%s is %w as SQL: use db.Begin, and the Commit or Rollback of its transaction", t.key, ast.ErrUnsupported)
	}
	if slices.Contains(missingStatements, t.key) {
		p.unsupported(t, t.key)
	}
	if p.peek(1).isName() && p.peek(2).kind == tokenEnd { // SELCT x
		p.doubtNext("SELECT", "TRUNCATE", "VACUUM")
		p.blameMisspelling()
	}
}

func (p *parser) explain() ast.Statement {
	explain := &ast.Explain{Source: p.src, Analyze: p.accept("ANALYZE", "ANALYSE", "( ANALYZE )")}
	p.refuse("EXPLAIN with options", "VERBOSE", "( FORMAT", "( ANALYZE", "( VERBOSE", "( COSTS")
	p.refuse("EXPLAIN of anything but a query", "CREATE", "DROP", "INSERT", "COPY", "EXPLAIN",
		"DELETE", "UPDATE", "ALTER", "RENAME", "TRUNCATE", "VACUUM")
	p.refuseStatement()
	explain.Select = p.query()
	return explain
}

// expectTable consumes the TABLE after a verb, naming any other kind of object.
func (c *cursor) expectTable(verb string) {
	c.refuseAfter(verb,
		"OR REPLACE", "TEMP", "TEMPORARY", "VIEW", "MATERIALIZED VIEW", "LIVE VIEW", "INDEX", "UNIQUE INDEX", "SCHEMA",
		"DATABASE", "SEQUENCE", "TYPE", "FUNCTION", "MACRO", "TRIGGER", "USER", "GROUP", "ROLE", "SERVICE ACCOUNT", "ALL")
	c.expect("TABLE")
}

func (p *parser) dropTable() ast.Statement {
	p.expectTable("DROP")
	drop := &ast.DropTable{Source: p.src, IfExists: p.accept("IF")}
	if drop.IfExists {
		p.expect("EXISTS")
	}
	drop.Name = p.tableName()
	p.refuse("dropping several tables at once", ",")
	drop.Cascade = p.cascade()
	return drop
}

func (p *parser) insert(scope ast.Scope) ast.Statement {
	p.refuse("INSERT OR REPLACE", "OR REPLACE")
	p.refuse("INSERT OR IGNORE", "OR IGNORE", "IGNORE")
	p.atomicity()
	p.expect("INTO")
	insert := &ast.Insert{Source: p.src, Table: p.tableName()}
	if p.at("(") && p.peek(1).isName() && (p.peek(2).key == "," || p.peek(2).key == ")") {
		insert.Columns = p.columnNames()
	}
	p.refuse("INSERT BY NAME", "BY NAME")
	p.refuse("DEFAULT", "DEFAULT VALUES")
	if insert.Select = p.query(); p.err == nil {
		insert.Select = within(scope, insert.Select)
	}
	return insert
}

// within puts a query in the reach of the DECLARE and WITH before its statement.
func within(scope ast.Scope, query *ast.Select) *ast.Select {
	if scope.Declare == nil && scope.With == nil {
		return query
	}
	if query.Declare != nil || query.With != nil {
		query = &ast.Select{Span: query.Span, Items: everything(query.Start), From: &ast.Subquery{Span: query.Span, Select: query}}
	}
	query.Declare, query.With = scope.Declare, scope.With
	return query
}

// atomicity reads QuestDB's choice of how a load commits. Every load is atomic.
func (c *cursor) atomicity() {
	c.accept("ATOMIC")
	c.refuse("BATCH", "BATCH")
}
