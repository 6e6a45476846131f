package window

import (
	"cmp"

	"github.com/tsdb/tsdb/vec"
)

// step is one thing that a [mover] tells a set to do.
type step uint8

const (
	enter  step = iota // take in the next row
	leave              // let the next row go
	report             // append a result
)

// set holds the rows of the present range, for a function that has no state to merge.
type set interface {
	// follow takes steps. Those that enter and leave take the rows in turn.
	follow(out *vec.Vector, steps []step, rows []uint32) error
	// bloated reports whether it would pay to start again with a new set.
	bloated() bool
	size() int
}

// mover turns each range into the next, by the rows in which they differ.
type mover struct {
	set
	env   Env
	count func(bytes int) error
	held  [3]struct{ lo, hi int } // one for each piece
	steps []step
	rows  []uint32
	out   *vec.Vector
	err   error
}

func (s *Sliding) newMover(newSet func(*Sliding) set) Slider {
	m := &mover{set: newSet(s), env: s.env, count: s.newGauge()}
	return func(out *vec.Vector, pieces ...Ranges) error {
		out.Reset(s.f.Result)
		if m.out = out; m.bloated() {
			m.set = newSet(s)
			clear(m.held[:])
		}
		for i := 0; i < len(pieces[0].Lo) && m.err == nil; i++ {
			m.move(pieces, i)
		}
		m.flush()
		return m.err
	}
}

func (m *mover) move(pieces []Ranges, i int) {
	// All leave first, so that a row that changes pieces is never held twice.
	for k, r := range pieces {
		was := m.held[k]
		m.queue(leave, was.lo, min(was.hi, r.Lo[i]))
		m.queue(leave, max(was.lo, r.Hi[i]), was.hi)
	}
	for k, r := range pieces {
		was, lo, hi := m.held[k], r.Lo[i], r.Hi[i]
		m.queue(enter, lo, min(hi, was.lo))
		m.queue(enter, max(lo, was.hi), hi)
		m.held[k].lo, m.held[k].hi = lo, hi
	}
	m.steps = append(m.steps, report)
}

func (m *mover) queue(s step, lo, hi int) {
	for row := lo; row < hi && m.err == nil; row++ {
		m.steps, m.rows = append(m.steps, s), append(m.rows, uint32(row))
		if len(m.rows) == vec.BatchRows {
			m.flush()
		}
	}
}

func (m *mover) flush() {
	if m.err == nil {
		m.err = cmp.Or(m.follow(m.out, m.steps, m.rows), m.count(m.size()+m.out.Size()), m.env.Err())
	}
	m.steps, m.rows = m.steps[:0], m.rows[:0]
}
