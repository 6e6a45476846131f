package series

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// clock turns a left time into the right times that match it, exactly, though
// the two may count in different units.
type clock struct {
	leftTick, rightTick int64 // in nanoseconds
	minAge, maxAge      int64 // in nanoseconds; maxAge is negative for any
}

func newClock(node *plan.AsofJoin) clock {
	c := clock{node.LeftTime.Type.TickNanos(), node.RightTime.Type.TickNanos(), 0, node.Tolerance}
	if node.Strict {
		c.minAge = 1
	}
	return c
}

// bounds sets the oldest and newest right time for each of times, and marks
// hopeless those for which no right time would do.
func (c clock) bounds(oldest, newest []int64, hopeless vec.Mask, times []int64) {
	if c.leftTick == c.rightTick {
		c.boundsAlike(oldest[:len(times)], newest[:len(times)], hopeless, times)
		return
	}
	for i, t := range times {
		var early, late int
		newest[i], early = c.before(t, c.minAge, 0)
		if oldest[i] = math.MinInt64; c.maxAge >= 0 {
			oldest[i], late = c.before(t, c.maxAge, c.rightTick-1)
		}
		if early < 0 || late > 0 {
			hopeless.Set(i)
		}
	}
}

// boundsAlike is bounds for times of one unit.
func (c clock) boundsAlike(oldest, newest []int64, hopeless vec.Mask, times []int64) {
	copy(newest, times)
	for i := 0; c.minAge > 0 && i < len(times); i++ {
		if newest[i]--; times[i] == math.MinInt64 {
			hopeless.Set(i)
		}
	}
	if c.maxAge < 0 {
		copy(oldest, forever)
		return
	}
	most := c.maxAge / c.leftTick
	for i, t := range times {
		oldest[i] = max(t, math.MinInt64+most) - most
	}
}

// forever is a batch of bounds that bound nothing.
var forever = slices.Repeat([]int64{math.MinInt64}, vec.BatchRows)

// before returns the right time at age nanoseconds before a left time, adding
// roundUp nanoseconds and then rounding down. A result out of range is the
// nearest in range, with the sign of the excess.
func (c clock) before(t, age, roundUp int64) (_ int64, excess int) {
	if c.rightTick > c.leftTick { // the left counts nanoseconds
		whole, part := t/c.rightTick-age/c.rightTick, t%c.rightTick-age%c.rightTick+roundUp
		return whole - 2 + (part+2*c.rightTick)/c.rightTick, 0
	}
	high, low := bits.Mul64(uint64(t), uint64(c.leftTick))
	low, borrow := bits.Sub64(low, uint64(age), 0)
	switch high := int64(high) - t>>63&c.leftTick - int64(borrow); {
	case high == int64(low)>>63:
		return int64(low), 0
	case high < 0:
		return math.MinInt64, -1
	}
	return math.MaxInt64, 1
}
