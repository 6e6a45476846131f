// Package series holds the operators on rows in order: ASOF JOIN, LATEST ON,
// FILL and timestamp_sequence. It is not public API.
//
// Those that follow each key by itself number their keys with a [hash.Index],
// and keep what they know of a key in arrays by that number.
package series

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// chunk holds one whole morsel in memory, with its keys numbered.
type chunk struct {
	op     *flow.Op
	cursor flow.Cursor
	kept   []int // the places of the columns that are held
	keys   []int
	index  *hash.Index
	size   memory.Gauge

	rows    *vec.Batch
	numbers []uint32

	picked vec.Batch
	seen   vec.Mask
	last   []uint32
}

// digest is the last row of each key in a morsel.
type digest struct {
	rows, keys *vec.Batch
}

func newChunk(op *flow.Op, w *flow.Worker, input *flow.Source, kept, keys []int) *chunk {
	return &chunk{
		op: op, cursor: input.NewCursor(w), kept: kept, keys: keys, size: op.Memory.NewGauge(),
		index: hash.NewIndex(typesAt(input.Columns, keys)...), rows: vec.NewBatch(typesAt(input.Columns, kept)...),
	}
}

func typesAt(columns []*plan.Column, places []int) []vec.Type {
	types := make([]vec.Type, len(places))
	for i, place := range places {
		types[i] = columns[place].Type
	}
	return types
}

func placesOf(input *flow.Source, columns []*plan.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = input.Index(c)
	}
	return places
}

func (c *chunk) load(morsel int) error {
	c.rows.Reset()
	c.numbers = c.numbers[:0]
	return flow.Read(c.op, c.cursor, morsel, func(b *vec.Batch) error {
		c.picked.Cols = flow.Pick(c.picked.Cols, b, c.keys)
		c.numbers = append(c.numbers, c.index.Number(c.picked.Cols, b.Rows)...)
		c.picked.Cols = flow.Pick(c.picked.Cols, b, c.kept)
		c.rows.Append(&c.picked, 0, b.Rows)
		return c.count()
	})
}

// count charges the memory that c holds.
func (c *chunk) count() error {
	return c.size.Set(c.rows.Size() + c.index.Size() + 4*(cap(c.numbers)+cap(c.last)))
}

func (d *digest) size() int { return d.rows.Size() + d.keys.Size() }

// digest returns a copy of the loaded morsel's last row for each key, latest first.
func (c *chunk) digest() *digest {
	keys := c.index.Len()
	c.seen, c.last = c.seen.Cleared(keys), c.last[:0]
	for row, number := range slices.Backward(c.numbers) {
		if !c.seen.Get(int(number)) {
			c.seen.Set(int(number))
			if c.last = append(c.last, uint32(row)); len(c.last) == keys {
				break
			}
		}
	}
	return c.copyLast()
}

// copyLast returns the rows listed in last as a digest.
func (c *chunk) copyLast() *digest {
	d := &digest{rows: c.rows.Like(), keys: c.index.Keys.Like()}
	d.rows.AppendRows(c.rows, c.last)
	for i, row := range c.last {
		c.last[i] = c.numbers[row]
	}
	d.keys.AppendRows(c.index.Keys, c.last)
	return d
}
