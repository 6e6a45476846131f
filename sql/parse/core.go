package parse

import (
	"strconv"
	"sync"

	tidbparser "github.com/pingcap/tidb/pkg/parser"
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/tsdb/tsdb/sql/ast"
)

// core is a query rewritten for TiDB's parser:
//
//	query = [WITH m AS (query), ...] SELECT m, expr AS m, ... FROM table
//	        [WHERE expr] [GROUP BY expr, ...] [HAVING expr] [ORDER BY expr, ...]
//	table = m | (query) AS m | (SELECT m(expr, ...)) AS m | (table) | table LEFT JOIN table ON expr
//	expr  = m | m(expr, ...) | (query) | NOT expr | expr operator expr
//
// Each m is a [marker], written as its number in backquotes. So none of the
// user's names or literals is in the core, where MySQL's reserved words, special
// forms and escapes could change its meaning, and every node finds its way back
// to its place in the user's text.
//
//	SELECT avg(price) FROM trades WHERE size > 5 SAMPLE BY 1h FILL(0)
//	SELECT `0`, `1`(`2`) AS `3` FROM `4` WHERE `5` | `6` GROUP BY `7`(`8`)
type core struct {
	sql       []byte
	markers   []*marker
	operators []operator // in the order of the text
}

// marker stands for a node of our tree. A marker call stands for a node that
// still lacks its expressions: they are the call's arguments.
type marker struct {
	ast.Span // the node's, with any parentheses
	node     ast.Node
	slots    []slot // where each argument belongs
}

// slot puts a converted expression in its place.
type slot func(ast.Expr)

func into(field *ast.Expr) slot  { return func(e ast.Expr) { *field = e } }
func onto(list *[]ast.Expr) slot { return func(e ast.Expr) { *list = append(*list, e) } }

func (c *core) emit(text string) { c.sql = append(c.sql, text...) }

func (c *core) newMarker() *marker {
	c.emit("`")
	c.sql = strconv.AppendInt(c.sql, int64(len(c.markers)), 10)
	c.emit("`")
	m := new(marker)
	c.markers = append(c.markers, m)
	return m
}

// mark emits a marker for a node.
func (c *core) mark(node ast.Node) {
	m := c.newMarker()
	m.Span, m.node = node.Pos(), node
}

// open starts a marker call.
func (c *core) open() *marker {
	m := c.newMarker()
	c.emit("(")
	return m
}

// nextArg starts an argument of the open call m.
func (c *core) nextArg(m *marker, s slot) {
	if len(m.slots) > 0 {
		c.emit(", ")
	}
	m.slots = append(m.slots, s)
}

// close ends the call m. The node is nil for a clause, which its slots deliver.
func (c *core) close(m *marker, node ast.Node) {
	c.emit(")")
	if node != nil {
		m.Span, m.node = node.Pos(), node
	}
}

// marker returns the marker that TiDB knows by a name.
func (c *core) marker(name tidb.CIStr) *marker {
	n, _ := strconv.Atoi(name.O) // newMarker wrote it
	return c.markers[n]
}

// maxPooledCore bounds the core after which a TiDB parser is reused, because an
// idle one keeps its last tree alive.
const maxPooledCore = 64 << 10

var tidbParsers = sync.Pool{New: func() any {
	ensureDriver()
	p := tidbparser.New()
	p.SetParserConfig(tidbparser.ParserConfig{SkipPositionRecording: true})
	return p
}}

// ensureDriver satisfies TiDB, which refuses to make a parser until its global
// constructors of values are set. The core has no values, so they are never
// called, and those of a host program that uses TiDB itself are left alone.
var ensureDriver = sync.OnceFunc(func() {
	if tidb.NewValueExpr != nil {
		return
	}
	tidb.NewValueExpr = func(any, string, string) tidb.ValueExpr { return nil }
	tidb.NewParamMarkerExpr = func(int) tidb.ParamMarkerExpr { return nil }
	tidb.NewHexLiteral = func(string) (any, error) { return nil, nil }
	tidb.NewBitLiteral = tidb.NewHexLiteral
})

// parseCore has TiDB read the core.
func (c *core) parseCore() (*tidb.SelectStmt, error) {
	p := tidbParsers.Get().(*tidbparser.Parser)
	if len(c.sql) <= maxPooledCore {
		defer tidbParsers.Put(p)
	}
	statements, _, err := p.ParseSQL(string(c.sql))
	if err != nil {
		return nil, err
	}
	return statements[0].(*tidb.SelectStmt), nil
}
