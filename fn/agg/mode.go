package agg

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

func defineMode(f *Func) error {
	f.Holistic, f.Result, f.Order, f.OrderSaves = true, f.Params[0], []Key{{}}, true
	f.reduce = func(c *Computer) reducer { return (&mode{Computer: c}).reduce }
	return nil
}

// mode finds the most frequent value: by its runs if the rows are sorted, which
// takes no memory, and otherwise by a tally.
type mode struct {
	*Computer
	best, most int
	some       []uint32
}

func (m *mode) reduce(out *vec.Vector, args []*vec.Vector, r Range) error {
	sorted, err := m.isSorted(args, r)
	m.most = 0
	switch {
	case err != nil:
	case sorted:
		err = m.countRuns(r)
	default:
		err = m.countValues(args, r)
	}
	if m.most == 0 {
		out.AppendNull()
	} else {
		out.Append(args[0], m.best, m.best+1)
	}
	return err
}

func (m *mode) countRuns(r Range) error {
	times := 0
	return m.steps(r, func(lo, hi int) error {
		for row := lo; row < hi; row++ {
			if row > r.Lo && order.Compare(m.keys, row-1, m.keys, row) != 0 {
				times = 0
			}
			times++
			m.offer(uint32(row), times)
		}
		return nil
	})
}

// countValues can share the tally with DISTINCT, which is done with the range.
func (m *mode) countValues(args []*vec.Vector, r Range) error {
	m.repeats.restart(m.f.Params)
	err := m.steps(r, func(lo, hi int) error {
		m.some = vec.Sequence(m.some, lo, hi)
		m.repeats.add(args, m.some)
		return m.count()
	})
	for i, number := range m.repeats.numbers {
		m.offer(m.repeats.firsts[i], int(m.repeats.counts[number]))
	}
	return err
}

// offer considers a row whose value has occurred so many times.
func (m *mode) offer(at uint32, times int) {
	row := int(at)
	if times < m.most || m.keys[0].Vector.IsNull(row) {
		return
	}
	if times > m.most || order.Compare(m.keys, row, m.keys, m.best) > 0 == m.f.clauses.descending {
		m.best, m.most = row, times
	}
}
