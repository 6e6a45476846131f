package agg

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// sortBytes is about what a row number takes, with the sorter's scratch.
const sortBytes = 32

// arranger applies FILTER, DISTINCT and then ORDER BY to ranges of rows.
type arranger struct {
	distinct bool
	rows     []uint32
	arranged *vec.Batch

	sorter  order.Sorter
	keys    []order.Key
	repeats tally
}

// arrange returns the rows of a range as the function wants them.
func (c *Computer) arrange(args []*vec.Vector, r Range) ([]*vec.Vector, Range, error) {
	var err error
	sorted := len(c.f.Order) == 0 || c.f.OrderSaves
	if !sorted {
		sorted, err = c.isSorted(args, r)
	}
	if err != nil || sorted && !c.distinct && !c.f.clauses.filtered {
		return args, r, err
	}
	c.rows = c.rows[:0]
	if c.distinct {
		c.repeats.restart(c.f.Params[:c.f.values])
	}
	err = c.steps(r, func(lo, hi int) error {
		start := len(c.rows)
		c.choose(args, lo, hi)
		c.dropRepeats(args, start)
		return c.count()
	})
	if err != nil {
		return nil, r, err
	}
	if !sorted {
		c.sorter.Sort(c.rows, c.keys...)
		if err := c.stopped(); err != nil {
			return nil, r, err
		}
	}
	c.arranged.Gather(&vec.Batch{Cols: args}, c.rows)
	return c.arranged.Cols, Range{0, len(c.rows)}, c.count()
}

// isSorted sets c.keys, and reports whether a range is in their order.
func (c *Computer) isSorted(args []*vec.Vector, r Range) (sorted bool, err error) {
	c.keys, sorted = c.keys[:0], true
	for _, key := range c.f.Order {
		c.keys = append(c.keys, order.Key{Vector: args[key.Arg], Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	err = c.steps(Range{r.Lo + 1, r.Hi}, func(lo, hi int) error {
		for row := lo; sorted && row < hi; row++ {
			sorted = order.Compare(c.keys, row-1, c.keys, row) <= 0
		}
		return nil
	})
	return sorted, err
}

// choose adds to c.rows those of rows lo to hi-1 that pass the filter.
func (c *Computer) choose(args []*vec.Vector, lo, hi int) {
	for row := lo; row < hi; row++ {
		if !c.f.clauses.filtered || !args[len(args)-1].IsNull(row) {
			c.rows = append(c.rows, uint32(row))
		}
	}
}

// dropRepeats keeps, of c.rows from start on, those with values new to the range.
func (c *Computer) dropRepeats(args []*vec.Vector, start int) {
	if c.distinct {
		c.rows = append(c.rows[:start], c.repeats.add(args, c.rows[start:])...)
	}
}
