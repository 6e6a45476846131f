package eval

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Filter returns the rows of input for which cond is true.
func Filter(op *flow.Op, input *flow.Source, cond plan.Expr) *flow.Source {
	scope := NewScope(op, input.Columns)
	return Keep(input, input.Places(plan.ColumnsOf(cond)), func(w *flow.Worker) Test { return Holds(scope.Compile(w, cond)) })
}

// Holds returns the test that cond is true.
func Holds(cond Expr) Test {
	return func(dst vec.Mask, b *vec.Batch) (vec.Mask, error) { return Select(dst, cond, b) }
}

// Test returns a mask, in dst's memory, of the rows of b that pass.
type Test func(dst vec.Mask, b *vec.Batch) (vec.Mask, error)

// Keep returns the rows of input that pass a test of the columns at some places.
// Each worker has a test of its own.
func Keep(input *flow.Source, places []int, newTest func(w *flow.Worker) Test) *flow.Source {
	out := *input
	out.NewSummarizer, out.RowsBefore = nil, nil
	out.NewCursor = func(w *flow.Worker) flow.Cursor { return Sift(input.NewCursor(w), places, newTest(w)) }
	return &out
}

// Sifter is a cursor that can test rows before it reads the rest of their columns.
type Sifter interface {
	// Sift adds a test that reads only the columns at these places. It sees each
	// row once, and a morsel's rows in the same order each time.
	Sift(places []int, test Test)
}

// Sift returns the rows of input that pass a test of the columns at some places.
func Sift(input flow.Cursor, places []int, test Test) flow.Cursor {
	if s, ok := input.(Sifter); ok {
		s.Sift(places, test)
		return input
	}
	return &filter{Cursor: input, test: test}
}

type filter struct {
	flow.Cursor
	test   Test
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
		if f.mask, err = f.test(f.mask, b); err != nil {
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
