package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// spanBuckets has increase() count, in each stretch of time that a groups by, the step
// from the sample before it, so that the stretches add up to the whole. It adds columns
// to r, which a is to read. Sampled says that SAMPLE BY divides the rows besides a's keys.
//
//	increase(n) by hour and host => sum(step from lag(n) OVER (PARTITION BY host ORDER BY ts))
func (q *selection) spanBuckets(a *plan.Aggregate, r *relation, sampled bool) {
	if q.input != nil { // a materialized view, which is to refuse increase() by its name
		return
	}
	input, lags := r.node, &plan.Window{OfSteps: true}
	var values []plan.Binding
	for i, m := range a.Measures {
		if m.Func.Name != "increase" {
			continue
		}
		timed := columnsOfTime(input, unfiltered(m.Args[1]))
		if !sampled && !slices.ContainsFunc(a.Keys, func(key plan.Binding) bool { return readsAny(key.Expr, timed) }) {
			continue
		}
		time := r.compute(m.Args[1])
		value := sampleValue(r.node, m.Args[0], time)
		if whole, ok := unfiltered(m.Args[1]).(*plan.Column); ok {
			time = whole // by which the rows may be sorted already
		}
		lag := plan.Lag(value.Column)
		lag.IgnoreNulls, lag.PartitionBy, lag.OrderBy = true, seriesKeys(a, r, timed), []plan.SortKey{{Column: time}}
		if values == nil {
			a.Measures = slices.Clone(a.Measures) // which grouping sets share
		}
		values, lags.Calls = append(values, value), append(lags.Calls, lag)
		a.Measures[i] = sumOfSteps(lag.Column, value.Column)
		a.Measures[i].Column = m.Column
	}
	if values != nil {
		lags.Input, r.node = plan.Extend(r.node, values...), lags
	}
}

// sampleValue defines a new column for a value, which is NULL in the rows without a time.
func sampleValue(rows plan.Node, value plan.Expr, time *plan.Column) plan.Binding {
	column := &plan.Column{Name: plan.ShortName(value.String()), Type: value.ResultType()}
	if !plan.NeverNull(rows, time) {
		value = plan.OnlyIf(plan.NotNull(time), value)
	}
	return plan.Binding{Column: column, Expr: value}
}

// sumOfSteps adds up how far a counter rose to each value. A drop is a reset to zero.
func sumOfSteps(previous, value plan.Expr) plan.Measure {
	reset := plan.Branch{When: plan.MustApply("<", value, previous), Then: value}
	return plan.MustMeasure("sum", plan.Choose([]plan.Branch{reset}, plan.MustApply("-", value, previous)))
}

// unfiltered returns an aggregate's argument without the FILTER that makes it NULL.
func unfiltered(arg plan.Expr) plan.Expr {
	if c, ok := arg.(*plan.Case); ok && len(c.Branches) == 1 && plan.Equal(c.Else, plan.Null(c.ResultType())) {
		return c.Branches[0].Then
	}
	return arg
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
