package flow

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Supplier gives one worker the values of a column, for n rows of a morsel from one on.
type Supplier func(out *vec.Vector, morsel, row, n int) error

// Addition is a column to put Beside a source's.
type Addition struct {
	Column      *plan.Column
	NewSupplier func() Supplier
}

// Beside returns src with more columns.
func Beside(src *Source, additions ...Addition) *Source {
	out := &Source{Columns: slices.Clip(src.Columns), Morsels: src.Morsels, Dictionaries: src.DictionariesOf, Sole: src.SoleDictionary}
	for _, a := range additions {
		out.Columns = append(out.Columns, a.Column)
	}
	out.NewCursor = func(w *Worker) Cursor {
		c := &besideCursor{input: src.NewCursor(w)}
		for _, a := range additions {
			c.suppliers, c.added = append(c.suppliers, a.NewSupplier()), append(c.added, vec.New(a.Column.Type))
		}
		return c
	}
	out.Describe = func(c *plan.Column) Facts {
		if src.Index(c) < 0 {
			return TypeFacts(c.Type)
		}
		return src.Facts(c)
	}
	if src.Starts != nil {
		out.Starts = func(c *plan.Column) ([]int64, error) {
			if src.Index(c) < 0 {
				return nil, nil
			}
			return src.Starts(c)
		}
	}
	return out
}

type besideCursor struct {
	input       Cursor
	suppliers   []Supplier
	added       []*vec.Vector
	morsel, row int
	out         vec.Batch
}

func (c *besideCursor) Seek(morsel int) error {
	c.morsel, c.row = morsel, 0
	return c.input.Seek(morsel)
}

func (c *besideCursor) Next() (*vec.Batch, error) {
	b, err := c.input.Next()
	if b == nil || err != nil {
		return nil, err
	}
	for i, supply := range c.suppliers {
		if err := supply(c.added[i], c.morsel, c.row, b.Rows); err != nil {
			return nil, err
		}
	}
	c.row += b.Rows
	c.out = vec.Batch{Cols: append(append(c.out.Cols[:0], b.Cols...), c.added...), Rows: b.Rows, Pos: b.Pos}
	return &c.out, nil
}

// WithPositions returns src with one more column, a LONG: each row's position.
func WithPositions(src *Source, c *plan.Column) *Source {
	return Beside(src, Addition{c, func() Supplier { return supplyPositions }})
}

func supplyPositions(out *vec.Vector, morsel, row, n int) error {
	var first Position
	first.Seek(morsel)
	out.Resize(vec.Long, n)
	for i := range out.Ints {
		out.Ints[i] = int64(first) + int64(row+i)
	}
	return nil
}
