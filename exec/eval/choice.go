package eval

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// choice is CASE. Numbers go straight to their rows. Text is piled up branch by
// branch, which can keep it coded, and then put back in the order of the rows.
type choice struct {
	whens, thens []*partial // the last of thens is ELSE

	first                 []uint32 // 0, 1, 2 and so on
	open, chosen, scratch []uint32
	places                []uint32 // of each row's result in the pile
	mask                  vec.Mask
	pile, out, flat       vec.Vector
	heap                  heapGauge
}

func (c compiler) choice(e *plan.Case) Expr {
	node := &choice{pile: vec.Vector{Type: e.ResultType()}, heap: c.newHeapGauge()}
	for _, branch := range e.Branches {
		node.whens, node.thens = append(node.whens, c.partial(branch.When)), append(node.thens, c.partial(branch.Then))
	}
	node.thens = append(node.thens, c.partial(e.Else))
	return node
}

func (c *choice) Eval(b *vec.Batch) (*vec.Vector, error) {
	if len(c.first) < b.Rows {
		c.first = vec.Sequence(c.first, 0, b.Rows)
	}
	c.open, c.places = append(c.open[:0], c.first[:b.Rows]...), vec.Sized(c.places, b.Rows)
	if c.pile.Reset(c.pile.Type); !c.pile.Type.InBytes() {
		c.out.Resize(c.pile.Type, b.Rows)
	}
	for i := 0; i < len(c.whens) && len(c.open) > 0; i++ {
		var err error
		if c.mask, err = Select(c.mask, c.whens[i].Expr, c.whens[i].narrow(b, c.open)); err != nil {
			return nil, err
		}
		c.chosen = KeepRows(c.chosen, c.open, c.mask)
		asm.Not(c.mask, len(c.open))
		c.open, c.scratch = KeepRows(c.scratch, c.open, c.mask), c.open
		if err := c.add(c.thens[i], b, c.chosen); err != nil {
			return nil, err
		}
	}
	if err := c.add(c.thens[len(c.whens)], b, c.open); err != nil {
		return nil, err
	}
	if c.pile.Type.InBytes() {
		c.out.Gather(&c.pile, c.places)
	}
	return &c.out, nil
}

func (c *choice) add(result *partial, b *vec.Batch, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	if !c.pile.Type.InBytes() {
		return c.place(result, b, rows)
	}
	v, err := result.Eval(result.narrow(b, rows))
	if err != nil {
		return err
	}
	if err := c.heap.cover(c.heapAfter(v)); err != nil {
		return err
	}
	start := c.pile.Len()
	for i, row := range rows {
		c.places[row] = uint32(start + i)
	}
	c.pile.Append(v, 0, len(rows))
	return nil
}

// place computes numbers for the chosen rows. A column or a constant is read
// where it lies, which costs less than to narrow the batch.
func (c *choice) place(result *partial, b *vec.Batch, rows []uint32) error {
	from := rows
	switch result.Expr.(type) {
	case reference, *constant:
	default:
		b, from = result.narrow(b, rows), c.first[:len(rows)]
	}
	v, err := result.Eval(b)
	if err != nil {
		return err
	}
	if v.Type.IsFloat() {
		scatter(c.out.Floats, rows, v.Floats, from)
	} else {
		scatter(c.out.Ints, rows, v.Ints, from)
	}
	for i := 0; v.MayHaveNulls() && i < len(rows); i++ {
		if !v.Valid.Get(int(from[i])) {
			c.out.SetNull(int(rows[i]))
		}
	}
	return nil
}

func scatter[T any](dst []T, to []uint32, src []T, from []uint32) {
	for i, row := range to {
		dst[row] = src[from[i]]
	}
}

// heapAfter returns the text that the pile will hold once v is on it. Rows that
// share a value, in a heap or a dictionary, will each have a copy.
func (c *choice) heapAfter(v *vec.Vector) int {
	if v.Dict != nil && (c.pile.Len() == 0 || c.pile.Dict == v.Dict) {
		return 0
	}
	held := len(c.pile.Heap)
	if c.pile.Dict != nil {
		held = fn.CopiedBytes(c.pile.Flat(&c.flat))
	}
	return held + fn.CopiedBytes(v.Flat(&c.flat))
}
