package scan

import (
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Sequence yields the integers from 1 to a count.
func Sequence(op *flow.Op, node *plan.Sequence) *flow.Source {
	const maxMorsels = 1 << 30 // so that positions fit
	count := max(node.Count, 0)
	morselRows := max(flow.MorselRows, count/maxMorsels+1)
	morsels := int((count-1)/morselRows + min(count, 1))
	started := op.Progress.Count(morsels)

	src := flow.Generate(node.Columns(), morsels, func(*flow.Worker) func(int) (flow.Stream, error) {
		b := vec.NewBatch(vec.Long)
		return func(morsel int) (flow.Stream, error) {
			started.Add(1)
			last := int64(morsel) * morselRows
			end := last + min(morselRows, count-last)
			return func() (*vec.Batch, error) {
				if last == end {
					return nil, nil
				}
				b.Rows = int(min(end-last, vec.BatchRows))
				b.Cols[0].Resize(vec.Long, b.Rows)
				for i := range b.Cols[0].Ints {
					b.Cols[0].Ints[i] = last + int64(i) + 1
				}
				last += int64(b.Rows)
				return b, nil
			}, nil
		}
	})
	src.Describe = func(*plan.Column) flow.Facts { return flow.Facts{Max: count, NotNull: true, Rows: count} }
	return src
}
