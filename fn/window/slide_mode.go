package window

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// modeSet holds a tournament among the values, which the most frequent wins.
type modeSet struct {
	*census
	ties []order.Key // of several, the first in this order
	rows []uint32    // one that has each value
	// winners has a value's number for each match. Match i is between the winners
	// of 2i and 2i+1, and the second half is the values themselves.
	winners []uint32
}

func newModeSet(s *Sliding) set {
	return &modeSet{census: newCensus(s), ties: []order.Key{{Vector: s.args[0], Desc: s.f.IsDescending()}}}
}

func (m *modeSet) size() int { return m.census.size() + 4*cap(m.rows) + 4*cap(m.winners) }

func (m *modeSet) follow(out *vec.Vector, steps []step, rows []uint32) error {
	arg, numbers, next := m.args.Cols[0], m.number(rows), 0
	m.grow()
	for _, s := range steps {
		if s == report {
			m.report(out)
			continue
		}
		if row, number := rows[next], numbers[next]; !arg.IsNull(int(row)) {
			m.rows[number] = row
			m.count(number, s)
			m.replay(number)
		}
		next++
	}
	return nil
}

func (m *modeSet) report(out *vec.Vector) {
	if m.present == 0 {
		out.AppendNull()
		return
	}
	row := int(m.rows[m.winners[1]])
	out.Append(m.args.Cols[0], row, row+1)
}

// replay plays again the matches that a value's new count can change.
func (m *modeSet) replay(number uint32) {
	for match := (len(m.rows) + int(number)) / 2; match > 0; match /= 2 {
		before := m.winners[match]
		if m.play(match); m.winners[match] == before && before != number {
			return
		}
	}
}

func (m *modeSet) play(match int) {
	a, b := m.winners[2*match], m.winners[2*match+1]
	if x, y := m.times(a), m.times(b); y > x || y == x && x > 0 && order.Compare(m.ties, int(m.rows[b]), m.ties, int(m.rows[a])) < 0 {
		a = b
	}
	m.winners[match] = a
}

func (m *modeSet) times(number uint32) uint32 {
	if int(number) >= len(m.counts) {
		return 0
	}
	return m.counts[number]
}

// grow gives every value a place, with as many to spare.
func (m *modeSet) grow() {
	if len(m.rows) >= len(m.counts) {
		return
	}
	places := 2 * len(m.counts)
	m.rows, m.winners = vec.Extended(m.rows, places), make([]uint32, 2*places)
	for number := range places {
		m.winners[places+number] = uint32(number)
	}
	for match := places - 1; match > 0; match-- {
		m.play(match)
	}
}
