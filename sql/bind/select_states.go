package bind

import (
	"slices"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// gainsFromStates reports whether the grouping sets are better computed from the groups of
// all the keys than each from the rows. One set must need those groups anyway. They are
// then held, so they should be few, unless the rows would have been held in their place.
func (q *selection) gainsFromStates(all *plan.Aggregate) bool {
	hasAllKeys := func(places []int) bool { return len(q.keysOf(places).keys) == len(all.Keys) }
	return all.Bucket == nil && len(all.Keys) > 0 && len(q.GroupingSets) > 1 && slices.ContainsFunc(q.GroupingSets, hasAllKeys) &&
		(!plan.Cheap(all.Input) || !slices.ContainsFunc(all.Keys, mayNotRepeat)) && !q.mayUseView(all.Input)
}

// mayUseView reports whether n reads a materialized view, or a table that has one. The
// engine can answer an aggregate of those from a view, but only as it was written.
func (b *binder) mayUseView(n plan.Node) (found bool) {
	plan.EachNode(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			isRoot := func(r *table.Rollup) bool { return b.Snapshot.RootOf(r).Name == scan.Table.Name }
			found = found || scan.View != nil || slices.ContainsFunc(b.Snapshot.Rollups(), isRoot)
		}
	})
	return found
}

// mayNotRepeat reports whether a key could well have a value of its own in each row.
func mayNotRepeat(key plan.Binding) bool {
	switch t := key.Column.Type; t {
	case vec.Symbol, vec.Bool, vec.Byte, vec.Date:
		return false
	default:
		remainder := callOf(key.Expr, "%", 2)
		return remainder == nil || !t.IsInteger() || plan.IsVariable(remainder.Args[1])
	}
}

// overStates returns an aggregate with a's columns that merges the states of a's
// groups, and so can do without some keys. If a measure cannot merge, it returns a.
//
//	Aggregate(avg(x) keys k) => Aggregate(merge_avg(s, n) keys k, Aggregate(s, n keys k))
func overStates(a *plan.Aggregate) *plan.Aggregate {
	states := &plan.Aggregate{Input: a.Input, Keys: a.Keys}
	merged := &plan.Aggregate{Input: states, Keys: plan.Pass(states.Columns())}
	for _, m := range a.Measures {
		split, ok := m.Func.Split(make([]bool, len(m.Args)), vec.Timestamp)
		if !ok || m.Distinct || m.Func.Ordered || slices.ContainsFunc(split.Fields, needsTime) {
			return a
		}
		merge := plan.Measure{Column: m.Column, Func: split.Merge}
		for _, field := range split.Fields {
			state := plan.Measure{Func: field.Func}
			for _, place := range field.Args {
				state.Args = append(state.Args, m.Args[place])
			}
			state.Column = &plan.Column{Name: plan.ShortName(state.Call()), Type: field.Func.Result}
			states.Measures, merge.Args = append(states.Measures, state), append(merge.Args, state.Column)
		}
		merged.Measures = append(merged.Measures, merge)
	}
	return merged
}

// needsTime reports whether a state says which row came first, as only a table's can.
func needsTime(field agg.Field) bool { return slices.Contains(field.Args, agg.TimeArg) }
