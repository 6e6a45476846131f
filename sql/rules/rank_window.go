package rules

import "github.com/tsdb/tsdb/sql/plan"

// rankWindow tells a window that only the best rows of each partition are wanted.
//
//	Filter(n <= 3, Window(n = row_number())) => Filter(n <= 3, Window(n = row_number() best 3))
func rankWindow(f *plan.Filter) plan.Node {
	w, ok := f.Input.(*plan.Window)
	if !ok || len(w.Calls) != 1 || plan.CanFail(f.Cond) {
		return f
	}
	call := w.Calls[0]
	if name := call.Func.Name; name != "row_number" && name != "rank" {
		return f
	}
	for _, conjunct := range plan.Conjuncts(f.Cond) {
		if most, ok := ceilingOf(call.Column, conjunct); ok && most > 0 {
			w.Best = most
		}
	}
	return f
}

// ceilingOf returns a constant that a condition keeps an integer column from exceeding.
func ceilingOf(c *plan.Column, cond plan.Expr) (int64, bool) {
	call, ok := cond.(*plan.Call)
	if !ok || len(call.Args) != 2 || call.Args[0] != plan.Expr(c) {
		return 0, false
	}
	limit, ok := call.Args[1].(*plan.Const)
	if name := call.Func.Name; !ok || !limit.Value.Type.IsInteger() || name != "=" && name != "<" && name != "<=" {
		return 0, false
	}
	return limit.Value.Int, limit.Value.Valid
}
