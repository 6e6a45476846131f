package bind

import (
	"maps"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// columnsOfTime returns a test for the one column that a time is computed from, and for
// those of n that are computed from nothing but that.
func columnsOfTime(n plan.Node, time plan.Expr) func(*plan.Column) bool {
	var found timedColumns
	if sources := plan.ColumnsOf(time); len(sources) == 1 {
		found = timeTracer{}.trace(n, sources[0])
	}
	return func(c *plan.Column) bool { return found[c] }
}

// timedColumns is a time and the columns that follow from it.
type timedColumns map[*plan.Column]bool

// timeTracer remembers what it has found in shared queries, by their time.
type timeTracer map[*plan.Column]timedColumns

func (t timeTracer) trace(n plan.Node, time *plan.Column) timedColumns {
	switch n := n.(type) {
	case *plan.Project:
		return t.throughBindings(n.Input, n.Bindings, time)
	case *plan.Aggregate:
		return t.throughBindings(n.Input, n.Keys, time)
	case *plan.Recall:
		if i := slices.Index(n.Output, time); i >= 0 {
			if t[n.Of[i]] == nil {
				t[n.Of[i]] = t.trace(n.With.Shared, n.Of[i])
			}
			return t[n.Of[i]].renamed(n.Of, n.Output)
		}
	case *plan.Union:
		if i := slices.Index(n.Output, time); i >= 0 {
			return t.throughUnion(n, i)
		}
	}
	for _, input := range n.Inputs() {
		if slices.Contains((*input).Columns(), time) {
			return t.trace(*input, time)
		}
	}
	return timedColumns{time: true}
}

// throughUnion finds the columns that follow in every part from the time at some place.
func (t timeTracer) throughUnion(u *plan.Union, place int) (all timedColumns) {
	for _, part := range u.Parts {
		found := t.trace(part.Input, part.Columns[place]).renamed(part.Columns, u.Output)
		maps.DeleteFunc(found, func(c *plan.Column, _ bool) bool { return all != nil && !all[c] })
		all = found
	}
	return all
}

// throughBindings looks below a time only if that is made of another. What else a
// number gives, beside a time, may well tell series apart.
func (t timeTracer) throughBindings(input plan.Node, bindings []plan.Binding, time *plan.Column) timedColumns {
	found, below := timedColumns{time: true}, timedColumns{}
	var definition []plan.Binding
	if i := slices.IndexFunc(bindings, func(b plan.Binding) bool { return b.Column == time }); i >= 0 {
		definition = bindings[i : i+1]
		sources := plan.ColumnsOf(bindings[i].Expr)
		if len(sources) == 1 && (sources[0].Type.IsTimestamp() || sources[0].Type == time.Type) {
			below = t.trace(input, sources[0])
		}
	}
	for _, b := range bindings {
		read := plan.ColumnsOf(plan.Reuse(b.Expr, definition))
		if len(read) > 0 && !slices.ContainsFunc(read, func(c *plan.Column) bool { return c != time && !below[c] }) {
			found[b.Column] = true
		}
	}
	return found
}

// renamed returns the counterparts of those of some columns that are in the set.
func (s timedColumns) renamed(columns, counterparts []*plan.Column) timedColumns {
	found := timedColumns{}
	for i, c := range columns {
		if s[c] {
			found[counterparts[i]] = true
		}
	}
	return found
}
