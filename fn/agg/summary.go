package agg

import (
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Summary describes many values of one argument at once, as storage can
// without decoding them. Only the fields that [State.Needs] asks for are read.
type Summary struct {
	Count    int // of values that are not NULL
	SumHi    int64
	SumLo    uint64
	SumFloat float64
	Min, Max vec.Value
}

// Needs says what a summary must hold besides its count.
type Needs struct {
	Sum, Extremes bool
}

// Needs returns what the summaries of a column must hold, or false if some
// function needs the rows themselves.
func (s *State) Needs(column int) (needs Needs, ok bool) {
	for _, p := range s.parts {
		if !slices.Contains(p.columns[:], column) {
			continue
		}
		switch p.accumulator.(type) {
		case counter:
		case summer:
			needs.Sum = true
		case numberExtreme:
			needs.Extremes = true
		default:
			return needs, false
		}
	}
	return needs, true
}

// Absorb adds a summary of a column, or of the rows if that is [NoColumn], to
// one state.
func (s *State) Absorb(state []uint64, column int, of *Summary) {
	for _, p := range s.parts {
		if p.columns[0] != column || of.Count == 0 {
			continue
		}
		switch a := p.accumulator.(type) {
		case counter:
			state[p.word] += uint64(of.Count)
		case smallSum:
			state[p.word] += of.SumLo
		case wideSum:
			addWide(state[p.word:], of.SumHi, of.SumLo)
		case floatSum:
			addFloat(&state[p.word], of.SumFloat)
		case numberExtreme:
			if of.Min.Type.IsFloat() {
				a.offer(&state[p.word], vec.FloatKey(of.Min.Float), vec.FloatKey(of.Max.Float))
			} else {
				a.offer(&state[p.word], of.Min.Int, of.Max.Int)
			}
		}
	}
}
