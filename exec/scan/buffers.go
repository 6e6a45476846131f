package scan

import (
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
)

// buffers is the memory that a cursor passes on to a later statement's.
type buffers struct {
	scratch column.Scratch
	picks   column.Picks
	listed  []uint32
	vectors flow.Spares
}

var shelf flow.Shelf[buffers]

func (s *selector) trade(b *buffers) { b.tradeScratch(&s.scratch) }

func (c *cursor) trade(b *buffers) {
	c.selector.trade(b)
	flow.Swap(&c.picks, &b.picks)
	flow.Swap(&c.listBuffer, &b.listed)
	b.vectors.Trade(c.values.Cols)
}

func (f *fetcher) trade(b *buffers) {
	b.tradeScratch(&f.scratch)
	flow.Swap(&f.picks, &b.picks)
	flow.Swap(&f.rows, &b.listed)
	b.vectors.Trade(f.pile.Cols)
}

func (b *buffers) tradeScratch(s *column.Scratch) {
	s.Forget()
	flow.Swap(s, &b.scratch)
}
