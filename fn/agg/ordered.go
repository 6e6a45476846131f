package agg

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

func defineIsOrdered(f *Func) error {
	f.Holistic, f.Ordered, f.Result, f.Empty = true, true, vec.Bool, vec.BoolValue(true)
	f.reduce = func(c *Computer) reducer {
		keys := make([]order.Key, 1)
		return func(out *vec.Vector, args []*vec.Vector, r Range) error {
			keys[0].Vector = args[0]
			previous, ordered := -1, true
			err := c.steps(r, func(lo, hi int) error {
				for row := lo; ordered && row < hi; row++ {
					if !args[0].IsNull(row) {
						previous, ordered = row, previous < 0 || order.Compare(keys, previous, keys, row) <= 0
					}
				}
				return nil
			})
			out.AppendValue(vec.BoolValue(ordered))
			return err
		}
	}
	return nil
}
