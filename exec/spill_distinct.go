package exec

import (
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
)

// hasSet reports whether a measure's result depends only on the set of its arguments.
func hasSet(m plan.Measure) bool { return m.Distinct && !m.Func.Ordered }

func hasSets(a *plan.Aggregate) bool {
	return a.Bucket == nil && slices.ContainsFunc(a.Measures, hasSet)
}

// spillSets computes DISTINCT aggregates whose sets do not fit in memory.
// Splitting by the keys would not help if there are few, so each set becomes a
// grouping of its own, and the results are joined.
//
//	Aggregate(k, sum(y), count(DISTINCT x)) => Join(k, Aggregate(k, sum(y)), Aggregate(k, count(x), Aggregate(k, x)))
func spillSets(op *flow.Op, a *plan.Aggregate) (*flow.Source, error) {
	a, err := withPlainInput(op, a)
	if err != nil {
		return nil, err
	}
	var all plan.Node
	keys := a.Columns()[:len(a.Keys)]
	if plain := slices.DeleteFunc(slices.Clone(a.Measures), hasSet); len(plain) > 0 {
		all = &plan.Aggregate{Input: a.Input, Keys: a.Keys, Measures: plain}
	}
	for _, m := range a.Measures {
		if !hasSet(m) {
			continue
		}
		branch := overSet(a, m)
		if all == nil {
			all = branch
			continue
		}
		join := &plan.Join{Left: all, Right: branch}
		for i, key := range keys {
			branch.Keys[i].Column = new(*key)
			join.Keys = append(join.Keys, plan.JoinKey{Left: key, Right: branch.Keys[i].Column, NullsMatch: true})
		}
		all = join
	}
	return op.Open(plan.Exactly(all, a.Columns()), flow.Need{AnyOrder: true})
}

// withPlainInput returns a copy of a that reads only columns, of an input that
// has been computed once and for all.
func withPlainInput(op *flow.Op, a *plan.Aggregate) (*plan.Aggregate, error) {
	plain := &plan.Aggregate{Keys: slices.Clone(a.Keys)}
	for _, m := range a.Measures {
		m.Args = slices.Clone(m.Args)
		plain.Measures = append(plain.Measures, m)
	}
	var bindings []plan.Binding
	for _, e := range plan.Expressions(plain) {
		if plan.IsVariable(*e) {
			bindings = append(bindings, plan.Binding{Column: &plan.Column{Type: (*e).ResultType()}, Expr: *e})
			*e = bindings[len(bindings)-1].Column
		}
	}
	scope := op.NewScope()
	defer scope.Close()
	src, err := scope.Open(a.Input, flow.Need{})
	if err != nil {
		return nil, err
	}
	rows, err := op.Scatter(eval.Project(op.In(scope), src, bindings), 1, nil)
	if err != nil {
		return nil, err
	}
	plain.Input = &opened{rows[0]}
	return plain, nil
}

// overSet returns a's keys and one of its measures, computed from distinct rows.
func overSet(a *plan.Aggregate, m plan.Measure) *plan.Aggregate {
	m.Distinct = false
	outer := &plan.Aggregate{Keys: slices.Clone(a.Keys), Measures: []plan.Measure{m}}
	var exprs []plan.Expr
	for _, e := range plan.Expressions(outer) {
		exprs = append(exprs, *e)
	}
	set := &plan.Aggregate{Input: a.Input, Keys: plan.Pass(plan.ColumnsOf(exprs...))}
	if outer.Input = set; len(set.Keys) == 0 { // of constants
		outer.Input = &plan.Limit{Input: a.Input, Count: 1}
	}
	return outer
}
