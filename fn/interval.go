package fn

import (
	"math"

	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

const (
	microsInSecond = 1_000_000
	microsInMinute = 60 * microsInSecond
	microsInHour   = 60 * microsInMinute
	microsInDay    = 24 * microsInHour
)

var intervalFunctions = family{"Intervals", []function{
	intervalOf("years", "14", "14 years"),
	intervalOf("quarters", "5", "1 year 3 months"),
	intervalOf("months", "18", "1 year 6 months"),
	intervalOf("weeks", "2", "14 days"),
	intervalOf("days", "1.5", "1 day 12:00:00"),
	intervalOf("hours", "36", "1 day 12:00:00"),
	intervalOf("minutes", "90", "01:30:00"),
	intervalOf("seconds", "1.25", "00:00:01.25"),
	intervalOf("milliseconds", "1500", "00:00:01.5"),
	intervalOf("microseconds", "7", "00:00:00.000007"),
}}

// intervalOf describes the function that makes an INTERVAL of a number of units.
func intervalOf(unit, count, gives string) function {
	one := intervalUnits[unit]
	bind := checked(vec.Interval, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		return one.times(args[0], row).set(out, row)
	}), overflow)
	return function{"to_" + unit, "An INTERVAL of that many " + unit + ".", example{"to_" + unit + "(" + count + ")", gives}, []form{
		{params{integer}, bind},
		{params{double}, bind},
	}}
}

// duration is an INTERVAL while it is computed, with room to overflow.
type duration struct{ months, micros vec.Int128 }

// tooLong is a duration that no INTERVAL holds.
var tooLong = duration{months: vec.Int128{Hi: 1}}

func durationOf(months, micros int64) duration {
	return duration{vec.Int128Of(months), vec.Int128Of(micros)}
}

func (d duration) fits() bool {
	return d.months.IsInt64() && d.micros.IsInt64() && vec.IntervalFits(d.months.Int64(), d.micros.Int64())
}

// set gives a row the duration, and reports whether it fits.
func (d duration) set(out *vec.Vector, row int) bool {
	out.SetInterval(row, d.months.Int64(), d.micros.Int64())
	return d.fits()
}

// times multiplies a duration that fits by a row of integers or floats.
func (d duration) times(factors *vec.Vector, row int) duration {
	months, micros := d.months.Int64(), d.micros.Int64()
	if factors.Type.IsFloat() {
		return roundedDuration(float64(months)*factors.Floats[row], float64(micros)*factors.Floats[row])
	}
	return duration{vec.Product(months, factors.Ints[row]), vec.Product(micros, factors.Ints[row])}
}

// roundedDuration turns a fraction of a month into that part of 30 days.
func roundedDuration(months, micros float64) duration {
	whole := math.Trunc(math.Round(months*1e9) / 1e9) // 0.1 * 30 is three months
	micros = math.RoundToEven(micros + (months-whole)*vec.MonthMicros)
	if math.Abs(whole) < math.MaxInt32 && math.Abs(micros) < math.MaxInt64 {
		return durationOf(int64(whole), int64(micros))
	}
	return tooLong
}

func combiningIntervals(f func(a, b vec.Int128) (vec.Int128, bool)) binder {
	return checked(vec.Interval, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		a, b := durationOf(args[0].Interval(row)), durationOf(args[1].Interval(row))
		a.months, _ = f(a.months, b.months)
		a.micros, _ = f(a.micros, b.micros)
		return a.set(out, row)
	}), overflow)
}

func negateInterval(out *vec.Vector, args []*vec.Vector, row int) bool {
	d := durationOf(args[0].Interval(row))
	return duration{d.months.Neg(), d.micros.Neg()}.set(out, row)
}

// multiplyingInterval multiplies the INTERVAL that is argument i by the other.
func multiplyingInterval(i int) binder {
	return checked(vec.Interval, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		return durationOf(args[i].Interval(row)).times(args[1-i], row).set(out, row)
	}), overflow)
}

func divideInterval(out *vec.Vector, args []*vec.Vector, row int) bool {
	months, micros := args[0].Interval(row)
	if args[1].Type.IsFloat() {
		return roundedDuration(float64(months)/args[1].Floats[row], float64(micros)/args[1].Floats[row]).set(out, row)
	}
	n := args[1].Ints[row]
	rest, _ := vec.Product(months%n, vec.MonthMicros).Add(vec.Int128Of(micros))
	if n < 0 {
		rest = rest.Neg()
	}
	return duration{vec.Int128Of(months / n), rest.DivRound(vec.Int128Of(n).Abs())}.set(out, row)
}

// ticksPerMicro takes a timestamp type, or that of a difference of timestamps.
func ticksPerMicro(t vec.Type) int64 {
	if t == vec.TimestampNS || t == vec.Nanos {
		return 1e3
	}
	return 1
}

// elapsedToInterval rounds nanoseconds down, and reports whether none had to be.
func elapsedToInterval(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	micro := divide.By(ticksPerMicro(args[0].Type))
	var rest int64
	for row := lo; row < hi; row++ {
		micros := micro.Floor(args[0].Ints[row])
		rest |= args[0].Ints[row] - micros*micro.Value()
		out.SetInterval(row, 0, micros)
	}
	return rest == 0
}

func intervalToElapsed(out *vec.Vector, args []*vec.Vector, row int) bool {
	months, micros := args[0].Interval(row)
	ticks := vec.Product(micros, ticksPerMicro(out.Type))
	out.Ints[row] = ticks.Int64()
	return months == 0 && ticks.IsInt64()
}
