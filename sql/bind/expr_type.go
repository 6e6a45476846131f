package bind

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

func literal(l *ast.Literal) plan.Expr { return &plan.Const{Value: l.Value} }

func (s scope) array(list *ast.List) (plan.Expr, error) {
	return nil, s.src.Errorf(list, "%s is not allowed in %s", s.src.TextOf(list), s.clause)
}

func (s scope) cast(c *ast.Cast) (plan.Expr, error) {
	arg, err := s.expr(c.Expr)
	if err != nil || arg.ResultType() == c.Type {
		return arg, err
	}
	cast, err := fn.Cast(arg.ResultType(), c.Type, c.Try)
	if err != nil {
		return nil, s.place(c, err)
	}
	return s.checked(c, plan.Fold(cast, arg))
}
