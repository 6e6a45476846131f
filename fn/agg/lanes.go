package agg

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Round is rows Lo to Hi-1, which go to consecutive groups from Group on. Series
// that take turns make long ones.
type Round struct{ Lo, Hi, Group int }

// Offsets sets those of r's rows, for states that are stride words apart.
func (r Round) Offsets(offsets []uint32, stride int) {
	at := uint32(r.Group * stride)
	for row := r.Lo; row < r.Hi; row++ {
		offsets[row], at = at, at+uint32(stride)
	}
}

// Lanes adds rounds to groups whose states lie one after another. It keeps an
// array for each accumulator of one word, to which a round is added as a vector.
// The zero Lanes is empty.
type Lanes struct {
	lanes   [][]uint64 // by part, a word for each group
	offsets []uint32
}

// laned is an accumulator of one word that can add rounds to an array.
type laned interface {
	// updateLane adds rows of v, which has no NULL. It reports false if it cannot.
	updateLane(lane []uint64, v *vec.Vector, rounds []Round) bool
}

// Update is [State.Update] for rounds that cover the batch, and states that are
// stride words apart. The states lack these rows until the lanes are flushed.
func (l *Lanes) Update(s *State, to Groups, stride int, b *vec.Batch, rounds []Round) {
	l.lanes, to.Offsets = vec.Extended(l.lanes, max(len(s.parts), len(l.lanes))), nil
	for i, p := range s.parts {
		in := p.input(b)
		if a, ok := p.accumulator.(laned); ok && (in.args[0] == nil || !in.args[0].MayHaveNulls()) {
			if l.lanes[i] = vec.Extended(l.lanes[i], len(to.Words)/stride); a.updateLane(l.lanes[i], in.args[0], rounds) {
				continue
			}
		}
		if to.Offsets == nil {
			l.offsets = vec.Sized(l.offsets, b.Rows)
			for _, r := range rounds {
				r.Offsets(l.offsets, stride)
			}
			to.Offsets = l.offsets
		}
		p.update(to.at(p.word), in)
	}
}

// Flush merges the lanes into the states, and empties them.
func (l *Lanes) Flush(s *State, to Groups, stride int) {
	for i, lane := range l.lanes {
		if len(lane) == 0 {
			continue
		}
		if len(to.Offsets) != len(lane) {
			l.offsets = vec.Sized(l.offsets, len(lane))
			Round{Hi: len(lane)}.Offsets(l.offsets, stride)
			to.Offsets = l.offsets
		}
		s.parts[i].merge(to.at(s.parts[i].word), lane, 1)
	}
	l.Reset()
}

// Reset empties the lanes, keeping their memory.
func (l *Lanes) Reset() {
	for i, lane := range l.lanes {
		l.lanes[i] = lane[:0]
	}
}

// Size returns the bytes that l holds.
func (l *Lanes) Size() int {
	size := 4 * cap(l.offsets)
	for _, lane := range l.lanes {
		size += 8 * cap(lane)
	}
	return size
}

// ones is a batch of them. It is never written.
var ones = slices.Repeat([]int64{1}, vec.BatchRows)

func (counter) updateLane(lane []uint64, _ *vec.Vector, rounds []Round) bool {
	for _, r := range rounds {
		asm.AddEach(lane[r.Group:], ones[:r.Hi-r.Lo])
	}
	return true
}

func (smallSum) updateLane(lane []uint64, v *vec.Vector, rounds []Round) bool {
	for _, r := range rounds {
		asm.AddEach(lane[r.Group:], v.Ints[r.Lo:r.Hi])
	}
	return true
}

func (floatSum) updateLane(lane []uint64, v *vec.Vector, rounds []Round) bool {
	for _, r := range rounds {
		sums := vec.View[float64](lane[r.Group:])[:r.Hi-r.Lo]
		asm.AddFloats(sums, sums, v.Floats[r.Lo:r.Hi])
	}
	return true
}

func (e numberExtreme) updateLane(lane []uint64, v *vec.Vector, rounds []Round) bool {
	keys := numberBits(v)
	ok := arePlainKeys(v.Type, keys)
	for i := 0; ok && i < len(rounds); i++ {
		asm.RaiseEach(lane[rounds[i].Group:], keys[rounds[i].Lo:rounds[i].Hi], uint64(e.direction))
	}
	return ok
}
