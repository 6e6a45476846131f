package scan

import (
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
)

// buffers is the memory that a cursor passes on to a later statement's.
type buffers struct {
	scratch      column.Scratch
	picks        column.Picks
	rows, listed []uint32
	// The first few vectors of each layout: a small query has no more.
	ints   [4][]int64
	floats [4][]float64
}

var shelf flow.Shelf[buffers]

func (s *selector) trade(b *buffers) {
	s.scratch.Kernels = 0
	flow.Swap(&s.scratch, &b.scratch)
}

func (c *cursor) trade(b *buffers) {
	c.selector.trade(b)
	flow.Swap(&c.picks, &b.picks)
	flow.Swap(&c.rowBuffer, &b.rows)
	flow.Swap(&c.listBuffer, &b.listed)
	ints, floats := b.ints[:], b.floats[:]
	for i, v := range c.values.Cols {
		switch layout := c.columns[i].Type.Layout(); {
		case layout == vec.IntLayout && len(ints) > 0:
			v.Ints, ints[0], ints = ints[0], v.Ints[:0], ints[1:]
		case layout == vec.FloatLayout && len(floats) > 0:
			v.Floats, floats[0], floats = floats[0], v.Floats[:0], floats[1:]
		}
	}
}
