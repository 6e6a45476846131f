// Package combine has the operators that put rows together without comparing
// them: UNION ALL, UNNEST and the rounds of WITH RECURSIVE. It is not public API.
package combine

import (
	"sort"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Union opens each part of a union, and returns their morsels in turn.
func Union(op *flow.Op, node *plan.Union, need flow.Need) (*flow.Source, error) {
	var parts []*flow.Source
	ends := []int{0} // of the morsels before each part
	for _, part := range node.Parts {
		src, err := openPart(op, node, part, need)
		if err != nil {
			return nil, err
		}
		parts, ends = append(parts, src), append(ends, ends[len(ends)-1]+src.Morsels)
	}
	out := flow.Generate(node.Output, ends[len(parts)], func(w *flow.Worker) func(int) (flow.Stream, error) {
		var cursor flow.Cursor
		current := -1
		return func(morsel int) (flow.Stream, error) {
			if i := sort.SearchInts(ends, morsel+1) - 1; i != current {
				cursor, current = parts[i].NewCursor(w), i
			}
			return cursor.Next, cursor.Seek(morsel - ends[current])
		}
	})
	out.Describe = func(c *plan.Column) flow.Facts { return factsOfAll(parts, c) }
	out.Dictionaries = func(c *plan.Column) (all []vec.Dictionary) {
		for _, part := range parts {
			own := part.DictionariesOf(c)
			if own == nil {
				return nil
			}
			all = append(all, own...)
		}
		return all
	}
	return out, nil
}

// openPart returns a part's rows under the union's columns, in counted morsels.
func openPart(op *flow.Op, node *plan.Union, part plan.UnionPart, need flow.Need) (*flow.Source, error) {
	bindings := make([]plan.Binding, len(node.Output))
	for i, c := range node.Output {
		bindings[i] = plan.Binding{Column: c, Expr: part.Columns[i]}
	}
	keys := flow.Restate(need.Keys, func(c *plan.Column) *plan.Column { return eval.Origin(bindings, c) })
	src, err := op.Open(part.Input, flow.Need{AnyOrder: need.AnyOrder, Keys: keys})
	if err != nil {
		return nil, err
	}
	if src = eval.Project(op, src, bindings); src.Morsels == flow.Uncounted {
		return op.Spool(src)
	}
	return src, nil
}

// factsOfAll returns what holds for a column in every part.
func factsOfAll(parts []*flow.Source, c *plan.Column) flow.Facts {
	all := parts[0].Facts(c)
	for _, part := range parts[1:] {
		facts := part.Facts(c)
		all.Min, all.Max, all.NotNull = min(all.Min, facts.Min), max(all.Max, facts.Max), all.NotNull && facts.NotNull
		if all.Longest > 0 && (facts.Longest == 0 || facts.Longest > all.Longest) {
			all.Longest = facts.Longest
		}
		if all.Rows += facts.Rows; facts.Rows == 0 || all.Rows == facts.Rows {
			all.Rows = 0
		}
	}
	return all
}
