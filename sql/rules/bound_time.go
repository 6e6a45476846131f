package rules

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// boundTime makes conditions on the designated timestamp a scan's ranges, so
// that partitions outside them are never opened. A condition that could not be
// pushed into the scan, such as one on a bucket, stays and still bounds it.
//
//	Scan[ts >= a AND p]                => Scan[from a, p]
//	Scan[year(ts) = y OR ts IN (a, b)] => Scan[in 3 ranges]
//	Filter(bucket < b, Aggregate(Scan)) => Filter(bucket < b, Aggregate(Scan[through b]))
func boundTime(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return boundScan(n)
	case *plan.Filter:
		for _, c := range plan.ColumnsOf(n.Cond) {
			if isOrdinal(c.Type) && reachesTime(n.Input, c) {
				values, _ := allowed(n.Cond, c)
				confine(n.Input, c, values)
			}
		}
	}
	return n
}

func boundScan(scan *plan.Scan) plan.Node {
	time := scan.Time()
	if time == nil {
		return scan
	}
	scan.Where = slices.DeleteFunc(scan.Where, func(e plan.Expr) bool {
		times, exact := allowed(e, time)
		scan.Confine(times)
		return exact
	})
	if scan.MinTime > scan.MaxTime {
		return noRows(scan)
	}
	return scan
}

// origin returns what c is in the rows of n's first input, if n's rows with
// some values of c depend only on the input's rows with those values. For the
// bucket of a SAMPLE BY, that is its time.
func origin(n plan.Node, c *plan.Column) plan.Expr {
	switch n := n.(type) {
	case *plan.Project:
		return define(n.Bindings)[c]
	case *plan.Aggregate:
		switch {
		case n.Bucket != nil && n.Bucket.FromFirst:
			return nil
		case n.Bucket != nil && n.Bucket.Column == c:
			return n.Bucket.Time
		}
		return define(n.Keys)[c]
	case *plan.Filter, *plan.AsofJoin:
		return c
	case *plan.Sort:
		if n.Top == 0 {
			return c
		}
	}
	return nil
}

// reachesTime reports whether c is computed from a designated timestamp alone.
func reachesTime(n plan.Node, c *plan.Column) bool {
	if scan, ok := n.(*plan.Scan); ok {
		return c == scan.Time()
	}
	source := plan.ColumnsOf(origin(n, c))
	return len(source) == 1 && reachesTime(*n.Inputs()[0], source[0])
}

// confine bounds the scan under n by values of a column that reaches its time.
func confine(n plan.Node, c *plan.Column, values calendar.Ranges) {
	if scan, ok := n.(*plan.Scan); ok {
		scan.Confine(values)
		return
	}
	if a, ok := n.(*plan.Aggregate); ok && a.Bucket != nil && a.Bucket.Column == c {
		values = a.Bucket.Grid.Starting(values)
	}
	e := origin(n, c)
	source := plan.ColumnsOf(e)[0]
	values, _ = preimage(e, values, source)
	confine(*n.Inputs()[0], source, values)
}

// allowed returns values of c outside which cond is never true. It is exact if,
// unless c is NULL, cond is true inside them and false outside.
func allowed(cond plan.Expr, c *plan.Column) (_ calendar.Ranges, exact bool) {
	switch cond := cond.(type) {
	case *plan.Logic:
		return allowedByLogic(cond, c)
	case *plan.Call:
		switch {
		case cond.Func.Name == "not":
			if values, exact := allowed(cond.Args[0], c); exact {
				return values.Complement(), true
			}
		case len(cond.Args) > 1 && plan.EpochOf(cond.Args[0]) == plan.Expr(c):
			return allowedByEpoch(cond, c.Type), false
		case len(cond.Args) > 1 && slices.Contains(plan.ColumnsOf(cond.Args[0]), c):
			if values, ok := compared(cond); ok {
				return preimage(cond.Args[0], values, c)
			}
		}
	}
	return calendar.Always(), false
}

// allowedByLogic unites what the terms of an OR allow, or those of an AND forbid.
func allowedByLogic(l *plan.Logic, c *plan.Column) (_ calendar.Ranges, exact bool) {
	var all []calendar.Range
	exact = true
	for _, term := range l.Terms {
		values, exactly := allowed(term, c)
		if !l.Or {
			values = values.Complement()
		}
		if all, exact = append(all, values...), exact && exactly; len(all) > 2*calendar.MaxPeriods {
			return calendar.Always(), false
		}
	}
	if l.Or {
		return calendar.Union(all), exact
	}
	return calendar.Union(all).Complement(), exact
}

// isOrdinal reports whether a type's values are the integers that hold them.
func isOrdinal(t vec.Type) bool { return t.IsInteger() || t.IsTimestamp() || t == vec.Date }

// compared returns the values of its subject for which a comparison with constants holds.
func compared(call *plan.Call) (calendar.Ranges, bool) {
	t := call.Args[0].ResultType()
	if periods, ok := fn.Periods(call.Func, plan.Describe(call.Args)); ok {
		return periods, true
	}
	var points []calendar.Range
	for _, arg := range call.Args[1:] {
		c, ok := arg.(*plan.Const)
		if !ok || !c.Value.Valid || !isOrdinal(t) || c.Value.Type != t && (!c.Value.Type.IsInteger() || !t.IsInteger()) {
			return nil, false
		}
		points = append(points, calendar.Range{First: c.Value.Int, Last: c.Value.Int})
	}
	switch x := points[0].First; call.Func.Name {
	case "=", "in":
		return calendar.Union(points), true
	case "<>":
		return calendar.Union(points).Complement(), true
	case "<":
		return calendar.Between(x, math.MaxInt64).Complement(), true
	case "<=":
		return calendar.Between(math.MinInt64, x), true
	case ">":
		return calendar.Between(math.MinInt64, x).Complement(), true
	case ">=":
		return calendar.Between(x, math.MaxInt64), true
	case "between":
		return calendar.Between(x, points[1].First), true
	}
	return nil, false
}

// preimage returns values of c outside which e has none of the given values.
func preimage(e plan.Expr, values calendar.Ranges, c *plan.Column) (_ calendar.Ranges, exact bool) {
	if call, ok := e.(*plan.Call); ok {
		if inner, exact, ok := fn.Preimage(call.Func, plan.Describe(call.Args), values); ok {
			values, exactly := preimage(call.Args[slices.IndexFunc(call.Args, plan.IsVariable)], inner, c)
			return values, exact && exactly
		}
	}
	if e != plan.Expr(c) {
		return calendar.Always(), false
	}
	return values, true
}
