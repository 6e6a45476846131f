package bind

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// membership binds IN with a list, and BETWEEN, which mean more for times.
func (s scope) membership(op *ast.Operator) (plan.Expr, error) {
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
	case len(args) == 2 && isConstantText(args[1]):
		// QuestDB would select a whole period, and the standard only its start.
		return nil, s.src.Errorf(op.Args[1], "a period after IN is %w: write = for an instant, or >= and < for a range", ast.ErrUnsupported)
	}
	return s.apply(op, string(op.Op), args...)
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

// isTimeCall reports whether a call depends on when the statement runs.
func isTimeCall(call *ast.Call) bool { return call.Name.Text == "now" }

func (s scope) timeCall(call *ast.Call) (plan.Expr, error) {
	if len(call.Args) > 0 {
		return nil, s.src.Errorf(call, "now takes no arguments")
	}
	return &plan.Const{Value: vec.IntValue(vec.Timestamp, s.Now.UnixMicro())}, nil
}
