package scan

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// scatteredRows is the most rows of a block that wait for those of the next
// blocks. Alone, they would cost the operators above more than their work does.
const scatteredRows = vec.BatchRows / 8

// chooseRows sets the rows of the next batch, and returns how many they are. It
// returns zero at the piece's end.
func (c *cursor) chooseRows() (n int, err error) {
	if c.byLists() {
		return c.chooseListed()
	}
	if n, c.held = c.held, 0; n == 0 {
		if n, err = c.advance(); n == 0 || err != nil {
			return 0, err
		}
	}
	first := c.block
	if c.scattered = n <= scatteredRows && c.next < c.piece.to; !c.scattered {
		if c.rows, c.covered = nil, c.blockRows(); !c.whole {
			c.rowBuffer = asm.Rows(c.rowBuffer, c.mask)
			c.rows = c.rowBuffer
		}
		return n, nil
	}
	for c.rowBuffer = c.rowBuffer[:0]; n > 0 && len(c.rowBuffer)+n <= vec.BatchRows; {
		c.rowBuffer = c.appendSelected(c.rowBuffer, n)
		if n, err = c.advance(); err != nil {
			return 0, err
		}
	}
	c.rows, c.held, c.covered = c.rowBuffer, n, c.next-first*vec.BatchRows
	return len(c.rows), nil
}

// appendSelected appends the block's n rows that pass, as rows of the segment.
func (s *selector) appendSelected(dst []uint32, n int) []uint32 {
	at, first := len(dst), uint32(s.block*vec.BatchRows)
	if dst = slices.Grow(dst, n)[:at+n]; s.whole {
		vec.Sequence(dst[at:], 0, n)
	} else {
		asm.Rows(dst[at:], s.mask)
	}
	for i := at; i < len(dst); i++ {
		dst[i] += first
	}
	return dst
}

// chooseListed is chooseRows for a segment whose index lists the candidates.
func (c *cursor) chooseListed() (n int, err error) {
	if p := c.piece; c.next < p.to {
		c.listBuffer = p.lists.Between(c.listBuffer, p.from, p.to, &c.scratch)
		c.listed, c.next = c.listBuffer, p.to
		if c.op.Analyze {
			c.tests[p.listed].use.listedRows.Add(int64(len(c.listed)))
		}
	}
	for n == 0 && len(c.listed) > 0 {
		rows := c.listed[:min(len(c.listed), vec.BatchRows)]
		c.listed, c.covered = c.listed[len(rows):], int(rows[len(rows)-1]-rows[0])+1
		if c.rows, err = c.keepListed(rows); err != nil {
			return 0, err
		}
		n, c.scattered = len(c.rows), true
	}
	c.report()
	return n, nil
}

// keepListed keeps, in place, the listed rows that are live and pass the other conjuncts.
func (s *selector) keepListed(rows []uint32) ([]uint32, error) {
	if dead := s.piece.Dead; dead.Count() > 0 {
		rows = slices.DeleteFunc(rows, func(row uint32) bool { return dead.Has(int(row)) })
	}
	if len(s.active) == 0 && !s.op.Analyze {
		return rows, nil
	}
	kept := rows[:0]
	var n int
	for ; len(rows) > 0; rows = rows[n:] {
		s.block = int(rows[0] / vec.BatchRows)
		for n = 1; n < len(rows) && int(rows[n]/vec.BatchRows) == s.block; {
			n++
		}
		switch s.judgeBlock() {
		case column.All:
			kept = append(kept, rows[:n]...)
		case column.Some:
			s.mask, s.whole = s.mask.Cleared(s.blockRows()), false
			for _, row := range rows[:n] {
				s.mask.Set(int(row % vec.BatchRows))
			}
			passed, err := s.testRows(n)
			if err != nil {
				return nil, err
			}
			kept = s.appendSelected(kept, passed)
		}
	}
	return kept, nil
}
