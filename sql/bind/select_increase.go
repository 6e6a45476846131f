package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// spanBuckets has increase() count, in each stretch of time that a groups by, the step
// from the sample before it. So the stretches add up to the whole. Sampled says
// that a has a time besides its keys. It adds to the rows of r, which a is to read.
//
//	increase(n) by hour and host => sum(step from lag(n) OVER (PARTITION BY host ORDER BY ts))
func (q *selection) spanBuckets(a *plan.Aggregate, r *relation, sampled bool) {
	if q.input != nil { // a materialized view, which is to refuse increase() by its name
		return
	}
	var lags []plan.WindowCall
	for i, m := range a.Measures {
		if m.Func.Name != "increase" {
			continue
		}
		timed := columnsOfTime(r.node, m.Args[1])
		if !sampled && !slices.ContainsFunc(a.Keys, func(key plan.Binding) bool { return readsAny(key.Expr, timed) }) {
			continue
		}
		lag := previousSample(r, m)
		lag.PartitionBy = seriesKeys(a, r, timed)
		value, previous := lag.Args[0], lag.Column
		reset := plan.Branch{When: plan.MustApply("<", value, previous), Then: value}
		total := plan.MustMeasure("sum", plan.Choose([]plan.Branch{reset}, plan.MustApply("-", value, previous)))
		total.Column = m.Column
		a.Measures, lags = slices.Clone(a.Measures), append(lags, lag)
		a.Measures[i] = total
	}
	if lags != nil {
		r.node = &plan.Window{Input: r.node, Calls: lags}
	}
}

// columnsOfTime returns a test for the one column that a time is computed from, and for
// those of n that are computed from that.
func columnsOfTime(n plan.Node, time plan.Expr) func(*plan.Column) bool {
	if filtered, ok := time.(*plan.Case); ok {
		time = filtered.Branches[0].Then
	}
	found := map[*plan.Column]bool{}
	timed := func(c *plan.Column) bool { return found[c] }
	if sources := plan.ColumnsOf(time); len(sources) == 1 {
		found[sources[0]] = true
	}
	var projections []*plan.Project
	plan.EachNode(n, func(n plan.Node) {
		if p, ok := n.(*plan.Project); ok {
			projections = append(projections, p)
		}
	})
	for _, p := range slices.Backward(projections) {
		for _, b := range p.Bindings {
			found[b.Column] = found[b.Column] || readsAny(b.Expr, timed)
		}
	}
	return timed
}

// seriesKeys returns columns of r that tell a's series apart: what its keys have
// besides the time.
func seriesKeys(a *plan.Aggregate, r *relation, timed func(*plan.Column) bool) (columns []*plan.Column) {
	a.Keys = slices.Clone(a.Keys)
	for i, key := range a.Keys {
		if !readsAny(key.Expr, timed) {
			a.Keys[i].Expr = r.compute(key.Expr)
		}
		for _, c := range plan.ColumnsOf(a.Keys[i].Expr) {
			if !timed(c) && !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// previousSample returns a call, still without partitions, for the value before each of a
// measure's. Its argument is that value, which is NULL in the rows that are no samples.
func previousSample(r *relation, m plan.Measure) plan.WindowCall {
	value, time := m.Args[0], r.compute(m.Args[1])
	if !plan.NeverNull(r.node, time) {
		value = plan.OnlyIf(plan.NotNull(time), value)
	}
	lag := plan.Lag(r.compute(value))
	lag.IgnoreNulls, lag.OrderBy = true, []plan.SortKey{{Column: time}}
	return lag
}
