package bind

import (
	"cmp"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// itemsOf returns the items of a row, or else the expression alone.
func itemsOf(e ast.Expr) []ast.Expr {
	if row, ok := e.(*ast.Row); ok {
		return row.Items
	}
	return []ast.Expr{e}
}

// rowOperator binds an operator whose first argument is a row.
func (s scope) rowOperator(op *ast.Operator, row *ast.Row) (plan.Expr, error) {
	relation := op.Op
	switch {
	case op.Op == ast.In:
		relation = ast.Eq
	case op.Op == ast.NotDistinct:
	case op.Op.Opposite() == "":
		return s.expr(row) // for its error
	default:
		if n, ok := op.Args[1].(*ast.Nested); ok && n.Kind == ast.Scalar {
			return s.rowAgainstQuery(op, n)
		}
	}
	left, err := each(row.Items, s.expr)
	if err != nil {
		return nil, err
	}
	tests, err := each(op.Args[1:], func(other ast.Expr) (plan.Expr, error) {
		right, err := each(itemsOf(other), s.expr)
		if err != nil {
			return nil, err
		}
		if len(left) != len(right) {
			return nil, s.src.Errorf(other, "a row of %d values is compared with %s", len(left), plural(len(right), "value"))
		}
		for i := 0; i < len(left) && len(op.Args) > 2; i++ {
			if err := s.repeat(row.Items[i], left[i]); err != nil {
				return nil, err
			}
		}
		return s.compareRows(op, relation, left, right)
	})
	if err != nil {
		return nil, err
	}
	return plan.Connect(true, tests...), nil
}

// compareRows compares two rows of one length. In an ordering, the first pair
// that is not equal decides.
func (s scope) compareRows(at ast.Node, op ast.Op, left, right []plan.Expr) (plan.Expr, error) {
	tests := make([]plan.Expr, len(left))
	for i := range tests {
		var err error
		if tests[i], err = s.apply(at, string(op), left[i], right[i]); err != nil {
			return nil, err
		}
	}
	if op == ast.Eq || op == ast.Ne || op == ast.NotDistinct {
		return plan.Connect(op == ast.Ne, tests...), nil
	}
	result := tests[len(tests)-1]
	for i := len(tests) - 2; i >= 0; i-- {
		equal, err := s.apply(at, "=", left[i], right[i])
		if err = cmp.Or(err, s.repeat(at, tests[i])); err != nil {
			return nil, err
		}
		result = plan.Choose([]plan.Branch{{When: equal, Then: result}}, tests[i])
	}
	return result, nil
}
