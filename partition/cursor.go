package partition

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/vec"
)

const (
	// cursorRows is how many keys of a run are read at a time. Every run that
	// overlaps the others holds this many.
	cursorRows = 256
	// maxLeadRows is how many are read at a time of a run that has long been ahead.
	maxLeadRows = 1 << 14
)

// cursor is a run's place in a merge.
type cursor struct {
	key  // of the next row
	run  *run
	rank int // breaks ties between runs
	row  int

	// The rows from row on, once the merge has reached the run.
	times, positions, weights []int64
	memory                    []int64

	piece *piece // of the span being planned, or an earlier one
}

// precedes reports whether a row of c that has some key comes before the next of d.
func (c *cursor) precedes(k key, d *cursor) bool {
	if k.time != d.time {
		return k.time < d.time
	}
	return k.position < d.position || k.position == d.position && c.rank < d.rank
}

func (c *cursor) before(d *cursor) bool { return c.precedes(c.key, d) }

// merger visits the rows of many runs in order, reading only their keys.
type merger struct {
	packer
	heap []*cursor
	// The first cursor has given so many rows in a row, and may have its keys in wide.
	streak int
	wide   []int64
}

func newMerger(s *spill, runs []*run) *merger {
	m := &merger{packer: packer{spill: s}}
	for rank, r := range runs {
		m.heap = append(m.heap, &cursor{key: r.first, run: r, rank: rank})
	}
	slices.SortStableFunc(m.heap, func(c, d *cursor) int { // what is sorted is a heap
		return cmp.Or(cmp.Compare(c.time, d.time), cmp.Compare(c.position, d.position))
	})
	return m
}

// needed returns an address before which the spill has none of the rows that are left.
func (m *merger) needed() address {
	needed := address(math.MaxInt64)
	for _, c := range m.heap {
		needed = min(needed, c.run.start)
	}
	return needed
}

// peek returns the cursor that is at the next row, or nil after the last. It also
// returns how many of the keys that it has read come before any other cursor's.
func (m *merger) peek() (c *cursor, lead int, err error) {
	if len(m.heap) == 0 {
		return nil, 0, nil
	}
	if c = m.heap[0]; len(c.times) == 0 {
		if err := m.fill(c); err != nil {
			return nil, 0, err
		}
	}
	lead = len(c.times)
	for _, rival := range m.heap[1:min(3, len(m.heap))] {
		if lead == 1 || !c.precedes(key{c.times[1], c.positions[1]}, rival) {
			return c, 1, nil
		}
		lead = sort.Search(lead, func(i int) bool { return !c.precedes(key{c.times[i], c.positions[i]}, rival) })
	}
	return c, lead, nil
}

// advance moves past so many rows of the cursor that peek returned.
func (m *merger) advance(rows int) error {
	c := m.heap[0]
	c.row, m.streak = c.row+rows, m.streak+rows
	c.times, c.positions, c.weights = c.times[rows:], c.positions[rows:], c.weights[rows:]
	switch {
	case c.row == c.run.rows:
		last := len(m.heap) - 1
		m.heap[0], m.heap[last] = m.heap[last], nil
		m.heap = m.heap[:last]
		m.sink()
		return nil // with the streak, which the next run likely carries on
	case len(c.times) == 0:
		if err := m.fill(c); err != nil {
			return err
		}
	}
	c.key = key{c.times[0], c.positions[0]}
	if m.sink(); m.heap[0] == c {
		return nil
	}
	if m.streak > cursorRows { // so its keys may lie in wide
		c.times = nil
	}
	m.streak = 0
	return nil
}

// fill reads the next keys of the first cursor.
func (m *merger) fill(c *cursor) error {
	memory, n := &c.memory, cursorRows
	if m.streak > cursorRows {
		memory, n = &m.wide, min(m.streak, maxLeadRows)
	}
	n = min(n, c.run.rows-c.row)
	keys := vec.Sized(*memory, 3*n)
	*memory, c.times, c.positions, c.weights = keys, keys[:n], keys[n:2*n], keys[2*n:]
	if c.run.leaps != nil {
		c.run.leaps.read(c.positions, c.row)
	} else if err := m.unpack(c.positions, c.run.positions, c.row); err != nil {
		return err
	}
	return cmp.Or(m.unpack(c.times, c.run.times, c.row), m.unpack(c.weights, c.run.weights, c.row))
}

// sink restores the heap after its top has changed.
func (m *merger) sink() {
	heap := m.heap
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if heap[i].before(heap[child]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
