// Package sorting is ORDER BY and LIMIT. It is not public API.
//
// Every sort is stable: rows carry their positions in the input as a last key,
// so the answer does not depend on which worker read what.
package sorting

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// pile is rows that wait to be sorted: a source's columns, then the position.
type pile struct {
	*vec.Batch
	keys []order.Key
	size memory.Gauge
}

// newPile returns an empty pile for the rows of input.
func newPile(op *flow.Op, input *flow.Source, by []plan.SortKey) *pile {
	p := &pile{Batch: vec.NewBatch(append(flow.Types(input.Columns), vec.Long)...), size: op.Memory.NewGauge()}
	p.findKeys(input, by)
	return p
}

func (p *pile) findKeys(input *flow.Source, by []plan.SortKey) {
	for _, key := range by {
		p.keys = append(p.keys, order.Key{Vector: p.Cols[input.Index(key.Column)], Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	p.keys = append(p.keys, order.Key{Vector: p.positions()})
}

func (p *pile) positions() *vec.Vector { return p.Cols[len(p.Cols)-1] }

// add copies chosen rows of an input batch.
func (p *pile) add(b *vec.Batch, rows []uint32) error {
	for i, v := range b.Cols {
		p.Cols[i].AppendRows(v, rows)
	}
	positions := p.positions()
	positions.Ints = slices.Grow(positions.Ints, len(rows))
	for _, row := range rows {
		positions.Ints = append(positions.Ints, b.Pos+int64(row))
	}
	p.Rows += len(rows)
	return p.count()
}

// count charges the pile's memory to the query.
func (p *pile) count() error { return p.size.Set(p.Size()) }

// withoutPositions returns the pile as a batch of the source's columns.
func (p *pile) withoutPositions() *vec.Batch {
	return &vec.Batch{Cols: p.Cols[:len(p.Cols)-1], Rows: p.Rows}
}

// sorter orders piles for one goroutine.
type sorter struct {
	order.Sorter
	rows []uint32
}

func newSorter(op *flow.Op) sorter { return sorter{Sorter: order.Sorter{Stop: op.Err}} }

// order returns p's rows in order, valid until the next call.
func (s *sorter) order(p *pile) ([]uint32, error) {
	s.rows = vec.Sequence(s.rows, 0, p.Rows)
	s.Sort(s.rows, p.keys...)
	return s.rows, s.Stop()
}

// move empties from, and leaves at most its first n rows in to, in order.
func (s *sorter) move(to, from *pile, n int) error {
	rows, err := s.order(from)
	if err != nil {
		return err
	}
	to.Reset()
	to.AppendRows(from.Batch, rows[:min(n, from.Rows)])
	from.Reset()
	return to.count()
}
