package window

import (
	"errors"

	"github.com/tsdb/tsdb/vec"
)

// picker takes each result from some row of the first argument.
type picker struct {
	framer
	// counted is the rows that IGNORE NULLS leaves.
	counted marks
	rows    []uint32
	// The results that have no row: outside the partition or frame, or for a NULL offset.
	outside, unknown []int
}

// picking makes a function of one that chooses the rows of results lo to hi-1.
func picking(choose func(p *picker, lo, hi int) error) preparer {
	return func(_ *Func, c *Call, _ Env) (Prepared, error) {
		counted := marks{rows: c.count}
		if c.IgnoreNulls {
			counted = newMarks(c.Args[0].Valid, c.count)
		}
		return func() Evaluator {
			p := &picker{framer: framer{Call: c}, counted: counted}
			return func(out *vec.Vector, lo, hi int) error {
				p.rows, p.outside, p.unknown = vec.Sized(p.rows, hi-lo), p.outside[:0], p.unknown[:0]
				clear(p.rows)
				if err := choose(p, lo, hi); err != nil {
					return err
				}
				p.gather(out, lo)
				return nil
			}
		}, nil
	}
}

// defaultArgument is the place of the value that lag and lead give outside the partition.
const defaultArgument = 2

func (p *picker) gather(out *vec.Vector, lo int) {
	out.Gather(p.Args[0].Vector, p.rows)
	for _, i := range p.unknown {
		out.SetNull(i)
	}
	for _, i := range p.outside {
		if len(p.Args) <= defaultArgument {
			out.SetNull(i)
		} else {
			fallback := p.Args[defaultArgument]
			setRow(out, i, fallback.Vector, fallback.place(lo+i))
		}
	}
}

// setRow copies a row of src to row i of dst.
func setRow(dst *vec.Vector, i int, src *vec.Vector, row int) {
	switch layout := dst.Type.Layout(); {
	case src.IsNull(row):
		dst.SetNull(i)
		return
	case layout == vec.IntLayout:
		dst.Ints[i] = src.Ints[row]
	case layout == vec.FloatLayout:
		dst.Floats[i] = src.Floats[row]
	default:
		dst.SetText(i, src.Bytes(row))
	}
	if dst.MayHaveNulls() {
		dst.Valid.Set(i)
	}
}

// take gives result i a row, if that is one of lo to hi-1.
func (p *picker) take(i, row, lo, hi int) {
	if row >= lo && row < hi {
		p.rows[i] = uint32(row)
	} else {
		p.outside = append(p.outside, i)
	}
}

// shift is lead for a direction of 1, and lag for -1.
func shift(direction int) func(p *picker, lo, hi int) error {
	return func(p *picker, lo, hi int) error {
		offsets := Argument{&vec.Vector{Ints: []int64{1}}, true}
		if len(p.Args) > 1 {
			offsets = p.Args[1]
		}
		for s := range p.stretches(lo, hi) {
			if offset, valid := offsets.integer(0); offsets.Constant && valid && p.counted.mask == nil {
				for row, steps := s.lo, direction*clampSteps(offset); row < s.hi; row++ {
					p.take(row-lo, row+steps, s.first, s.end)
				}
				continue
			}
			for row := s.lo; row < s.hi; row++ {
				if offset, valid := offsets.integer(row); valid {
					p.take(row-lo, p.step(row, direction*clampSteps(offset)), s.first, s.end)
				} else {
					p.unknown = append(p.unknown, row-lo)
				}
			}
		}
		return nil
	}
}

// step returns the row that is some counted rows after another.
func (p *picker) step(row, steps int) int {
	switch {
	case steps == 0:
		return row
	case steps == 1:
		return p.counted.next(row + 1)
	case steps == -1:
		return p.counted.previous(row - 1)
	case steps > 0:
		return p.counted.nth(p.counted.before(row+1)+steps-1, row)
	}
	return p.counted.nth(p.counted.before(row)+steps, row)
}

func firstValue(p *picker, lo, hi int) error {
	pieces := p.frames(lo, hi)
	for i := range p.rows {
		row, end := 0, 0
		for k := 0; k < len(pieces) && row >= end; k++ {
			row, end = p.counted.next(pieces[k].Lo[i]), pieces[k].Hi[i]
		}
		p.take(i, row, 0, end)
	}
	return nil
}

func lastValue(p *picker, lo, hi int) error {
	pieces := p.frames(lo, hi)
	for i := range p.rows {
		row, start := -1, 0
		for k := len(pieces) - 1; k >= 0 && row < start; k-- {
			row, start = p.counted.previous(pieces[k].Hi[i]-1), pieces[k].Lo[i]
		}
		p.take(i, row, start, p.count)
	}
	return nil
}

var errPosition = errors.New("the position of nth_value must be positive")

func nthValue(p *picker, lo, hi int) error {
	pieces := p.frames(lo, hi)
	for i := range p.rows {
		position, valid := p.Args[1].integer(lo + i)
		if !valid {
			p.unknown = append(p.unknown, i)
			continue
		}
		if position <= 0 {
			return errPosition
		}
		row, skip := -1, clampSteps(position)-1
		for _, piece := range pieces {
			first := p.counted.before(piece.Lo[i])
			count := p.counted.before(piece.Hi[i]) - first
			if skip < count {
				row = p.counted.nth(first+skip, piece.Lo[i])
				break
			}
			skip -= count
		}
		p.take(i, row, 0, p.count)
	}
	return nil
}
