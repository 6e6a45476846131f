// Package series holds the operators on rows in order: ASOF, SPLICE and WINDOW
// JOIN, LATEST ON, FILL and timestamp_sequence. It is not public API.
//
// Those that follow each key by itself number their keys with a [hash.Index],
// and keep what they know of a key in arrays by that number.
package series

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/internal/memory"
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
	seen   []bool // by key number; all false between uses
	last   []uint32
	// handed is how many keys skimNew has returned: those with the lowest numbers.
	handed uint32
}

// digest is the last row of each key in a morsel.
type digest struct {
	rows, keys *vec.Batch
}

func newChunk(op *flow.Op, w *flow.Worker, input *flow.Source, kept, keys []int) *chunk {
	c := &chunk{
		op: op, cursor: input.NewCursor(w), kept: kept, keys: keys, size: op.Memory.NewGauge(),
		index: hash.NewIndex(input.TypesAt(keys)...), rows: vec.NewBatch(input.TypesAt(kept)...),
	}
	chunkShelf.lend(op, c.rows.Cols, &c.numbers)
	return c
}

var chunkShelf shelf

// load reads all the rows of a morsel.
func (c *chunk) load(morsel int) error {
	return c.read(morsel, func(b *vec.Batch, numbers []uint32) {
		c.rows.Append(b, 0, b.Rows)
		c.numbers = append(c.numbers, numbers...)
	})
}

// skim returns a morsel's digest. It holds only each batch's last row for each key.
func (c *chunk) skim(morsel int) (*digest, error) {
	if err := c.read(morsel, c.keepLast); err != nil {
		return nil, err
	}
	return c.digest(), nil
}

// skimNew is skim without the keys that it has returned before.
func (c *chunk) skimNew(morsel int) (*digest, error) {
	d, err := c.skim(morsel)
	c.handed = uint32(c.index.Len())
	return d, err
}

func (c *chunk) keepLast(b *vec.Batch, numbers []uint32) {
	if c.index.Len() == int(c.handed) {
		return
	}
	c.findLast(numbers)
	c.last = slices.DeleteFunc(c.last, func(row uint32) bool { return numbers[row] < c.handed })
	slices.Reverse(c.last)
	c.rows.AppendRows(b, c.last)
	for _, row := range c.last {
		c.numbers = append(c.numbers, numbers[row])
	}
}

// read empties c, and hands add each batch's kept columns and the numbers of its keys.
func (c *chunk) read(morsel int, add func(b *vec.Batch, numbers []uint32)) error {
	c.rows.Reset()
	c.numbers = c.numbers[:0]
	return flow.Read(c.op, c.cursor, morsel, func(b *vec.Batch) error {
		c.picked.Cols = flow.Pick(c.picked.Cols, b, c.keys)
		numbers := c.index.Number(c.picked.Cols, b.Rows)
		c.picked.Cols, c.picked.Rows = flow.Pick(c.picked.Cols, b, c.kept), b.Rows
		add(&c.picked, numbers)
		return c.count()
	})
}

// count charges the memory that c holds.
func (c *chunk) count() error {
	return c.size.Set(c.rows.Size() + c.index.Size() + 4*(cap(c.numbers)+cap(c.last)) + cap(c.seen))
}

func (d *digest) size() int { return d.rows.Size() + d.keys.Size() }

// digest returns a copy of the loaded morsel's last row for each key, latest first.
func (c *chunk) digest() *digest {
	c.findLast(c.numbers)
	return c.copyLast()
}

// findLast lists in last the last row that has each number, latest first.
func (c *chunk) findLast(numbers []uint32) {
	keys := c.index.Len()
	c.seen, c.last = vec.Extended(c.seen, max(keys, len(c.seen))), vec.Sized(c.last, min(keys, len(numbers)))
	seen, last, n := c.seen, c.last, 0
	for row := len(numbers) - 1; row >= 0 && n < len(last); row-- {
		mark := &seen[numbers[row]]
		last[n], n, *mark = uint32(row), n+branchless.OneIf(!*mark), true
	}
	c.last = last[:n]
	for _, row := range c.last {
		seen[numbers[row]] = false
	}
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
