package parse

import (
	"fmt"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/tsdb/tsdb/sql/ast"
)

// convertQuery turns TiDB's tree into ours. Like the functions below, it goes in
// the order of the text, which is how operators are matched with their nodes.
func (c *core) convertQuery(stmt *tidb.SelectStmt) *ast.Select {
	var with []ast.CTE
	if stmt.With != nil {
		for _, cte := range stmt.With.CTEs {
			inner := c.convertQuery(cte.Query.Query.(*tidb.SelectStmt))
			if named, ok := c.marker(cte.Name).node.(ast.CTE); ok { // else it is DECLARE
				named.Select = inner
				with = append(with, named)
			}
		}
	}
	fields := stmt.Fields.Fields
	query := c.convertMarker(fields[0].Expr).node.(*ast.Select)
	query.With = with
	for _, field := range fields[1:] {
		item := c.marker(field.AsName).node.(ast.Item)
		item.Expr = c.convertExpr(field.Expr).Expr
		query.Items = append(query.Items, item)
	}
	query.From = c.convertTable(stmt.From.TableRefs)
	if stmt.Where != nil {
		query.Where = c.convertExpr(stmt.Where).Expr
	}
	if stmt.GroupBy != nil {
		query.GroupBy = c.convertKeys(stmt.GroupBy.Items)
	}
	if stmt.Having != nil {
		query.Having = c.convertExpr(stmt.Having.Expr).Expr
	}
	if stmt.OrderBy != nil {
		for i, key := range c.convertKeys(stmt.OrderBy.Items) {
			query.OrderBy[i].Expr = key
		}
	}
	return query
}

// convertKeys converts the keys of GROUP BY or ORDER BY, and the clauses that
// travel among them.
func (c *core) convertKeys(items []*tidb.ByItem) (keys []ast.Expr) {
	for _, item := range items {
		if key := c.convertExpr(item.Expr).Expr; key != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *core) convertTable(node tidb.ResultSetNode) ast.Table {
	if join, ok := node.(*tidb.Join); ok {
		left := c.convertTable(join.Left)
		if join.Right == nil {
			return left
		}
		right := c.convertTable(join.Right)
		node := c.convertMarker(join.On.Expr).node
		if pivot, ok := node.(*ast.Pivot); ok {
			pivot.Input = left
			return pivot
		}
		result := node.(*ast.Join)
		result.Left, result.Right = left, right
		return result
	}
	source := node.(*tidb.TableSource)
	if name, ok := source.Source.(*tidb.TableName); ok {
		table, _ := c.marker(name.Name).node.(ast.Table) // nil without FROM
		return table
	}
	table, inner := c.marker(source.AsName).node.(ast.Table), source.Source.(*tidb.SelectStmt)
	if subquery, ok := table.(*ast.Subquery); ok {
		subquery.Select = c.convertQuery(inner)
	} else {
		c.convertMarker(inner.Fields.Fields[0].Expr) // a table function's arguments
	}
	return table
}

// operand is an expression and its span with any parentheses.
type operand struct {
	ast.Expr
	outer ast.Span
}

func (c *core) convertExpr(node tidb.ExprNode) operand {
	switch node := node.(type) {
	case *tidb.BinaryOperationExpr:
		left := c.convertExpr(node.L)
		op := c.nextOperator()
		right := c.convertExpr(node.R)
		span := ast.Span{Start: left.outer.Start, End: right.outer.End}
		return operand{op.apply(span, left.Expr, right.Expr), span}
	case *tidb.SubqueryExpr:
		c.convertQuery(node.Query.(*tidb.SelectStmt)) // its rule has put it in its place
		return operand{}
	case *tidb.UnaryOperationExpr:
		op := c.nextOperator()
		arg := c.convertExpr(node.V)
		span := ast.Span{Start: op.start, End: arg.outer.End}
		return operand{operation(span, ast.Not, arg.Expr), span}
	}
	m := c.convertMarker(node)
	expr, _ := m.node.(ast.Expr) // nil for a clause
	return operand{expr, m.Span}
}

func (c *core) nextOperator() operator {
	op := c.operators[0]
	c.operators = c.operators[1:]
	return op
}

// convertMarker returns a marker, having delivered its arguments if it has any.
func (c *core) convertMarker(node tidb.ExprNode) *marker {
	switch node := node.(type) {
	case *tidb.ColumnNameExpr:
		return c.marker(node.Name.Name)
	case *tidb.FuncCallExpr:
		m := c.marker(node.FnName)
		for i, arg := range node.Args {
			m.slots[i](c.convertExpr(arg).Expr)
		}
		return m
	}
	panic(fmt.Sprintf("parse: the core has no %T", node))
}
