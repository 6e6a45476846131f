package scan

import (
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Sequence yields rows that follow from their numbers.
func Sequence(op *flow.Op, node *plan.Sequence) *flow.Source {
	const maxMorsels = 1 << 30 // so that positions fit
	count := node.Count
	morselRows := max(flow.MorselRows, count/maxMorsels+1)
	morsels := int((count-1)/morselRows + min(count, 1))
	started := op.Progress.Count(morsels)

	src := flow.Generate(node.Columns(), morsels, func(*flow.Worker) func(int) (flow.Stream, error) {
		b := flow.NewBatch(node.Columns())
		return func(morsel int) (flow.Stream, error) {
			started.Add(1)
			row := int64(morsel) * morselRows
			end := row + min(morselRows, count-row)
			return func() (*vec.Batch, error) {
				if row == end {
					return nil, nil
				}
				b.Rows = int(min(end-row, vec.BatchRows))
				for i, p := range node.Progressions {
					progress(b.Cols[i], p, row, b.Rows)
				}
				row += int64(b.Rows)
				return b, nil
			}, nil
		}
	})
	src.Describe = func(c *plan.Column) flow.Facts {
		facts := flow.Facts{NotNull: true, Rows: count}
		if p := node.Progressions[src.Index(c)]; count > 0 {
			first, last := valueAt(p, 0), valueAt(p, count-1)
			facts.Min, facts.Max = min(first, last), max(first, last)
		}
		return facts
	}
	src.Starts = func(c *plan.Column) ([]int64, error) {
		const maxStarts = 1 << 20 // more would take long to list
		i := src.Index(c)
		if i < 0 || c.Type.IsFloat() || node.Progressions[i].Step.Int < 0 || morsels > maxStarts {
			return nil, nil
		}
		starts := make([]int64, morsels)
		for m := range starts {
			starts[m] = valueAt(node.Progressions[i], int64(m)*morselRows)
		}
		return starts, nil
	}
	return src
}

// valueAt returns a row of a progression of integers. The product may wrap
// around, but the sum is known to fit.
func valueAt(p plan.Progression, row int64) int64 {
	if p.Listed != nil {
		return p.Listed[row]
	}
	return p.First.Int + row*p.Step.Int
}

// progress makes v n values of p, from a row on.
func progress(v *vec.Vector, p plan.Progression, row int64, n int) {
	v.Resize(p.Column.Type, n)
	if p.Listed != nil {
		copy(v.Ints, p.Listed[row:])
		return
	}
	ints, x, step := v.Ints, valueAt(p, row), p.Step.Int
	for i := range ints {
		ints[i], x = x, x+step
	}
	for i := range v.Floats {
		v.Floats[i] = p.First.Float + float64(float64(row+int64(i))*p.Step.Float) // never fused, so alike on every CPU
	}
}
