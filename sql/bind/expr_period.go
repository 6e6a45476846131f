package bind

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// membership binds IN with a list, and BETWEEN, which mean more for times.
func (s scope) membership(op *ast.Operator) (plan.Expr, error) {
	if op.Op == ast.In && len(op.Args) == 2 && s.isStretch(op.Args[1]) {
		return s.inStretch(op)
	}
	args, err := each(op.Args, s.expr)
	if err != nil {
		return nil, err
	}
	if len(args) == 2 && isTime(args[0].ResultType()) {
		s.inference.expect(args[1], vec.Varchar) // which may name a period
	}
	switch t := args[0].ResultType(); {
	case op.Op == ast.Between && t.IsTimestamp():
		if err := s.checkTimeRange(op, "BETWEEN", args[0], args[1], args[2]); err != nil {
			return nil, err
		}
	case op.Op == ast.In && !t.IsArray() && slices.ContainsFunc(args, isConstantArray):
		return s.inElements(op, args[0], args[1:])
	case len(args) == 2 && (t.IsTimestamp() || t == vec.Date) && isConstantText(args[1]) && args[1].(*plan.Const).Value.Valid:
		return s.inPeriods(op, args[0], args[1].(*plan.Const))
	}
	return s.apply(op, string(op.Op), args...)
}

func isConstantArray(e plan.Expr) bool { return plan.IsConstant(e) && e.ResultType().IsArray() }

// inElements binds IN with a list whose arrays, which are how slices arrive from
// Go, stand for their elements. No value is in an empty list, not even NULL.
func (s scope) inElements(op *ast.Operator, x plan.Expr, items []plan.Expr) (plan.Expr, error) {
	args := []plan.Expr{x}
	for _, item := range items {
		if isConstantArray(item) {
			args = plan.AppendElements(args, item.(*plan.Const))
		} else {
			args = append(args, item)
		}
	}
	if len(args) == 1 {
		return plan.Bool(false), nil
	}
	return s.apply(op, string(op.Op), args...)
}

// inPeriods binds x IN an interval literal.
func (s scope) inPeriods(op *ast.Operator, x plan.Expr, text *plan.Const) (plan.Expr, error) {
	t, now := x.ResultType(), s.now()
	periods, err := calendar.ParsePeriods(text.Value.Text, calendar.ToTime(now.Value.Int, 1e3), t.TickNanos())
	if exchange := (*calendar.ExchangeError)(nil); errors.As(err, &exchange) {
		return nil, s.src.Unsupported(op.Args[1], "the exchange calendar "+exchange.Code)
	} else if err != nil {
		return nil, s.place(op.Args[1], err)
	}
	if len(periods) != 1 || t == vec.Date {
		return s.apply(op, "in_periods", x, text, now)
	}
	return s.apply(op, "between", x, timeConstant(t, periods[0].First), timeConstant(t, periods[0].Last))
}

// checkTimeRange refuses constant bounds of a timestamp in the wrong order.
// The standard selects nothing by them and QuestDB swaps them, so either
// answer would mislead someone.
func (s scope) checkTimeRange(at ast.Node, what string, x, lo, hi plan.Expr) error {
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
	if err == nil && plan.IsTrue(backwards) {
		return s.src.Errorf(at, "the bounds of %s are in the wrong order: %s is after %s", what, lo, hi)
	}
	return s.place(at, err)
}

// daysFromToday holds the functions that name a day.
var daysFromToday = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}

// stretch is the times from first to last. A whole day excludes last, which is
// the next midnight, so that it suits times of any precision.
type stretch struct {
	first, last plan.Expr
	wholeDay    bool
}

// isStretch reports whether e is interval(a, b) or today() or their like, which
// no type holds: they have meaning only where their ends are taken.
func (s scope) isStretch(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Call:
		_, isDay := daysFromToday[e.Name.Text]
		return isDay || e.Name.Text == "interval"
	case *ast.Variable:
		if v, err := s.declared(e); err == nil {
			defer s.enter(v)()
			return s.isStretch(v.Value)
		}
	}
	return false
}

func (s scope) stretch(e ast.Expr) (stretch, error) {
	if use, ok := e.(*ast.Variable); ok {
		v, _ := s.declared(use) // isStretch has found it
		defer s.enter(v)()
		return s.stretch(v.Value)
	}
	call := e.(*ast.Call)
	if call.Name.Text != "interval" {
		day, zone, err := s.day(call)
		first, end := calendar.DayBounds(day, zone, vec.Timestamp.TickNanos())
		return stretch{timeConstant(vec.Timestamp, first), timeConstant(vec.Timestamp, end), true}, err
	}
	if len(call.Args) != 2 {
		return stretch{}, s.src.Errorf(call, "interval takes a start and an end")
	}
	ends, err := each(call.Args, s.timestamp)
	if err != nil {
		return stretch{}, err
	}
	return stretch{first: ends[0], last: ends[1]}, s.checkTimeRange(call, "interval", ends[0], ends[0], ends[1])
}

// timestamp binds an expression that is, or converts to, a timestamp.
func (s scope) timestamp(e ast.Expr) (plan.Expr, error) {
	bound, err := s.expr(e)
	s.inference.expect(bound, vec.Timestamp)
	if err != nil || bound.ResultType().IsTimestamp() {
		return bound, err
	}
	t := vec.Timestamp
	if isConstantText(bound) {
		t = timeTypeOf(bound.(*plan.Const).Value)
	}
	bound, err = plan.Convert(bound, t)
	return bound, s.place(e, err)
}

func (s scope) inStretch(op *ast.Operator) (plan.Expr, error) {
	x, err := s.timestamp(op.Args[0])
	if err != nil {
		return nil, err
	}
	within, err := s.stretch(op.Args[1])
	if err != nil {
		return nil, err
	}
	if within.wholeDay {
		if within.last, err = lastTickBefore(within.last, x.ResultType()); err != nil {
			return nil, s.place(op, err)
		}
	}
	return s.apply(op, "between", x, within.first, within.last)
}

func lastTickBefore(end plan.Expr, t vec.Type) (plan.Expr, error) {
	end, err := plan.Convert(end, t)
	if err != nil {
		return nil, err
	}
	return timeConstant(t, end.(*plan.Const).Value.Int-1), nil
}

// endOfStretch binds interval_start and interval_end.
func (s scope) endOfStretch(call *ast.Call) (plan.Expr, error) {
	if len(call.Args) != 1 || !s.isStretch(call.Args[0]) {
		return nil, s.src.Errorf(call, "%s takes interval(start, end), today(), yesterday() or tomorrow()", call.Name.Text)
	}
	within, err := s.stretch(call.Args[0])
	switch {
	case err != nil || call.Name.Text == "interval_start":
		return within.first, err
	case within.wholeDay:
		return lastTickBefore(within.last, vec.Timestamp)
	}
	return within.last, nil
}
