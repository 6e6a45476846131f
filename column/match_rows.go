package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// These are costs of matching, in the time that it takes to compare a stored word.
const (
	blockCost = 128 // of a block, beside its words
	rowCost   = 16  // of a row that is decoded and tested by itself
	textCost  = 8   // of a row of text that has no dictionary
)

// Cost returns about how long a block takes to match, for comparison with others.
func (m *Matcher) Cost(block int) int {
	b := &m.r.blocks[block]
	switch {
	case m.text != nil:
		return blockCost + textCost*b.rows
	case m.ints.values != nil:
		return blockCost + b.payloadWords()*(1+min(len(m.ints.values), shortList)/4)
	}
	return blockCost + b.payloadWords()
}

// Refine clears from mask, which has count of a block's rows, those that do not
// match. If they are few it reads only them.
func (m *Matcher) Refine(mask vec.Mask, count, block int, s *Scratch) error {
	b, set := &m.r.blocks[block], m.ints
	if count == 0 {
		return nil
	}
	if count*rowCost > m.Cost(block) || m.text != nil || m.judgeValues(b, &set) != Some {
		var room blockMask
		matches := room.over(b.rows)
		err := m.Match(matches, block, s)
		asm.And(mask, matches)
		return err
	}
	p, err := m.r.load(block)
	if err != nil {
		return err
	}
	s.chosen = asm.Rows(s.chosen, mask)
	var room blockMask
	inSet := room.over(count)
	plainLanes(m.r.keysOf(p, s.chosen, s)).match(inSet, &set, s)
	if m.negate {
		asm.Not(inSet, count)
	}
	// Whichever rows are fewer, those that pass or those that fail, are flipped.
	if asm.Count(inSet) < count/2 {
		clear(mask)
	} else {
		asm.Not(inSet, count)
	}
	flipRows(mask, s.chosen, inSet)
	asm.And(mask, p.valid())
	return nil
}

// keysOf returns chosen rows in the terms of an [intSet], until s is next used.
func (r *Reader) keysOf(p payload, rows []uint32, s *Scratch) []int64 {
	s.keys = vec.Sized(s.keys, len(rows))
	if !r.typ.IsFloat() {
		readInts(s.keys, p, rows, s)
		return s.keys
	}
	floats := vec.View[float64](s.keys)
	readFloats(floats, p, rows, s)
	for i, x := range floats {
		s.keys[i] = vec.FloatKey(x)
	}
	return s.keys
}
