package rules

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// adoptType restates a comparison with constants in its subject's own layout
// and unit, where that is exact.
//
//	int < 1.5               => int <= 1
//	ts >= DATE '2024-01-02' => ts >= TIMESTAMP '2024-01-02T00:00:00Z'
func adoptType(call *plan.Call) plan.Expr {
	subject, name := call.Args[0], call.Func.Name
	t := subject.ResultType()
	foreign := func(e plan.Expr) bool {
		return e.ResultType().Layout() != t.Layout() || e.ResultType().TickNanos() != t.TickNanos()
	}
	if !slices.ContainsFunc(call.Args, foreign) {
		return call
	}
	args := []plan.Expr{subject}
	for i, arg := range call.Args[1:] {
		c, constant := arg.(*plan.Const)
		if !constant || !foreign(arg) {
			args = append(args, arg)
			continue
		}
		v, exact, ok := floor(c.Value, t)
		switch {
		case !ok, !exact && (name == "=" || name == "<>"):
			return call
		case exact:
		case name == "in":
			continue // no subject equals it
		case name == "between" && i == 0:
			v.Int++
		case name == "<":
			name = "<="
		case name == ">=":
			name = ">"
		}
		args = append(args, &plan.Const{Value: v})
	}
	if len(args) == 1 {
		return call
	}
	return plan.MustApply(name, args...)
}

// floor returns the greatest value in t's layout and unit that is at most v. If
// that is not exactly v, it is an integer, and one more fits too.
func floor(v vec.Value, t vec.Type) (_ vec.Value, exact, ok bool) {
	const exactInFloat = 1 << 53
	switch {
	case !v.Valid:
	case t.IsInteger() && v.Type.IsFloat():
		whole := math.Floor(v.Float)
		return vec.IntValue(vec.Long, int64(whole)), whole == v.Float, math.Abs(whole) < math.MaxInt64
	case t.IsFloat() && v.Type.IsInteger():
		return vec.FloatValue(vec.Double, float64(v.Int)), true, -exactInFloat <= v.Int && v.Int <= exactInFloat
	case t.IsTimestamp() || t == vec.Date:
		original := &plan.Const{Value: v}
		if rounded, err := plan.Convert(original, t); err == nil {
			back, err := plan.Convert(rounded, v.Type)
			return rounded.(*plan.Const).Value, plan.Equal(back, original), err == nil
		}
	}
	return v, false, false
}
