package flow

import (
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Stream returns the next batch, or nil at the end.
type Stream = func() (*vec.Batch, error)

// Generate returns a source whose morsels are the streams that start returns.
// Each cursor calls newStart once. The batches are given their positions.
func Generate(columns []*plan.Column, morsels int, newStart func(w *Worker) func(morsel int) (Stream, error)) *Source {
	return &Source{Columns: columns, Morsels: morsels, NewCursor: func(w *Worker) Cursor {
		return &generated{start: newStart(w)}
	}}
}

// Serial returns a source of one morsel, for an operator that works in order.
func Serial(columns []*plan.Column, start func(w *Worker) (Stream, error)) *Source {
	return Generate(columns, 1, func(w *Worker) func(int) (Stream, error) {
		return func(int) (Stream, error) { return start(w) }
	})
}

type generated struct {
	start  func(morsel int) (Stream, error)
	stream Stream
	pos    Position
	out    vec.Batch
}

func (g *generated) Seek(morsel int) (err error) {
	g.pos.Seek(morsel)
	g.stream, err = g.start(morsel)
	return err
}

func (g *generated) Next() (*vec.Batch, error) {
	b, err := g.stream()
	if b == nil || err != nil {
		return nil, err
	}
	g.out = *b
	return g.pos.Stamp(&g.out), nil
}

// Window cuts batches from a longer one.
type Window struct {
	out  *vec.Batch
	rows []uint32
}

// Range returns rows lo to hi-1 of b, valid until b or the window changes.
func (w *Window) Range(b *vec.Batch, lo, hi int) *vec.Batch {
	if hi-lo == b.Rows {
		return b
	}
	w.rows = vec.Sequence(w.rows, lo, hi)
	return w.Rows(b, w.rows)
}

// Rows returns chosen rows of b, valid until b or the window changes.
func (w *Window) Rows(b *vec.Batch, rows []uint32) *vec.Batch {
	if w.out == nil {
		w.out = b.Like()
	}
	w.out.Gather(b, rows)
	return w.out
}

// Stream returns chosen rows of b, a batch at a time.
func (w *Window) Stream(b *vec.Batch, rows []uint32) Stream {
	return func() (*vec.Batch, error) {
		if len(rows) == 0 {
			return nil, nil
		}
		n := min(len(rows), vec.BatchRows)
		out := w.Rows(b, rows[:n])
		rows = rows[n:]
		return out, nil
	}
}

// MorselCount returns how many morsels of [MorselRows] hold these rows.
func MorselCount(rows int64) int {
	if rows <= 0 {
		return 0
	}
	return int((rows-1)/MorselRows + 1)
}

// MorselBounds returns the first row of such a morsel, and the row after its last.
func MorselBounds(morsel, rows int) (lo, hi int) {
	return morsel * MorselRows, min((morsel+1)*MorselRows, rows)
}
