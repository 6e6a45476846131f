package rules

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// splitExtremes takes the left row out of an extreme of a WINDOW JOIN, which can
// then slide. A sum or difference is extreme, and overflows, where its term is.
//
//	max(q.bid - t.price) => greatest(min(q.bid) - t.price, max(q.bid) - t.price)
func splitExtremes(j *plan.WindowJoin) plan.Node {
	bindings, defs := plan.Pass(j.Columns()), definitions{}
	var extra []plan.Measure
	for _, m := range j.Measures {
		if term := rightTerm(j, m); term != nil {
			ends, measures := endsOf(term, m.Func.Name)
			defs[m.Column], extra = extremeAt(m, term, ends), append(extra, measures...)
		}
	}
	if len(defs) == 0 {
		return j
	}
	for i, b := range bindings {
		bindings[i].Expr = cmp.Or(defs[b.Column], b.Expr)
	}
	j.Measures = append(slices.DeleteFunc(j.Measures, func(m plan.Measure) bool { return defs[m.Column] != nil }), extra...)
	return &plan.Project{Input: j, Bindings: bindings}
}

// rightTerm returns r if m is min or max of r + l, r - l or l - r, or max of the abs
// of one, where r reads only the right side and l only the left. Otherwise it is nil.
func rightTerm(j *plan.WindowJoin, m plan.Measure) plan.Expr {
	if m.Func.Name != "min" && m.Func.Name != "max" || m.Column.Type != vec.Double && m.Column.Type != vec.Long {
		return nil
	}
	call, ok := m.Args[0].(*plan.Call)
	if ok && call.Func.Name == "abs" && m.Func.Name == "max" {
		call, ok = call.Args[0].(*plan.Call)
	}
	if !ok || call.Func.Name != "+" && call.Func.Name != "-" || plan.Volatile(call) {
		return nil
	}
	right, left, ok := j.Sides(call)
	if !ok || plan.CanFail(left) || !right.ResultType().IsNumber() {
		return nil
	}
	return right
}

// endsOf returns the least and greatest values of a term, in either order, and the
// measures that they need. NaN is both for max, and for min neither if there is more.
func endsOf(term plan.Expr, extreme string) ([2]plan.Expr, []plan.Measure) {
	if !term.ResultType().IsFloat() {
		least, greatest := plan.MustMeasure("min", term), plan.MustMeasure("max", term)
		return [2]plan.Expr{least.Column, greatest.Column}, []plan.Measure{least, greatest}
	}
	one, other := plan.MustMeasure(extreme, term), plan.MustMeasure(extreme, plan.MustApply("neg", term))
	return [2]plan.Expr{one.Column, plan.MustApply("neg", other.Column)}, []plan.Measure{one, other}
}

// extremeAt returns the extreme of m's argument over two values of its term.
func extremeAt(m plan.Measure, term plan.Expr, ends [2]plan.Expr) plan.Expr {
	var values []plan.Expr
	for _, end := range ends {
		values = append(values, plan.Replace(m.Args[0], term, end))
	}
	best := plan.MustApply(map[string]string{"min": "least", "max": "greatest"}[m.Func.Name], values...)
	if m.Column.Type.IsFloat() { // as an aggregate does, make -0 plain
		return plan.MustApply("+", best, &plan.Const{Value: vec.FloatValue(vec.Double, 0)})
	}
	return best
}
