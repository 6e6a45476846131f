package rules

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// cheapSize is the most parts that a cheap expression has. It also keeps
// repeated inlining from doubling an expression without end.
const cheapSize = 8

// cheap reports whether e may be computed twice rather than kept: it is small,
// repeatable, and does no work on text.
func cheap(e plan.Expr) bool {
	size := 0
	return !plan.Contains(e, func(e plan.Expr) bool {
		size++
		call, ok := e.(*plan.Call)
		return size > cheapSize ||
			ok && (call.Func.Volatile || call.Func.Result.InBytes() || slices.ContainsFunc(call.Func.Params, vec.Type.InBytes))
	})
}

// eachColumn calls visit for each place at which e reads a column.
func eachColumn(e plan.Expr, visit func(*plan.Column)) {
	plan.Walk(e, func(e plan.Expr) bool {
		if c, ok := e.(*plan.Column); ok {
			visit(c)
		}
		return true
	})
}

// definitions says what each of some columns stands for.
type definitions map[*plan.Column]plan.Expr

func define(bindings []plan.Binding) definitions {
	defs := make(definitions, len(bindings))
	for _, b := range bindings {
		defs[b.Column] = b.Expr
	}
	return defs
}

// inline writes out the columns of e that are defined.
func (defs definitions) inline(e plan.Expr) plan.Expr {
	return plan.Substitute(e, func(e plan.Expr) plan.Expr {
		if c, ok := e.(*plan.Column); ok {
			return defs[c]
		}
		return nil
	})
}

// covers reports whether every column of e is defined.
func (defs definitions) covers(e plan.Expr) bool {
	covered := true
	eachColumn(e, func(c *plan.Column) { covered = covered && defs[c] != nil })
	return covered
}

// interchangeable returns the keys whose equal values no expression tells
// apart. That leaves out floats, of which 0 and -0 are equal.
func interchangeable(keys []plan.Binding) []plan.Binding {
	return slices.DeleteFunc(slices.Clone(keys), func(key plan.Binding) bool { return key.Column.Type.IsFloat() })
}

// computeAbove takes the defined keys and measures out of an aggregate, and
// computes them from what is left and from some extra measures.
func computeAbove(a *plan.Aggregate, defs definitions, extra ...plan.Measure) plan.Node {
	if len(defs) == 0 {
		return a
	}
	bindings := plan.Pass(a.Columns())
	for i, b := range bindings {
		bindings[i].Expr = cmp.Or(defs[b.Column], b.Expr)
	}
	a.Keys = slices.DeleteFunc(a.Keys, func(key plan.Binding) bool { return defs[key.Column] != nil })
	a.Measures = slices.DeleteFunc(a.Measures, func(m plan.Measure) bool { return defs[m.Column] != nil })
	a.Measures = append(a.Measures, extra...)
	return &plan.Project{Input: a, Bindings: bindings}
}
