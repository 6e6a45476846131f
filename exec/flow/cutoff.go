package flow

import (
	"math"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Cutoff is the worst value that the first sort key of a top-K can still have.
// The top-K tightens it as it goes, and the sources below drop rows by it
// before they read or compute the rows' other columns.
type Cutoff struct {
	Desc, NullsFirst bool
	// OnlyKey says that no other sort key breaks ties.
	OnlyKey bool

	value atomic.Pointer[vec.Value]
}

// Value returns the cutoff, or nil while there is none. It is never NULL, and
// its address changes when it does.
func (c *Cutoff) Value() *vec.Value { return c.value.Load() }

// Tighten makes x the cutoff, unless there is a better one.
func (c *Cutoff) Tighten(x vec.Value) {
	for x.Valid {
		old := c.value.Load()
		if old != nil && !c.before(x.Compare(*old)) || c.value.CompareAndSwap(old, &x) {
			return
		}
	}
}

func (c *Cutoff) before(comparison int) bool { return comparison != 0 && comparison > 0 == c.Desc }

// Keep returns a mask of the rows of v that sort before the cutoff, or with
// ties, no later than it. There must be a cutoff.
func (c *Cutoff) Keep(mask vec.Mask, v *vec.Vector, ties bool) vec.Mask {
	x := c.Value()
	mask = mask.Cleared(v.Len())
	switch v.Type.Layout() {
	case vec.IntLayout:
		if lo, hi, ok := c.span(x.Int, math.MinInt64, ties); ok {
			asm.Range(mask, vec.View[uint64](v.Ints), uint64(lo), uint64(hi))
		}
	case vec.FloatLayout: // ties are kept, which is always allowed
		lo, hi, _ := c.span(vec.FloatKey(x.Float), vec.FloatKey(math.Inf(-1)), true)
		asm.RangeFloat(mask, v.Floats, vec.KeyFloat(lo), vec.KeyFloat(hi))
	case vec.TextLayout:
		for row := range v.Len() {
			if order := vec.CompareBytes(v.Bytes(row), vec.StringBytes(x.Text)); c.before(order) || ties && order == 0 {
				mask.Set(row)
			}
		}
	}
	if v.MayHaveNulls() && c.NullsFirst {
		asm.Not(mask, v.Len())
		asm.And(mask, v.Valid)
		asm.Not(mask, v.Len())
	} else if v.MayHaveNulls() {
		asm.And(mask, v.Valid)
	}
	return mask
}

// span returns the integers, from least up, that are kept by a cutoff at x.
func (c *Cutoff) span(x, least int64, ties bool) (lo, hi int64, ok bool) {
	var step int64
	if !ties {
		step = 1
	}
	if c.Desc {
		return x + step, math.MaxInt64, ties || x < math.MaxInt64
	}
	return least, x - step, ties || x > least
}
