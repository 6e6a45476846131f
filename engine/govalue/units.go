package govalue

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

var errLostUnit = errors.New("it is a plain number that comes from microseconds or days, which a time.Duration would take for nanoseconds: " +
	"cast the difference of timestamps to INTERVAL first, as in avg((done - ts)::INTERVAL), or read it into a number")

// origin is a column of a plan's result. The zero origin is unknown.
type origin struct {
	root  plan.Node
	index int
}

// lostItsUnit reports whether the column is computed, by way of numbers and arrays of
// them alone, from a length of time that is not in nanoseconds.
func (o origin) lostItsUnit() (lost bool) {
	if o.root == nil {
		return false
	}
	sources := numberSources(o.root)
	var visit func(plan.Expr) bool
	visit = func(e plan.Expr) bool {
		t := e.ResultType()
		if t.IsArray() {
			t = t.Element()
		}
		if lost = lost || t == vec.Micros || countsDays(e); lost || t == vec.Nanos || !t.IsNumeric() {
			return false
		}
		if c, ok := e.(*plan.Column); ok {
			from := sources[c]
			delete(sources, c) // so that each is followed once
			for _, source := range from {
				plan.Walk(source, visit)
			}
		}
		return true
	}
	plan.Walk(o.root.Columns()[o.index], visit)
	return lost
}

func countsDays(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Func.Name == "-" && slices.Equal(call.Func.Params, []vec.Type{vec.Date, vec.Date})
}

// numberSources returns the expressions from which each column of a plan has its unit.
// For an aggregate or a window function that is its first argument.
func numberSources(root plan.Node) map[*plan.Column][]plan.Expr {
	sources := map[*plan.Column][]plan.Expr{}
	note := func(c *plan.Column, from ...plan.Expr) {
		if len(from) > 0 {
			sources[c] = append(sources[c], from[0])
		}
	}
	plan.EachNode(root, func(n plan.Node) {
		var bindings []plan.Binding
		var measures []plan.Measure
		switch n := n.(type) {
		case *plan.Project:
			bindings = n.Bindings
		case *plan.Aggregate:
			bindings, measures = n.Keys, n.Measures
		case *plan.Unnest:
			bindings = n.Arrays
		case *plan.WindowJoin:
			measures = n.Measures
		case *plan.Window:
			for _, call := range n.Calls {
				note(call.Column, call.Args...)
			}
		case *plan.Recall:
			for i, c := range n.Output {
				note(c, n.Of[i])
			}
		case *plan.Union:
			for _, part := range n.Parts {
				for i, c := range n.Output {
					note(c, part.Columns[i])
				}
			}
		}
		for _, b := range bindings {
			note(b.Column, b.Expr)
		}
		for _, m := range measures {
			note(m.Column, m.Args...)
		}
	})
	return sources
}
