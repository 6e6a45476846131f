package bind

import (
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// scope is what the names in an expression can mean. It is passed by value, so
// that a part of an expression can change it for itself.
type scope struct {
	*binder
	input *relation
	// clause names the place, for errors.
	clause string
	// aliases are the select items in reach. A column hides an item of the same
	// name, unless the rows are grouped and no key reads that column.
	aliases []*item
	groups  *grouping
	// computed says that the items have their columns, which aliases then read.
	computed bool
	// measures collects aggregate calls, and is nil where none is allowed.
	measures *measures
	// guarded says that perhaps no row reaches the expression.
	guarded bool
}

func (b *binder) scope(input *relation, clause string) scope {
	return scope{binder: b, input: input, clause: clause}
}

func (s scope) expr(e ast.Expr) (plan.Expr, error) {
	if err := s.spend(e, 1); err != nil {
		return nil, err
	}
	switch e := e.(type) {
	case *ast.Literal:
		return &plan.Const{Value: e.Value}, nil
	case *ast.Param:
		return s.parameter(e)
	case *ast.Column:
		return s.reference(e)
	case *ast.Operator:
		return s.operator(e)
	case *ast.Call:
		return s.call(e)
	case *ast.Case:
		return s.caseOf(e)
	case *ast.Cast:
		return s.cast(e)
	}
	return nil, s.src.Errorf(e, "%s is not allowed in %s", s.src.TextOf(e), s.clause)
}

// condition binds an expression that must be true, false or NULL.
func (s scope) condition(e ast.Expr) (plan.Expr, error) {
	cond, err := s.expr(e)
	if err != nil {
		return nil, err
	}
	if t := cond.ResultType(); t != vec.Bool && t != vec.Null && !isConstantText(cond) {
		return nil, s.src.Errorf(e, "a condition must be BOOLEAN, not %s", t)
	}
	cond, err = plan.Convert(cond, vec.Bool)
	return cond, s.place(e, err)
}

// reference binds the name of a column or of a select item.
func (s scope) reference(ref *ast.Column) (plan.Expr, error) {
	columns := s.input.find(ref)
	if len(columns) == 1 && (s.groups == nil || s.groups.reads(columns[0].column)) {
		return columns[0].column, nil
	}
	if len(columns) == 0 || s.groups != nil || s.computed {
		it, err := s.findItem(s.aliases, ref)
		if err != nil {
			return nil, err
		}
		if it != nil {
			return s.alias(ref, it)
		}
	}
	return s.resolve(s.input, ref, itemNames(s.aliases)...)
}

func (s scope) alias(ref *ast.Column, it *item) (plan.Expr, error) {
	if s.computed {
		return it.column, nil
	}
	if it.aggregated && s.measures == nil {
		return nil, s.src.Errorf(ref, "%q holds an aggregate, which is not allowed in %s", it.name, s.clause)
	}
	return it.expr, s.repeat(ref, it.expr)
}

// repeat accounts for one more use of a bound expression, and refuses it if
// the uses could disagree.
func (b *binder) repeat(at ast.Node, e plan.Expr) error {
	if plan.Volatile(e) {
		return b.src.Errorf(at, "%s would be computed again here, with another value: compute it in a subquery", b.src.TextOf(at))
	}
	size := 0
	plan.Walk(e, func(plan.Expr) bool { size++; return true })
	return b.spend(at, size)
}

func (s scope) operator(op *ast.Operator) (plan.Expr, error) {
	if op.Op == ast.And || op.Op == ast.Or {
		return s.logic(op)
	}
	args, err := each(op.Args, s.expr)
	if err != nil {
		return nil, err
	}
	switch {
	case !args[0].ResultType().IsTimestamp():
	case op.Op == ast.Between:
		if err := s.checkTimeRange(op, args[0], args[1], args[2]); err != nil {
			return nil, err
		}
	case op.Op == ast.In && len(args) == 2 && isConstantText(args[1]):
		// QuestDB would select a whole period, and the standard only its start.
		return nil, s.src.Errorf(op.Args[1], "a period after IN is %w: write = for an instant, or >= and < for a range", ast.ErrUnsupported)
	}
	return s.apply(op, string(op.Op), args...)
}

func (s scope) logic(op *ast.Operator) (plan.Expr, error) {
	terms := make([]plan.Expr, len(op.Args))
	for i, arg := range op.Args {
		var err error
		if terms[i], err = s.condition(arg); err != nil {
			return nil, err
		}
		s.guarded = true
	}
	return plan.Connect(op.Op == ast.Or, terms...), nil
}

// checkTimeRange refuses constant bounds of a timestamp in the wrong order.
// The standard selects nothing by them and QuestDB swaps them, so either
// answer would mislead someone.
func (s scope) checkTimeRange(at ast.Node, x, lo, hi plan.Expr) error {
	if plan.IsVariable(lo) || plan.IsVariable(hi) {
		return nil
	}
	// A range holds its own start unless it is backwards. Resolving it as x's
	// range first gives text bounds the types that they will really have.
	between, err := plan.Apply("between", &plan.Column{Type: x.ResultType()}, lo, hi)
	if err != nil {
		return s.place(at, err)
	}
	bounds := between.(*plan.Call).Args[1:]
	backwards, err := plan.Apply(">", bounds...)
	if err == nil && plan.Equal(backwards, plan.And()) {
		return s.src.Errorf(at, "the bounds of BETWEEN are in the wrong order: %s is after %s", lo, hi)
	}
	return s.place(at, err)
}

func (s scope) call(call *ast.Call) (plan.Expr, error) {
	name := call.Name.Text
	switch {
	case name == countDistinct || agg.Has(name):
		return s.aggregate(call)
	case name != "now" && !fn.Has(name):
		known := slices.Concat(fn.Names(), agg.Names(), []string{"now", countDistinct})
		return nil, s.src.Errorf(call.Name, "unknown function %q%s", name, hint(name, known))
	case call.Distinct || call.Filter != nil:
		return nil, s.src.Errorf(call, "%s is not an aggregate, so it takes neither DISTINCT nor FILTER", name)
	case name == "now":
		return s.now(call)
	case name == "coalesce" || name == "ifnull":
		return s.coalesce(call)
	}
	args, err := each(call.Args, s.expr)
	if err != nil {
		return nil, err
	}
	return s.apply(call, name, args...)
}

func (s scope) now(call *ast.Call) (plan.Expr, error) {
	if len(call.Args) > 0 {
		return nil, s.src.Errorf(call, "now takes no arguments")
	}
	return &plan.Const{Value: vec.IntValue(vec.Timestamp, s.Now.UnixMicro())}, nil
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

func (s scope) apply(at ast.Node, name string, args ...plan.Expr) (plan.Expr, error) {
	e, err := plan.Apply(name, args...)
	if err != nil {
		return nil, s.place(at, err)
	}
	return s.checked(at, e)
}

// checked reports the error of a constant call that every row would reach,
// now that its place is still known.
func (s scope) checked(at ast.Node, e plan.Expr) (plan.Expr, error) {
	call, ok := e.(*plan.Call)
	if !ok || s.guarded || call.Func.Volatile || slices.ContainsFunc(call.Args, plan.IsVariable) {
		return e, nil
	}
	_, err := evaluate(call)
	return e, s.place(at, err)
}

func isConstantText(e plan.Expr) bool { return plan.IsConstant(e) && e.ResultType().IsText() }
