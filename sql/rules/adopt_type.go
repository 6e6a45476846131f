package rules

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// adoptType restates a comparison with constants in its subject's own layout,
// unit and scale, where that is exact.
//
//	int < 1.5               => int <= 1
//	ts >= DATE '2024-01-02' => ts >= TIMESTAMP '2024-01-02T00:00:00Z'
func adoptType(call *plan.Call) plan.Expr {
	subject, name := call.Args[0], call.Func.Name
	t := subject.ResultType()
	foreign := func(e plan.Expr) bool { return !e.ResultType().HeldLike(t) }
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
			v = successor(v)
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
// that is not exactly v, it has a [successor].
func floor(v vec.Value, t vec.Type) (_ vec.Value, exact, ok bool) {
	const exactInFloat = 1 << 53
	switch {
	case !v.Valid:
	case t.IsInteger() && v.Type.IsFloat():
		whole := math.Floor(v.Float)
		return vec.IntValue(vec.Long, int64(whole)), whole == v.Float, math.Abs(whole) < math.MaxInt64
	case t.IsFloat() && v.Type.IsInteger():
		return vec.FloatValue(vec.Double, float64(v.Int)), true, -exactInFloat <= v.Int && v.Int <= exactInFloat
	case t.IsExact() && v.Type.IsExact():
		return floorDecimal(v, t)
	case t.IsTimestamp() || t == vec.Date || t.IsElapsed():
		original := &plan.Const{Value: v}
		if rounded, err := plan.Convert(original, t); err == nil {
			back, err := plan.Convert(rounded, v.Type)
			return rounded.(*plan.Const).Value, plan.Equal(back, original), err == nil
		}
	}
	return v, false, false
}

func floorDecimal(v vec.Value, t vec.Type) (_ vec.Value, exact, ok bool) {
	x, rest, ok := v.Decimal(), vec.Int128{}, true
	if extra := v.Type.Scale() - t.Scale(); extra > 0 {
		x, rest = x.QuoRem(vec.Pow10(extra))
		x, _ = x.Add(vec.Int128Of(int64(min(rest.Sign(), 0))))
	} else {
		x, ok = x.Mul(vec.Pow10(-extra))
	}
	digits := vec.NarrowDigits
	if t.InBytes() {
		digits = vec.MaxDigits
	}
	next, _ := x.Add(vec.Int128Of(1))
	return vec.DecimalValue(vec.DecimalOf(digits, t.Scale()), x), rest.Sign() == 0, ok && x.Fits(digits) && next.Fits(digits)
}

// successor returns the next value after an integer, a time or a DECIMAL.
func successor(v vec.Value) vec.Value {
	next, _ := v.Decimal().Add(vec.Int128Of(1))
	return vec.DecimalValue(v.Type, next)
}
