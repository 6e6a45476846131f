package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/vec"
)

const expandArray = "_pg_expandarray"

var subscriptEntries = []fn.Entry{{
	Family: "Arrays", Names: []string{"array_lower", "array_upper"}, Signatures: []string{"array_lower(any[], LONG)"},
	About:   "The first, or the last, subscript of dimension 1. NULL for an empty array.",
	Example: "array_upper([7, 8], 1)", Gives: "2",
}, {
	Family: generators, Names: []string{"generate_subscripts"}, Signatures: []string{"generate_subscripts(any[], LONG)"},
	About:   "A row for each subscript of dimension 1, in FROM or in a select list.",
	Example: "SELECT generate_subscripts(['a', 'b'], 1)", Gives: "1; 2",
}, {
	Family: system.Family, Names: []string{expandArray}, Signatures: []string{expandArray + "(LONG[])"},
	About:   "In a select list, a row for each element: a pair of the element `x` and its position `n`.",
	Example: "SELECT (p).x, (p).n FROM (SELECT information_schema._pg_expandarray([7, 8]) p)", Gives: "7,1; 8,2",
}, {
	Family: system.Family, Names: []string{"pg_partition_ancestors"}, Signatures: []string{"pg_partition_ancestors(regclass)"},
	About:   "No rows: a partition is not a table of its own.",
	Example: "SELECT count(*) FROM pg_partition_ancestors('pg_class')", Gives: "0",
}, {
	Family: system.Family, Names: []string{"pg_get_keywords"}, Signatures: []string{"pg_get_keywords()"},
	About:   "A table of SQL's keywords.",
	Example: "SELECT catdesc FROM pg_get_keywords() WHERE word = 'select'", Gives: "reserved",
}}

// rowsOfCall returns the array whose elements are the rows of a call, or nil if the
// function is not of that kind.
func rowsOfCall(call *ast.Call) ast.Expr {
	switch call.Name.Text {
	case "generate_subscripts":
		return callAt(call, "generate_series", callAt(call, "array_lower", call.Args...), callAt(call, "array_upper", call.Args...))
	case "pg_partition_ancestors":
		return &ast.Cast{Span: call.Span, Expr: &ast.List{Span: call.Span}, Type: vec.ArrayOf(vec.Long)}
	}
	return nil
}

func callAt(at ast.Node, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Span: at.Pos(), Name: ast.Name{Span: at.Pos(), Text: name}, Args: args}
}

func isSubscriptCall(call *ast.Call) bool {
	return slices.Contains([]string{"array_lower", "array_upper", expandArray, ast.FieldCall}, call.Name.Text) || rowsOfCall(call) != nil
}

func (s scope) subscriptCall(call *ast.Call) (plan.Expr, error) {
	if rows := rowsOfCall(call); rows != nil {
		return s.unnestCall(callAt(call, call.Name.Text, rows))
	}
	switch call.Name.Text {
	case expandArray:
		return s.expandArray(call)
	case ast.FieldCall:
		return s.pairField(call)
	}
	return s.arrayBound(call)
}

// pairType holds an element of _pg_expandarray with its position, as there is no
// type for rows.
var pairType = vec.ArrayOf(vec.Long)

func (s scope) expandArray(call *ast.Call) (plan.Expr, error) {
	if len(call.Args) != 1 {
		return nil, s.src.Errorf(call, "%s takes one array of integers", expandArray)
	}
	array := &ast.Cast{Span: call.Span, Expr: call.Args[0], Type: pairType}
	positions := callAt(call, "generate_series", &ast.Literal{Span: call.Span, Value: long(1)}, callAt(call, "cardinality", array))
	return s.array(&ast.List{Span: call.Span, Items: []ast.Expr{callAt(call, "unnest", array), positions}})
}

func (s scope) pairField(call *ast.Call) (plan.Expr, error) {
	pair, err := s.expr(call.Args[0])
	if err != nil {
		return nil, err
	}
	place := slices.Index([]string{"x", "n"}, strings.ToLower(call.Args[1].(*ast.Literal).Value.Text))
	if place < 0 || pair.ResultType() != pairType {
		return nil, s.src.Unsupported(call.Name, "a field of anything but "+expandArray)
	}
	return s.apply(call, "array_extract", pair, &plan.Const{Value: long(place + 1)})
}

// arrayBound binds array_lower and array_upper.
func (s scope) arrayBound(call *ast.Call) (plan.Expr, error) {
	args, err := each(call.Args, s.expr)
	if err != nil {
		return nil, err
	}
	if len(args) != 2 || !args[0].ResultType().IsArray() && args[0].ResultType() != vec.Null {
		return nil, s.src.Errorf(call, "%s takes an array and a dimension", call.Name.Text)
	}
	length, err := s.apply(call, "array_length", args...)
	if err = cmp.Or(err, s.repeat(call.Args[0], args[0])); err != nil {
		return nil, err
	}
	var bound plan.Expr = plan.Long(1)
	if call.Name.Text == "array_upper" {
		bound = length
	}
	shift, err := s.subscriptShift(call, args[0])
	if err != nil {
		return nil, err
	}
	return plan.OnlyIf(plan.MustApply(">", length, plan.Long(0)), plan.MustApply("-", bound, shift)), nil
}

// functionAsTable reads a function that is not made for FROM: one row of its value,
// or the rows that it gives in a select list.
func (b *binder) functionAsTable(f *ast.TableFunc) (*relation, error) {
	if slices.Contains(system.Callable, f.Name.Text) && len(f.Args) == 0 {
		return b.systemRelation(system.PGCatalog, f.Name)
	}
	item := ast.Item{Span: f.Span, Expr: callAt(f, f.Name.Text, f.Args...), Alias: ast.Name{Span: f.Span, Text: cmp.Or(f.Alias.Text, f.Name.Text)}}
	return b.derived(&ast.Subquery{Span: f.Span, Lateral: true, Select: &ast.Select{Span: f.Span, Items: []ast.Item{item}}})
}

func standsAsTable(f *ast.TableFunc) bool {
	name := f.Name.Text
	return len(f.Options) == 0 && (fn.Has(name) || system.Has(name) || slices.Contains(system.Callable, name) || rowsOfCall(callAt(f, name)) != nil)
}
