package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// These are costs of matching, in the time that it takes to compare a stored word.
const (
	blockCost = 128 // of a block, beside its words
	rowCost   = 12  // of a row that is decoded and tested by itself
	textCost  = 8   // of a row of text that has no dictionary
)

// Cost returns about how long a block takes to match, for comparison with others.
func (m *Matcher) Cost(block int) int {
	b := &m.r.blocks[block]
	switch listed := len(m.ints.values); {
	case m.text != nil:
		return blockCost + textCost*b.rows
	case listed > shortList:
		return blockCost + b.size + 2*b.laneCount()
	default:
		return blockCost + b.size*(1+listed/4)
	}
}

// Refine clears from mask, which has count of a block's rows, those that do not
// match. If they are few it reads only them.
func (m *Matcher) Refine(mask vec.Mask, count, block int, s *Scratch) error {
	var room blockMask
	b, set := &m.r.blocks[block], m.ints
	if count == 0 {
		return nil
	}
	if count*rowCost > m.Cost(block) || m.judgeValues(b, &set) != Some || b.isUsual(&set) {
		matches := room.over(b.rows)
		err := m.Match(matches, block, s)
		asm.And(mask, matches)
		return err
	}
	s.picks.Reset()
	s.picks.Add(block, count, mask)
	passed := room.over(count)
	if err := m.MatchPicks(passed, &s.picks, s); err != nil {
		return err
	}
	// Whichever rows are fewer, those that pass or those that fail, are flipped.
	if asm.Count(passed) < (count+1)/2 {
		clear(mask)
	} else {
		asm.Not(passed, count)
	}
	flipRows(mask, s.picks.parts[0].listed(), passed)
	return nil
}

// MatchPicks marks which of the picks match, in as many words of dst as they take.
func (m *Matcher) MatchPicks(dst vec.Mask, picks *Picks, s *Scratch) error {
	v, n := &s.picked, picks.Len()
	if err := m.r.gatherStored(v, picks, s); err != nil {
		return err
	}
	if dst = dst[:vec.MaskWords(n)]; m.text != nil {
		m.text.matchHeaders(dst, v.Texts, v.Heap, s)
	} else {
		plainLanes(m.keysOf(v, picks, s)).match(dst, &m.ints, s)
	}
	if m.negate || m.nulls {
		asm.Not(dst, n)
	}
	if m.nulls {
		asm.AndNot(dst, v.Valid)
	} else {
		asm.And(dst, v.Valid)
	}
	return nil
}

// keysOf returns the picks, which v holds, in the terms of an [intSet].
func (m *Matcher) keysOf(v *vec.Vector, picks *Picks, s *Scratch) []int64 {
	if len(v.Ints) > 0 {
		return v.Ints
	}
	keys := s.rowInts(picks.Len())
	switch {
	case m.byRow:
		Number(keys, picks, 0)
	case v.Dict != nil:
		asm.Widen(keys, v.Codes, 0, 1, 0)
	default:
		for i, x := range v.Floats {
			keys[i] = vec.FloatKey(x)
		}
	}
	return keys
}

// Count returns how many of a block's rows match, if the directory tells.
func (m *Matcher) Count(block int) (_ int, known bool) {
	b, set := &m.r.blocks[block], m.ints
	switch {
	case b.nulls > 0 || m.r.typ.IsFloat() || m.judgeValues(b, &set) != Some || !b.isUsual(&set):
		return 0, false
	case m.negate:
		return b.count, true
	}
	return b.rows - b.count, true
}
