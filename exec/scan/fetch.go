package scan

import (
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// SegmentOf returns the segment of a row id, whose low 32 bits are the row.
func SegmentOf(q *flow.Query, rowID int64) *partition.Segment { return q.Segments[rowID>>32] }

// Fetch adds stored columns to rows that carry a scan's row ids, each once.
func Fetch(op *flow.Op, node *plan.Fetch, input *flow.Source) *flow.Source {
	var fetched []*plan.Column
	for _, stored := range node.Stored {
		fetched = append(fetched, stored.Column)
	}
	return &flow.Source{
		Columns: slices.Concat(input.Columns, fetched),
		Morsels: input.Morsels,
		NewCursor: func(w *flow.Worker) flow.Cursor {
			f := &fetcher{Cursor: input.NewCursor(w), op: op, node: node, ids: input.Index(node.RowID), pile: flow.NewBatch(fetched)}
			shelf.Lend(op.Query, f.trade)
			return f
		},
	}
}

// fetcher reads rows segment by segment into a pile, and then restores their order.
type fetcher struct {
	flow.Cursor
	op   *flow.Op
	node *plan.Fetch
	ids  int // the place of the row ids

	sorted, places, rows []uint32
	sorter               order.Sorter
	scratch              column.Scratch
	picks                column.Picks
	values               vec.Vector
	pile                 *vec.Batch
	window               flow.Window
	out                  vec.Batch
}

func (f *fetcher) Next() (*vec.Batch, error) {
	b, err := f.Cursor.Next()
	if b == nil || err != nil {
		return nil, err
	}
	ids := b.Cols[f.ids].Ints
	f.sorted, f.places = vec.Sequence(f.sorted, 0, b.Rows), vec.Sized(f.places, b.Rows)
	f.sorter.Sort(f.sorted, order.Key{Vector: b.Cols[f.ids]})
	if f.op.Snapshot.HasCold(f.node.Table) {
		f.foresee(ids)
	}
	f.pile.Reset()
	for rest := f.sorted; len(rest) > 0; {
		first := ids[rest[0]]
		for f.rows = f.rows[:0]; len(rest) > 0 && ids[rest[0]]>>32 == first>>32; rest = rest[1:] {
			f.rows = append(f.rows, uint32(ids[rest[0]]))
			f.places[rest[0]] = uint32(f.pile.Rows + len(f.rows) - 1)
		}
		if err := f.read(SegmentOf(f.op.Query, first)); err != nil {
			return nil, err
		}
	}
	f.out.Cols = append(append(f.out.Cols[:0], b.Cols...), f.window.Rows(f.pile, f.places).Cols...)
	f.out.Rows, f.out.Pos = b.Rows, b.Pos
	return &f.out, nil
}

// read piles up the chosen rows of a segment.
func (f *fetcher) read(seg *partition.Segment) error {
	f.picks.Set(f.rows)
	for i, stored := range f.node.Stored {
		r, err := f.op.Snapshot.Column(seg, f.node.Table.Columns[stored.Index])
		if err != nil {
			return err
		}
		if err := r.Gather(&f.values, &f.picks, &f.scratch); err != nil {
			return err
		}
		f.pile.Cols[i].Append(&f.values, 0, len(f.rows))
	}
	f.pile.Rows += len(f.rows)
	return nil
}
