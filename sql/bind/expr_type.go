package bind

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

func literal(l *ast.Literal) plan.Expr { return &plan.Const{Value: literalValue(l)} }

func literalValue(l *ast.Literal) vec.Value {
	v := l.Value
	if v.Type == vec.Double {
		v.Text = l.Digits
	}
	return v
}

func (s scope) array(list *ast.List) (plan.Expr, error) {
	items, err := each(list.Items, s.expr)
	if err != nil {
		return nil, err
	}
	return s.apply(list, "list_value", items...)
}

// toward binds an expression that is about to be converted to a t, so that a
// literal bound for a DECIMAL, alone or in an array, loses no digit on the way.
func (s scope) toward(e ast.Expr, t vec.Type) (plan.Expr, error) {
	if list, ok := e.(*ast.List); ok && t.IsArray() && t.Element().IsDecimal() {
		items, err := each(list.Items, s.expr)
		if err != nil {
			return nil, err
		}
		// A DECIMAL among the items makes the literals exact.
		items = plan.Exact(append(items, plan.Null(t.Element())))
		return s.apply(list, "list_value", items[:len(list.Items)]...)
	}
	bound, err := s.expr(e)
	s.inference.expect(bound, t)
	if c, ok := bound.(*plan.Const); ok {
		bound = &plan.Const{Value: fn.Toward(c.Value, t)}
	}
	return bound, err
}

func (s scope) cast(c *ast.Cast) (plan.Expr, error) {
	arg, err := s.toward(c.Expr, c.Type)
	if err != nil || arg.ResultType() == c.Type {
		return arg, err
	}
	if namesObject(arg.ResultType(), c.Type) {
		return s.convertObject(c, arg, c.Type, c.Try)
	}
	cast, err := fn.Cast(arg.ResultType(), c.Type, c.Try)
	if call, ok := c.Expr.(*ast.Call); ok && call.Name.Text == "json_extract" {
		cast, err = fn.JSONCast(c.Type)
	}
	if err != nil {
		return nil, s.place(c, err)
	}
	e := plan.Fold(cast, arg)
	s.noteBase(e, []plan.Expr{arg})
	return s.checked(c, e)
}
