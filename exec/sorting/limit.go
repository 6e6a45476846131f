package sorting

import (
	"math"
	"sort"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Limit skips offset rows and yields the next count, or all if that is
// negative. It reads no further than it must.
func Limit(op *flow.Op, input *flow.Source, offset, count int64) *flow.Source {
	if count < 0 {
		count = math.MaxInt64
	}
	out := flow.Serial(input.Columns, func(w *flow.Worker) (flow.Stream, error) {
		first, skip := 0, offset
		if input.RowsBefore != nil && offset > 0 && input.Morsels > 0 {
			first = sort.Search(input.Morsels-1, func(morsel int) bool { return input.RowsBefore(morsel+1) > offset })
			skip -= input.RowsBefore(first)
		}
		l := &limiter{input: op.InOrder(w, input, first), skip: skip, keep: count}
		return l.next, nil
	})
	out.Describe = input.Describe
	return out
}

// First returns the first n rows of a source that has RowsBefore. Unlike [Limit], it
// keeps their morsels apart, to be read in parallel or skipped.
func First(input *flow.Source, n int64) *flow.Source {
	morsels := sort.Search(input.Morsels, func(morsel int) bool { return input.RowsBefore(morsel) >= n })
	out := flow.Generate(input.Columns, morsels, func(w *flow.Worker) func(int) (flow.Stream, error) {
		cursor := input.NewCursor(w)
		var window flow.Window
		return func(morsel int) (flow.Stream, error) {
			left := n - input.RowsBefore(morsel)
			return func() (*vec.Batch, error) {
				if left <= 0 {
					return nil, nil
				}
				b, err := cursor.Next()
				if b == nil || err != nil {
					return nil, err
				}
				kept := min(left, int64(b.Rows))
				left -= kept
				return window.Range(b, 0, int(kept)), nil
			}, cursor.Seek(morsel)
		}
	})
	out.Describe, out.RowsBefore = input.Describe, input.RowsBefore
	return out
}

type limiter struct {
	input      *flow.Sequence[vec.Batch]
	skip, keep int64
	window     flow.Window
}

func (l *limiter) next() (*vec.Batch, error) {
	for l.keep > 0 {
		b, err := l.input.Next()
		if b == nil || err != nil {
			return nil, err
		}
		skipped := min(l.skip, int64(b.Rows))
		kept := min(l.keep, int64(b.Rows)-skipped)
		if l.skip, l.keep = l.skip-skipped, l.keep-kept; kept > 0 {
			return l.window.Range(b, int(skipped), int(skipped+kept)), nil
		}
	}
	l.input.Close()
	return nil, nil
}

// LimitFromEnd is [Limit] counting backwards from the last row. It reads the
// last morsel, and then ever more of them until it has enough rows.
func LimitFromEnd(op *flow.Op, node *plan.Limit, input *flow.Source) (*flow.Source, error) {
	wanted := node.Offset + node.Count
	if node.Count < 0 || wanted < 0 {
		wanted = math.MaxInt64
	}
	for morsels := 1; ; morsels *= 4 {
		first := max(input.Morsels-morsels, 0)
		if plan.ReadOnce(node.Input) {
			first = 0
		}
		tail, err := readTail(op, input, first, wanted)
		if err != nil {
			return nil, err
		}
		if rows := int64(tail.Rows); rows >= wanted || first == 0 {
			skip := max(rows-wanted, 0)
			return Limit(op, flow.Held(input.Columns, tail), skip, max(rows-skip-node.Offset, 0)), nil
		}
	}
}

// readTail returns at least the last n rows from a morsel on, if there are n.
func readTail(op *flow.Op, input *flow.Source, first int, n int64) (*vec.Batch, error) {
	tail, spare, size := flow.NewBatch(input.Columns), flow.NewBatch(input.Columns), op.Memory.NewGauge()
	rows := op.InOrder(new(flow.Worker), input, first)
	defer rows.Close()
	err := flow.Each(op, rows.Next, func(b *vec.Batch) error {
		if int64(tail.Rows)/2 > n {
			spare.Reset()
			spare.Append(tail, tail.Rows-int(n), tail.Rows)
			tail, spare = spare, tail
		}
		tail.Append(b, b.Rows-int(min(int64(b.Rows), n)), b.Rows)
		return size.Set(tail.Size() + spare.Size())
	})
	return tail, err
}
