package partition

import (
	"math"
	"slices"
	"sync"
)

// forwarding says where the rows of a rewritten segment went. Only that
// segment refers to it, so it is collected with the last snapshot to hold one.
type forwarding struct {
	next    *Segment // nil if no row lived
	first   uint32   // the segment's first row, among those of a merge's inputs
	moves   *moves   // nil if rows kept their numbers among those
	changed []uint32 // ascending
}

// moves records a merge. Few are ever asked about, so it is inverted on demand.
type moves struct {
	order  []uint32 // the rows of the result, numbered as if the inputs lay end to end
	rows   int      // of the inputs
	once   sync.Once
	places []uint32
}

const dropped = math.MaxUint32

// place returns where a row of the inputs went, or dropped.
func (m *moves) place(row uint32) uint32 {
	if m == nil {
		return row
	}
	m.once.Do(func() {
		m.places = slices.Repeat([]uint32{dropped}, m.rows)
		for place, row := range m.order {
			m.places[row] = uint32(place)
		}
		m.order = nil
	})
	return m.places[row]
}

// ForwardTo records that next has replaced every version of s, with the same
// rows in the same places. Those in changed, which ascends, have other values.
func (s *Segment) ForwardTo(next *Segment, changed []uint32) {
	s.firstVersion().forward.Store(&forwarding{next: next, changed: slices.Clone(changed)})
}

// Locate follows rows of s through every rewrite since. It returns some version
// of the segment that holds them now, and their numbers there, which keep their
// order. It reports false if a row was dropped or changed on the way.
func Locate(s *Segment, rows []uint32) (now *Segment, at []uint32, ok bool) {
	at = slices.Clone(rows)
	for {
		f := s.firstVersion().forward.Load()
		if f == nil {
			return s, at, true
		}
		if s = f.next; s == nil {
			return nil, nil, false
		}
		for i, row := range at {
			_, changed := slices.BinarySearch(f.changed, row)
			if at[i] = f.moves.place(f.first + row); changed || at[i] == dropped {
				return nil, nil, false
			}
		}
	}
}
