package parse

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// show prints a tree: expressions in prefix form, and other nodes as their
// fields that are set.
func show(x any) string {
	switch x := x.(type) {
	case ast.Name:
		return x.Text
	case ast.Stride:
		return x.Text
	case ast.FillKind:
		return []string{"none", "null", "prev", "linear", "constant"}[x]
	case ast.JoinKind:
		return []string{"asof", "asof-left", "lt", "splice", "window", "horizon", "inner", "left", "right", "full", "cross", "semi", "anti"}[x]
	case ast.NestedKind:
		return []string{"scalar", "exists", "any", "all"}[x]
	case ast.FrameMode:
		return []string{"rows", "range", "groups"}[x]
	case ast.BoundKind:
		return []string{"unbounded-preceding", "preceding", "current-row", "following", "unbounded-following"}[x]
	case ast.Exclusion:
		return []string{"no-others", "current-row", "group", "ties"}[x]
	case *ast.Query:
		return show(x.Select)
	case *ast.Literal:
		if plain := fmt.Sprint(x.Value.Float); x.Digits != "" && x.Digits != plain {
			return plain + "d(" + x.Digits + ")"
		}
		return showValue(x.Value)
	case *ast.Param:
		if x.Name != "" {
			return ":" + x.Name
		}
		return "$" + strconv.Itoa(x.Index+1)
	case *ast.Column:
		return strings.TrimPrefix(x.Table.Text+"."+x.Name.Text, ".")
	case *ast.Operator:
		return fmt.Sprintf("(%s %s)", x.Op, strings.Trim(show(x.Args), "[]"))
	case ast.Item:
		return strings.TrimSuffix(show(x.Expr)+" as "+x.Alias.Text, " as ")
	}
	v := reflect.Indirect(reflect.ValueOf(x))
	switch v.Kind() {
	case reflect.Slice:
		parts := make([]string, v.Len())
		for i := range parts {
			parts[i] = show(v.Index(i).Interface())
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		return v.Type().Name() + "{" + strings.Join(showFields(v), " ") + "}"
	}
	return fmt.Sprint(x)
}

func showFields(v reflect.Value) (parts []string) {
	for field, value := range v.Fields() {
		switch {
		case field.Name == "Label" || field.Name == "Scope":
			parts = append(parts, showFields(value)...)
		case field.Anonymous || value.IsZero():
		case value.Kind() == reflect.Bool:
			parts = append(parts, field.Name)
		default:
			parts = append(parts, field.Name+":"+show(value.Interface()))
		}
	}
	return parts
}

func showValue(v vec.Value) string {
	switch v.Type {
	case vec.Null:
		return "NULL"
	case vec.Bool:
		return strconv.FormatBool(v.Int == 1)
	case vec.Long:
		return strconv.FormatInt(v.Int, 10)
	case vec.Double:
		return fmt.Sprintf("%gd", v.Float)
	case vec.Binary:
		return fmt.Sprintf("x'%x'", v.Text)
	}
	return strconv.Quote(v.Text)
}

// walk visits the nodes of a tree that are set, parents first.
func walk(v reflect.Value, visit func(ast.Node)) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		if node, ok := v.Interface().(ast.Node); ok {
			visit(node)
		}
		for field, value := range v.Fields() {
			if field.Name != "Span" && field.Name != "Source" {
				walk(value, visit)
			}
		}
	}
}
