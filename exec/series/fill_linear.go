package series

import (
	"math/bits"

	"github.com/tsdb/tsdb/vec"
)

// interpolate fills the gaps that have a value on both sides.
func (c *fillCursor) interpolate(out, values *vec.Vector, buckets []int64) {
	for i, own := range c.own {
		a, b := c.before[i], c.after[i]
		if own != none || a == none || b == none || values.IsNull(int(a)) || values.IsNull(int(b)) {
			continue
		}
		out.Valid.Set(i)
		elapsed, whole := uint64(buckets[i]-c.times[a]), uint64(c.times[b]-c.times[a])
		switch out.Type.Layout() {
		case vec.IntLayout:
			out.Ints[i] = between(values.Ints[a], values.Ints[b], elapsed, whole)
		case vec.FloatLayout:
			out.Floats[i] = betweenFloats(out.Type, values.Floats[a], values.Floats[b], elapsed, whole)
		case vec.TextLayout:
			out.SetDecimal(i, betweenWide(values.Decimal(int(a)), values.Decimal(int(b)), elapsed, whole))
		}
	}
}

func betweenFloats(t vec.Type, a, b float64, elapsed, whole uint64) float64 {
	if a != b {
		a += (b - a) * float64(elapsed) / float64(whole)
	}
	if t == vec.Float {
		return float64(float32(a))
	}
	return a
}

// between returns the integer elapsed/whole of the way from a to b, exactly,
// without its fraction.
func between(a, b int64, elapsed, whole uint64) int64 {
	if a > b {
		a, b, elapsed = b, a, whole-elapsed
	}
	high, low := bits.Mul64(uint64(b-a), elapsed)
	rise, fraction := bits.Div64(high, low, whole)
	floor := a + int64(rise)
	if floor < 0 && fraction != 0 {
		return floor + 1
	}
	return floor
}

// betweenWide is [between] for the digits of a wide DECIMAL.
func betweenWide(a, b vec.Int128, elapsed, whole uint64) vec.Int128 {
	if a.Compare(b) > 0 {
		a, b, elapsed = b, a, whole-elapsed
	}
	distanceLo, borrow := bits.Sub64(b.Lo, a.Lo, 0)
	distanceHi := uint64(b.Hi) - uint64(a.Hi) - borrow

	// The product has three words, and its quotient two.
	carried, low := bits.Mul64(distanceLo, elapsed)
	high, middle := bits.Mul64(distanceHi, elapsed)
	middle, carry := bits.Add64(middle, carried, 0)
	riseHi, rest := bits.Div64(high+carry, middle, whole)
	riseLo, fraction := bits.Div64(rest, low, whole)

	lo, carry := bits.Add64(a.Lo, riseLo, 0)
	floor := vec.Int128{Hi: a.Hi + int64(riseHi+carry), Lo: lo}
	if floor.Hi < 0 && fraction != 0 {
		floor, _ = floor.Add(vec.Int128Of(1))
	}
	return floor
}
