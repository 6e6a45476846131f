package fn

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// moving moves the timestamp that is argument i by the INTERVAL that is the
// other, forward or, with a direction of -1, back.
func moving(i int, direction int64) binder {
	return func(c *call) (*Scalar, error) {
		t := c.Params[i]
		general := func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
			return moveTimes(out, args[i], args[1-i], lo, hi, direction)
		}
		by, known := c.constant(1 - i)
		months, micros := by.Interval()
		step := vec.Product(micros, direction*ticksPerMicro(t))
		switch {
		case !known || !step.IsInt64():
			return checked(t, general, overflow)(c)
		case months == 0:
			return checked(t, func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
				return addToInts(out.Ints[lo:hi], args[i].Ints[lo:hi], step.Int64())
			}, overflow)(c)
		}
		return perGoroutine(func() binder {
			gained := newDayTable(t, func(days int64) int64 { return calendar.AddMonths(days, direction*months) - days })
			return checked(t, func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
				dst, times := out.Ints[lo:hi], args[i].Ints[lo:hi]
				gained.fill(dst, times)
				return addDays(dst, times, gained.perDay.Value()) && addToInts(dst, dst, step.Int64()) || general(out, args, lo, hi)
			}, overflow)
		})(c)
	}
}

func moveTimes(out, times, by *vec.Vector, lo, hi int, direction int64) bool {
	scale, day, fits := direction*ticksPerMicro(out.Type), ticksPerDay(out.Type), true
	for row := lo; row < hi; row++ {
		months, micros := by.Interval(row)
		moved, _ := vec.Product(micros, scale).Add(vec.Int128Of(times.Ints[row]))
		if months != 0 {
			days := day.Floor(times.Ints[row])
			moved, _ = moved.Add(vec.Product(calendar.AddMonths(days, direction*months)-days, day.Value()))
		}
		out.Ints[row], fits = moved.Int64(), fits && moved.IsInt64()
	}
	return fits
}

// addDays replaces each count of days with a time that is so much later.
func addDays(days, times []int64, perDay int64) bool {
	if !allWithin(days, math.MaxInt64/perDay) {
		return false
	}
	for i := range days {
		days[i] *= perDay
	}
	return asm.AddInts(days, days, times)
}

func addToInts(dst, src []int64, step int64) bool {
	var wrapped int64
	for i, x := range src {
		dst[i] = x + step
		wrapped |= (dst[i] ^ x) & (dst[i] ^ step)
	}
	return wrapped >= 0
}
