package scan

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// selector walks the blocks of a piece and runs the scan's tests on each.
type selector struct {
	*tableScan
	scratch column.Scratch

	piece   piece
	readers []*column.Reader // of the piece's segment, by place, once opened
	active  []matcher        // its conjuncts, the one that last emptied a block first
	empty   bool             // no row of the segment can pass
	cutoff  *vec.Value       // the one that is among the conjuncts

	next  int        // the first row not yet selected from
	block int        // the block selected from
	mask  vec.Mask   // its rows that pass, unless whole
	whole bool       // every row of it passes
	masks []vec.Mask // scratch

	blocksRead, blocksSkipped int
}

func (s *tableScan) newSelector() selector {
	return selector{
		tableScan: s,
		readers:   make([]*column.Reader, len(s.columns)),
		masks:     make([]vec.Mask, test{terms: s.tests}.depth()),
	}
}

// start moves to the beginning of a piece.
func (s *selector) start(p piece) error {
	moved := p.segment != s.piece.segment
	s.piece, s.next = p, p.from
	if moved {
		clear(s.readers)
		p.once.Do(func() { p.program, p.err = s.compile(test{place: -1, terms: s.tests}, p.segment) })
	}
	if cutoff := s.currentCutoff(); p.err == nil && (moved || cutoff != s.cutoff) {
		s.active, s.empty = append(s.active[:0], p.program.terms...), p.program.verdict == column.None
		s.cutoff = cutoff
		return s.addCutoff()
	}
	return p.err
}

// currentCutoff returns the value past which a top-K above wants no rows.
func (s *selector) currentCutoff() *vec.Value {
	if s.need.Cutoff == nil || s.need.Cutoff.NullsFirst {
		return nil
	}
	return s.need.Cutoff.Value()
}

func (s *selector) addCutoff() error {
	place, stored := s.storedPlace(s.need.CutoffColumn)
	if s.cutoff == nil || s.empty || !stored {
		return nil
	}
	t := test{place: place}
	if s.need.Cutoff.Desc {
		t.Lo.Value = *s.cutoff
	} else {
		t.Hi.Value = *s.cutoff
	}
	m, err := s.compile(t, s.piece.segment)
	if m.verdict == column.Some {
		s.active = append(s.active, m)
	}
	s.empty = m.verdict == column.None
	return err
}

// open returns the reader of a column of the present segment.
func (s *selector) open(place int) (r *column.Reader, err error) {
	if s.readers[place] == nil {
		s.readers[place], err = s.reader(s.piece.segment, place)
	}
	return s.readers[place], err
}

// blockRows returns the number of rows in the present block.
func (s *selector) blockRows() int { return min(s.piece.Rows-s.block*vec.BatchRows, vec.BatchRows) }

// advance moves to the next block in which rows pass, and returns how many do.
// It returns zero at the piece's end.
func (s *selector) advance() (int, error) {
	for s.next < s.piece.to {
		s.block = s.next / vec.BatchRows
		start := s.block * vec.BatchRows
		from, to := s.next-start, min(s.piece.to-start, vec.BatchRows)
		s.next = start + to
		if all := (matcher{terms: s.active}); s.empty || all.blockVerdict(s.block) == column.None {
			s.blocksSkipped++
			continue
		}
		s.blocksRead++
		if n, err := s.selectRows(from, to); n > 0 || err != nil {
			return n, err
		}
	}
	s.report()
	return 0, nil
}

// selectLive selects those of rows from to to-1 of the block that are not dead,
// and counts them.
func (s *selector) selectLive(from, to int) int {
	rows, dead := s.blockRows(), s.piece.Dead.Block(s.block)
	if s.whole = to-from == rows && dead == nil; s.whole {
		return rows
	}
	s.mask = s.mask.Cleared(rows)
	s.mask.SetRange(from, to)
	if dead == nil {
		return to - from
	}
	asm.AndNot(s.mask, dead[:len(s.mask)])
	return asm.Count(s.mask)
}

// selectRows tests the live rows from to to-1 of the block.
func (s *selector) selectRows(from, to int) (int, error) {
	rows, passed := s.blockRows(), s.selectLive(from, to)
	for i := 0; i < len(s.active) && passed > 0; i++ {
		if s.active[i].blockVerdict(s.block) == column.All {
			continue
		}
		if err := s.active[i].match(s.masks, s.block, rows, &s.scratch); err != nil {
			return 0, err
		}
		if s.whole {
			s.mask, s.masks[0], s.whole = s.masks[0], s.mask, false
		} else {
			asm.And(s.mask, s.masks[0])
		}
		if passed = asm.Count(s.mask); passed == 0 {
			s.active[0], s.active[i] = s.active[i], s.active[0]
		}
	}
	s.whole = passed == rows
	return passed, nil
}

// report adds what the selector has done to the scan's counts.
func (s *selector) report() {
	if !s.op.Analyze {
		return
	}
	s.counts.Lock()
	defer s.counts.Unlock()
	s.counts.blocksRead += s.blocksRead
	s.counts.blocksSkipped += s.blocksSkipped
	s.counts.kernels |= s.scratch.Kernels
	s.blocksRead, s.blocksSkipped = 0, 0
}
