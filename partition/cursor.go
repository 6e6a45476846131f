package partition

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// cursorRows is how many keys of a run are read at a time. Every run that
// overlaps the others holds this many.
const cursorRows = 256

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

func (c *cursor) before(d *cursor) bool {
	if c.time != d.time {
		return c.time < d.time
	}
	return c.position < d.position || c.position == d.position && c.rank < d.rank
}

// merger visits the rows of many runs in order, reading only their keys.
type merger struct {
	packer
	heap []*cursor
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

// peek returns the cursor that is at the next row, or nil after the last.
func (m *merger) peek() (*cursor, error) {
	if len(m.heap) == 0 {
		return nil, nil
	}
	c := m.heap[0]
	if c.memory == nil {
		return c, m.fill(c)
	}
	return c, nil
}

// advance moves past the row that peek returned.
func (m *merger) advance() error {
	c := m.heap[0]
	c.row++
	c.times, c.positions, c.weights = c.times[1:], c.positions[1:], c.weights[1:]
	switch {
	case c.row == c.run.rows:
		last := len(m.heap) - 1
		m.heap[0], m.heap[last] = m.heap[last], nil
		m.heap = m.heap[:last]
	case len(c.times) == 0:
		if err := m.fill(c); err != nil {
			return err
		}
		fallthrough
	default:
		c.key = key{c.times[0], c.positions[0]}
	}
	m.sink()
	return nil
}

func (m *merger) fill(c *cursor) error {
	n := min(cursorRows, c.run.rows-c.row)
	c.memory = vec.Sized(c.memory, 3*n)
	c.times, c.positions, c.weights = c.memory[:n], c.memory[n:2*n], c.memory[2*n:]
	return cmp.Or(
		m.unpack(c.times, c.run.times, c.row),
		m.unpack(c.positions, c.run.positions, c.row),
		m.unpack(c.weights, c.run.weights, c.row),
	)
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
