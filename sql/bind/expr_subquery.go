package bind

import (
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// nestedKey is all that a subquery's meaning depends on.
type nestedKey struct {
	text  string
	input *relation
	reach reach
}

// subquery binds a query within an expression. The same text gives the same
// expression, so that a subquery can be both selected and a key of GROUP BY.
func (s scope) subquery(n *ast.Nested) (plan.Expr, error) {
	e, err := s.ask(n)
	if err != nil || plan.Volatile(e) {
		return e, err
	}
	if s.input.node == nil && s.input.fields == nil && !plan.HasParam(e) {
		return s.runNow(n, e)
	}
	key := nestedKey{s.src.TextOf(n), s.input, s.reach}
	if earlier := s.nested[key]; earlier != nil && sameArguments(earlier, e) {
		return earlier, nil
	}
	if s.nested == nil {
		s.nested = map[nestedKey]plan.Expr{}
	}
	s.nested[key] = e
	return e, nil
}

// sameArguments reports whether two expressions differ only in their subqueries.
func sameArguments(a, b plan.Expr) bool {
	blank := func(e plan.Expr) plan.Expr {
		if _, ok := e.(*plan.Subquery); ok {
			return plan.Null(vec.Null)
		}
		return e
	}
	return plan.Equal(plan.Rewrite(a, blank), plan.Rewrite(b, blank))
}

// runNow computes a subquery in a place that needs a constant.
func (b *binder) runNow(at ast.Node, e plan.Expr) (plan.Expr, error) {
	rows, err := b.Run(plan.Extend(plan.OneRow(), plan.Define(e)))
	if err != nil {
		return nil, b.placer(at)(err)
	}
	return &plan.Const{Value: rows.Cols[0].Value(0)}, nil
}

func (s scope) ask(n *ast.Nested) (plan.Expr, error) {
	around := s.enclose(s.outer)
	q, err := around.bind(n)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case ast.Exists:
		q.Question, q.Outputs = plan.AskExists, nil
	case ast.Scalar, ast.Array:
		if len(q.Outputs) != 1 {
			return nil, s.src.Errorf(n, "a subquery used as a value must have one column, not %d", len(q.Outputs))
		}
		if n.Kind == ast.Array {
			err = s.place(n, collect(&q))
		}
	case ast.Any:
		q.Question = plan.AskAny
		q.Test, err = around.compare(n, n.Op, n.Left, q.Outputs)
	case ast.All:
		q.Question = plan.AskAny
		q.Test, err = around.compare(n, n.Op.Opposite(), n.Left, q.Outputs)
		return plan.MustApply("not", q.Call(around.given)), err
	}
	call := q.Call(around.given)
	if n.Kind == ast.Scalar {
		s.derive(call, q.Outputs[0])
	}
	return call, err
}

// collect makes a subquery yield one array of its rows, empty if it has none.
func collect(q *plan.Subquery) error {
	if q.Outputs[0].Type.IsArray() {
		return fn.ErrDimensions
	}
	all := plan.MustMeasure("array_agg", q.Outputs[0])
	array := plan.Define(plan.MustApply("coalesce", all.Column, &plan.Const{Value: vec.Value{Type: all.Column.Type, Valid: true}}))
	q.Root = plan.Extend(&plan.Aggregate{Input: q.Root, Measures: []plan.Measure{all}}, array)
	q.Outputs = []*plan.Column{array.Column}
	return nil
}

// rowAgainstQuery binds the comparison of a row with the only row of a query.
func (s scope) rowAgainstQuery(op *ast.Operator, n *ast.Nested) (plan.Expr, error) {
	around := s.enclose(s.outer)
	q, err := around.bind(n)
	if err != nil {
		return nil, err
	}
	test, err := around.compare(op, op.Op, op.Args[0], q.Outputs)
	if err != nil {
		return nil, err
	}
	result := plan.Define(test)
	q.Root, q.Outputs = plan.Extend(q.Root, result), []*plan.Column{result.Column}
	return q.Call(around.given), nil
}

// bind binds the query that e encloses.
func (e *enclosing) bind(n *ast.Nested) (plan.Subquery, error) {
	e.scope.unrepeatable = true
	b := e.scope.binder
	defer b.restore(b.reach)
	b.outer = e
	rel, err := b.query(n.Select)
	if err != nil {
		return plan.Subquery{}, err
	}
	b.serial++
	return plan.Subquery{Name: fmt.Sprint("#", b.serial), Root: rel.node, Outputs: rel.columns(), Place: b.placer(n)}, nil
}

// compare relates a value or row of the outer query to a row of the subquery.
func (e *enclosing) compare(at ast.Node, op ast.Op, left ast.Expr, outputs []*plan.Column) (plan.Expr, error) {
	s := e.scope
	values, err := each(itemsOf(left), s.expr)
	if err != nil {
		return nil, err
	}
	if len(values) != len(outputs) {
		return nil, s.src.Errorf(at, "the subquery has %s, but is compared with %s", plural(len(outputs), "column"), plural(len(values), "value"))
	}
	row := make([]plan.Expr, len(outputs))
	for i := range values {
		values[i], row[i] = e.pass(values[i]), outputs[i]
	}
	return s.compareRows(at, op, values, row)
}

// placer returns what gives a position to a later error, unless that has one.
func (b *binder) placer(at ast.Node) func(error) error {
	src := b.src
	return func(err error) error {
		if placed := new(*ast.Error); err == nil || errors.As(err, placed) {
			return err
		}
		return src.Errorf(at, "%w", err)
	}
}
