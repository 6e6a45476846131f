package group

import (
	"math/bits"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
)

// chooser marks in dst the rows whose classes are chosen.
type chooser func(dst vec.Mask, b classBatch, scratch *[]uint32)

// pick returns the rows whose kept classes are chosen.
func (c *census) pick(choose chooser) *flow.Source {
	out := *c.input
	out.NewSummarizer, out.RowsBefore = nil, nil
	out.NewCursor = func(w *flow.Worker) flow.Cursor {
		p := &picker{worker: w, kept: c.kept, choose: choose}
		p.input = eval.Sift(c.input.NewCursor(w), nil, p.test)
		return p
	}
	return &out
}

// picker knows a morsel's rows by their order alone.
type picker struct {
	input  flow.Cursor
	worker *flow.Worker
	kept   [][]classBatch
	choose chooser

	picked []uint32 // of the morsel's rows, those that are chosen
	next   int      // the first of those that has not come
	passed uint32   // rows of the morsel that have come

	scratch []uint32
	mask    vec.Mask
}

func (p *picker) Seek(morsel int) error {
	p.picked, p.next, p.passed = p.picked[:0], 0, 0
	first := 0
	for _, b := range p.kept[morsel] {
		p.mask = vec.Sized(p.mask, vec.MaskWords(len(b.classes)))
		p.choose(p.mask, b, &p.scratch)
		for i, word := range p.mask {
			for ; word != 0; word &= word - 1 {
				p.picked = append(p.picked, uint32(first+64*i+bits.TrailingZeros64(word)))
			}
		}
		first += len(b.classes)
	}
	return p.input.Seek(morsel)
}

func (p *picker) Next() (*vec.Batch, error) {
	if len(p.picked) == 0 {
		return nil, nil
	}
	b, err := p.input.Next()
	p.worker.Expected = 0 // so few of a dictionary's entries are left that no array would pay
	return b, err
}

func (p *picker) test(dst vec.Mask, b *vec.Batch) (vec.Mask, error) {
	dst = dst.Cleared(b.Rows)
	for ; p.next < len(p.picked) && p.picked[p.next]-p.passed < uint32(b.Rows); p.next++ {
		dst.Set(int(p.picked[p.next] - p.passed))
	}
	p.passed += uint32(b.Rows)
	return dst, nil
}
