package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// unnestCall is unnest(array) in a select list, which stands as the column that
// will hold the elements.
type unnestCall struct {
	array  clause
	column *plan.Column
}

func (s scope) inSelectList() bool { return s.clause == selectList }

func (s scope) unnestCall(call *ast.Call) (plan.Expr, error) {
	switch {
	case !s.inSelectList():
		return nil, s.src.Errorf(call, "unnest is not allowed in %s", s.clause)
	case len(call.Args) != 1:
		return nil, s.src.Errorf(call, "unnest in a select list takes one array")
	}
	s.clause = "another unnest"
	array, err := s.unnested(call.Args[0])
	if err != nil {
		return nil, err
	}
	column := &plan.Column{Name: call.Name.Text, Type: array.ResultType().Element()}
	s.selection.unnestCalls = append(s.selection.unnestCalls, unnestCall{clause{call, array}, column})
	return column, nil
}

func (q *selection) isUnnestCall(c *plan.Column) bool {
	return slices.ContainsFunc(q.unnestCalls, func(call unnestCall) bool { return call.column == c })
}

// applyUnnest repeats each row for the elements of its arrays, side by side.
func (q *selection) applyUnnest() error {
	if q.unnestCalls == nil {
		return nil
	}
	node := &plan.Unnest{Input: q.rel.node}
	for _, call := range q.unnestCalls {
		node.Arrays = append(node.Arrays, plan.Binding{Column: call.column, Expr: call.array.expr})
	}
	q.rel.node = node
	return nil
}
