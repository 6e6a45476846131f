package rules

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// boundTime makes comparisons of the designated timestamp a scan's bounds, so
// that partitions outside them are never opened.
//
//	Scan[ts >= a AND p] => Scan[from a, p]
func boundTime(scan *plan.Scan) plan.Node {
	time := scan.Time()
	scan.Where = slices.DeleteFunc(scan.Where, func(e plan.Expr) bool {
		lo, hi, ok := span(e, time)
		if ok {
			scan.MinTime, scan.MaxTime = max(scan.MinTime, lo), min(scan.MaxTime, hi)
		}
		return ok
	})
	if scan.MinTime > scan.MaxTime {
		return noRows(scan)
	}
	return scan
}

// span returns the inclusive range to which e confines time, if that is all it does.
func span(e plan.Expr, time *plan.Column) (lo, hi int64, ok bool) {
	call, ok := e.(*plan.Call)
	if !ok || len(call.Args) < 2 || call.Args[0] != plan.Expr(time) {
		return 0, 0, false
	}
	var bounds []int64
	for _, arg := range call.Args[1:] {
		c, ok := arg.(*plan.Const)
		if !ok || !c.Value.Valid || c.Value.Type != time.Type {
			return 0, 0, false
		}
		bounds = append(bounds, c.Value.Int)
	}
	switch x := bounds[0]; call.Func.Name {
	case "=":
		return x, x, true
	case "<":
		return math.MinInt64, x - 1, x > math.MinInt64
	case "<=":
		return math.MinInt64, x, true
	case ">":
		return x + 1, math.MaxInt64, x < math.MaxInt64
	case ">=":
		return x, math.MaxInt64, true
	case "between":
		return x, bounds[1], true
	}
	return 0, 0, false
}
