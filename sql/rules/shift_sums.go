package rules

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxShift is the greatest constant that is taken out of a sum. With
// more, its product with a count could overflow where the sum would not.
const maxShift = 1 << 20

// These are resolved once, since a query may shift many sums.
var add, multiply = onLongs("+"), onLongs("*")

func onLongs(operator string) *fn.Scalar {
	long := &plan.Column{Type: vec.Long}
	return plan.MustApply(operator, long, long).(*plan.Call).Func
}

// shiftSums takes a constant out of a sum of narrow integers, which can then be
// added up as they are stored, and once for any number of constants.
//
//	sum(x + c) => sum(x) + c * count(x)
func shiftSums(a *plan.Aggregate) plan.Node {
	defs := definitions{}
	var extra []plan.Measure
	bases := map[*plan.Column]int{} // where in extra each column's sum and count are
	for _, m := range a.Measures {
		x, shift, ok := shifted(m)
		if !ok {
			continue
		}
		i, known := bases[x]
		if !known {
			i, bases[x] = len(extra), len(extra)
			extra = append(extra, plan.MustMeasure("sum", x), plan.MustMeasure("count", x))
		}
		total := &plan.Call{Func: multiply, Args: []plan.Expr{plan.Long(shift), extra[i+1].Column}}
		defs[m.Column] = &plan.Call{Func: add, Args: []plan.Expr{extra[i].Column, total}}
	}
	return computeAbove(a, defs, extra...)
}

// shifted matches sum(x + c), sum(c + x) and sum(x - c).
func shifted(m plan.Measure) (x *plan.Column, shift int64, ok bool) {
	if m.Func.Name != "sum" || m.Func.Result != vec.Long || m.Distinct {
		return nil, 0, false
	}
	call, ok := m.Args[0].(*plan.Call)
	if !ok || call.Func.Name != "+" && call.Func.Name != "-" {
		return nil, 0, false
	}
	left, right := call.Args[0], call.Args[1]
	if call.Func.Name == "+" && plan.IsVariable(right) {
		left, right = right, left
	}
	x, isColumn := left.(*plan.Column)
	c, isConstant := right.(*plan.Const)
	if !isColumn || !isConstant || !x.Type.IsInteger() || x.Type == vec.Long || x.Type.IsElapsed() || !c.Value.Valid || !c.Value.Type.IsInteger() {
		return nil, 0, false
	}
	if shift = c.Value.Int; call.Func.Name == "-" {
		shift = -shift
	}
	return x, shift, -maxShift <= shift && shift <= maxShift
}
