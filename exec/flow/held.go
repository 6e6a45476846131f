package flow

import (
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Held returns a source of batches that are at hand, of any length. It yields
// views of them.
func Held(columns []*plan.Column, batches ...*vec.Batch) *Source {
	morsels := cutMorsels(batches)
	src := Generate(columns, len(morsels), func(*Worker) func(int) (Stream, error) {
		view := NewBatch(columns)
		return func(morsel int) (Stream, error) {
			rest := morsels[morsel]
			return func() (*vec.Batch, error) {
				if len(rest) == 0 {
					return nil, nil
				}
				view.Slice(rest[0].of, rest[0].lo, rest[0].hi)
				rest = rest[1:]
				return view, nil
			}, nil
		}
	})
	src.Sole = func(c *plan.Column) (sole vec.Dictionary) {
		for _, b := range batches {
			dict := b.Cols[src.Index(c)].Dict
			if dict == nil || !dict.Sorted() || sole != nil && dict != sole {
				return nil
			}
			sole = dict
		}
		return sole
	}
	src.Dictionaries = func(c *plan.Column) []vec.Dictionary {
		rows := 0
		for _, b := range batches {
			rows += b.Rows
		}
		if sole := src.Sole(c); sole != nil && sole.Len() <= rows {
			return []vec.Dictionary{sole}
		}
		return nil
	}
	return src
}

// span is at most [vec.BatchRows] rows of a batch.
type span struct {
	of     *vec.Batch
	lo, hi int
}

func cutMorsels(batches []*vec.Batch) (morsels [][]span) {
	rows := MorselRows // in the last morsel
	for _, b := range batches {
		for lo := 0; lo < b.Rows; lo += vec.BatchRows {
			if rows >= MorselRows {
				morsels, rows = append(morsels, nil), 0
			}
			last, hi := &morsels[len(morsels)-1], min(lo+vec.BatchRows, b.Rows)
			*last, rows = append(*last, span{b, lo, hi}), rows+hi-lo
		}
	}
	return morsels
}

// Crumble returns src in batches of at most n rows, to test its consumers.
func Crumble(src *Source, n int) *Source {
	out := *src
	out.NewCursor = func(w *Worker) Cursor { return &crumbler{input: src.NewCursor(w), most: n} }
	return &out
}

type crumbler struct {
	input      Cursor
	most, done int
	whole      *vec.Batch
	window     Window
	out        vec.Batch
}

func (c *crumbler) Seek(morsel int) error {
	c.whole = nil
	return c.input.Seek(morsel)
}

func (c *crumbler) Next() (_ *vec.Batch, err error) {
	if c.whole == nil || c.done == c.whole.Rows {
		if c.whole, err = c.input.Next(); c.whole == nil || err != nil {
			return nil, err
		}
		c.done = 0
	}
	end := min(c.done+c.most, c.whole.Rows)
	c.out = *c.window.Range(c.whole, c.done, end)
	c.out.Pos, c.done = c.whole.Pos+int64(c.done), end
	return &c.out, nil
}
