package eval

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Filter returns the rows of input for which cond is true.
func Filter(op *flow.Op, input *flow.Source, cond plan.Expr) *flow.Source {
	scope, out := NewScope(op, input.Columns), *input
	out.NewSummarizer = nil
	out.NewCursor = func(w *flow.Worker) flow.Cursor {
		return &filter{Cursor: input.NewCursor(w), cond: scope.Compile(w, cond)}
	}
	return &out
}

type filter struct {
	flow.Cursor
	cond   Expr
	mask   vec.Mask
	rows   []uint32
	window flow.Window
}

func (f *filter) Next() (*vec.Batch, error) {
	for {
		b, err := f.Cursor.Next()
		if b == nil || err != nil {
			return nil, err
		}
		if f.mask, err = Select(f.mask, f.cond, b); err != nil {
			return nil, err
		}
		switch asm.Count(f.mask) {
		case 0:
		case b.Rows:
			return b, nil
		default:
			f.rows = asm.Rows(f.rows[:0], f.mask)
			return f.window.Rows(b, f.rows), nil
		}
	}
}
