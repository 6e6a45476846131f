package scan

import (
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// summarizer totals numeric columns block by block, on their stored bytes.
type summarizer struct {
	selector
	wanted  []wanted
	summary agg.Summary
}

type wanted struct {
	output, place int
	agg.Needs
}

func (s *tableScan) newSummarizer(w *flow.Worker, needs map[int]agg.Needs) flow.Summarizer {
	z, places := &summarizer{selector: s.newSelector(false)}, s.places(s.Output)
	shelf.Lend(s.op.Query, z.trade)
	for output, need := range needs {
		z.wanted = append(z.wanted, wanted{output, places[output], need})
	}
	return func(m int, absorb func(int, *agg.Summary)) error {
		s.started.Add(1)
		rows, done := 0, s.op.Charge(w)
		defer func() { done(rows) }()
		for _, p := range s.morsels[m].pieces {
			n, err := z.summarizePiece(p, absorb)
			if rows += n; err != nil {
				return err
			}
		}
		absorb(agg.NoColumn, &agg.Summary{Count: rows})
		return nil
	}
}

// summarizePiece returns the number of rows that pass.
func (z *summarizer) summarizePiece(p piece, absorb func(int, *agg.Summary)) (rows int, err error) {
	if err := z.start(p); err != nil {
		return 0, err
	}
	for {
		n, err := z.advance()
		if n == 0 || err != nil {
			return rows, err
		}
		rows += n
		for _, want := range z.wanted {
			r, err := z.open(want.place)
			if err == nil {
				err = z.summarizeBlock(r, want.Needs, n)
			}
			if err != nil {
				return rows, err
			}
			absorb(want.output, &z.summary)
		}
	}
}

// summarizeBlock describes the block's rows that pass, of which there are n.
func (z *summarizer) summarizeBlock(r *column.Reader, needs agg.Needs, n int) (err error) {
	var mask vec.Mask
	if !z.whole {
		mask = z.mask
	}
	stats, s := r.BlockStats(z.block), &z.summary
	s.Count, s.Min, s.Max = n-stats.Nulls, stats.Min, stats.Max
	if needs.Sum || !z.whole && stats.Nulls > 0 {
		sum, err := r.Sum(z.block, mask, &z.scratch)
		if err != nil {
			return err
		}
		s.Count, s.SumHi, s.SumLo, s.SumFloat = sum.Count, sum.Hi, sum.Lo, sum.Float
	}
	if needs.Extremes && !z.whole {
		s.Min, s.Max, err = r.MinMax(z.block, mask, &z.scratch)
	}
	return err
}
