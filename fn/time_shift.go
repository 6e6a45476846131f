package fn

import (
	"math"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var timeArithmetic = family{"Arithmetic on times", []function{
	{"dateadd", "Adds so many of a unit: a word as in `date_trunc`, or one of `n`, `u`, `T`, `s`, `m`, `h`, `d`, `w`, `M`, `y`. A day that its month lacks becomes the last. With a zone, days and longer keep the local time of day.", example{"dateadd('M', 1, '2024-01-31')", "2024-02-29T00:00:00.000000Z"}, []form{
		{params{constant(text), integer, timestamp, optional(constant(text))}, bindDateAdd},
	}},
	{"date_add", "A time plus an INTERVAL.", example{"date_add(DATE '2024-03-04', INTERVAL '36 hours')", "2024-03-05T12:00:00.000000Z"}, []form{
		{params{timestamp, interval}, moving(0, 1)},
	}},
	{"date_subtract", "A time minus an INTERVAL.", example{"date_subtract(DATE '2024-03-31', INTERVAL '1 month')", "2024-02-29T00:00:00.000000Z"}, []form{
		{params{timestamp, interval}, moving(0, -1)},
	}},
	{"datediff date_diff", "With a unit of one letter, the whole units between two times, never negative. With a word, the boundaries of that unit that are crossed from the first time to the second.", example{"date_diff('month', '2024-01-31', '2024-02-01')", "1"}, []form{
		{params{constant(text), timestamp, timestamp}, bindDateDiff},
	}},
	{"date_sub datesub", "The whole units from the first time to the second.", example{"date_sub('day', '2024-03-04T12:00', '2024-03-02')", "-2"}, []form{
		{params{constant(text), timestamp, timestamp}, bindDateSub},
	}},
	{"age", "The INTERVAL from the second time to the first, in months as far as they go. Given one time, its age at the start of today.", example{"age('2024-03-04', '2023-01-01')", "1 year 2 months 3 days"}, []form{
		{params{timestamp, timestamp}, bindAge},
	}},
}}

func bindDateAdd(c *call) (*Scalar, error) {
	stride, err := strideOfUnit(c)
	if err != nil {
		return nil, err
	}
	t := c.Params[2]
	add := adder(stride, t)
	zone, err := c.zone(3)
	if err != nil {
		return nil, err
	}
	if len(c.Args) == 3 || stride.Unit < calendar.Day {
		adding := eachPair(add)
		return checked(t, func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
			return adding(out, args[:3], lo, hi)
		}, overflow)(c)
	}
	return perGoroutine(func() binder {
		clock := calendar.NewClock(zone, t.TickNanos())
		return checked(t, eachRow(func(args []*vec.Vector, row int) (int64, bool) {
			n, x := args[1].Ints[row], args[2].Ints[row]
			if n == 0 { // a reading that the clocks repeat would not lead back to x
				return x, true
			}
			local, fits := clock.Local(x)
			local, added := add(n, local)
			x, ok := clock.UTC(local)
			return x, fits && added && ok
		}), overflow)
	})(c)
}

// adder returns the function that adds n strides to a timestamp of type t.
func adder(stride calendar.Stride, t vec.Type) func(n, x int64) (int64, bool) {
	if ticks, ok := stride.Ticks(t.TickNanos()); ok {
		return func(n, x int64) (int64, bool) { return calendar.Compose(n, ticks, x) }
	}
	if stride.Unit == calendar.Nanosecond {
		tick := divide.By(t.TickNanos())
		return func(n, x int64) (int64, bool) { return calendar.Compose(tick.Floor(n), 1, x) }
	}
	shift := calendar.NewShifter(t.TickNanos())
	return func(n, x int64) (int64, bool) {
		months, _ := calendar.Compose(n, stride.Months(), 0) // saturated, they still fail
		return shift.Add(x, months, 0)
	}
}

func bindDateDiff(c *call) (*Scalar, error) {
	stride, err := strideOfUnit(c)
	if err != nil {
		return nil, err
	}
	t := c.finestTime(1, 2)
	if len(c.Args[0].Const.Text) > 1 {
		return checked(vec.Long, boundaryCounter(stride, t), overflow)(c)
	}
	count := unitCounter(stride, t, false)
	return checked(vec.Long, eachPair(func(a, b int64) (int64, bool) { return count(min(a, b), max(a, b)) }), overflow)(c)
}

func bindDateSub(c *call) (*Scalar, error) {
	stride, err := strideOfUnit(c)
	if err != nil {
		return nil, err
	}
	count := unitCounter(stride, c.finestTime(1, 2), true)
	return checked(vec.Long, eachPair(func(a, b int64) (int64, bool) {
		n, ok := count(min(a, b), max(a, b))
		if a > b {
			n = -n
		}
		return n, ok
	}), overflow)(c)
}

// unitCounter returns the function that counts the whole strides from a time to
// one that is not earlier. With clamp, a month's last day stands for the days
// that it lacks.
func unitCounter(stride calendar.Stride, t vec.Type, clamp bool) func(a, b int64) (int64, bool) {
	if ticks, ok := stride.Ticks(t.TickNanos()); ok {
		return func(a, b int64) (int64, bool) {
			n := uint64(b-a) / uint64(ticks)
			return int64(n), n <= math.MaxInt64
		}
	}
	if stride.Unit == calendar.Nanosecond {
		return func(a, b int64) (int64, bool) {
			n, ok := calendar.Compose(b-a, t.TickNanos(), 0)
			return n, ok && n >= 0
		}
	}
	perDay := ticksPerDay(t)
	return func(a, b int64) (int64, bool) {
		from, to := dateOf(a, perDay), dateOf(b, perDay)
		if clamp {
			from.day = min(from.day, calendar.DaysIn(to.year, to.month))
		}
		months, _ := from.until(to, perDay.Value())
		return months / stride.Months(), true
	}
}

// dated is a time as a date and the ticks since its midnight.
type dated struct{ year, month, day, clock int64 }

func dateOf(t int64, perDay divide.Divisor) dated {
	year, month, day := calendar.Civil(perDay.Floor(t))
	return dated{year, month, day, perDay.Mod(t)}
}

// until subtracts field by field. It borrows a month of the length of d's own.
func (d dated) until(later dated, ticksPerDay int64) (months, ticks int64) {
	months = 12*(later.year-d.year) + later.month - d.month
	ticks = (later.day-d.day)*ticksPerDay + later.clock - d.clock
	if ticks < 0 {
		return months - 1, ticks + calendar.DaysIn(d.year, d.month)*ticksPerDay
	}
	return months, ticks
}

// boundaryCounter returns the loop that counts the starts of a stride after
// one time and up to another. Weeks have no starts, and count as seven days.
func boundaryCounter(stride calendar.Stride, t vec.Type) loop {
	perDay := ticksPerDay(t)
	if months := stride.Months(); months > 0 {
		const sinceYearZero = 1970 * 12
		perStride := divide.By(months)
		number := func(x int64) int64 { return perStride.Floor(calendar.MonthOf(perDay.Floor(x)) + sinceYearZero) }
		return eachPair(func(a, b int64) (int64, bool) { return number(b) - number(a), true })
	}
	if stride.Unit == calendar.Week {
		return eachPair(func(a, b int64) (int64, bool) { return (perDay.Floor(b) - perDay.Floor(a)) / 7, true })
	}
	nanos, _ := stride.Nanos()
	perStride, scale := divide.By(max(nanos/t.TickNanos(), 1)), max(t.TickNanos()/nanos, 1)
	if perStride.Value() > 1 {
		return pairwise(func(dst, from, to []int64) { countMultiples(dst, from, to, perStride) })
	}
	return eachPair(func(a, b int64) (int64, bool) {
		n, ok := calendar.Compose(b-a, scale, 0)
		return n, ok && b < a == (n < 0)
	})
}

// countMultiples takes a unit of at least two, so no count overflows.
func countMultiples(dst, from, to []int64, unit divide.Divisor) {
	from, to = from[:len(dst)], to[:len(dst)]
	for i := range dst {
		dst[i] = unit.Floor(to[i]) - unit.Floor(from[i])
	}
}

func bindAge(c *call) (*Scalar, error) {
	t := c.finestTime(0, 1)
	perDay, perMicro := ticksPerDay(t), ticksPerMicro(t)
	return checked(vec.Interval, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		a, b := args[0].Ints[row], args[1].Ints[row]
		months, ticks := dateOf(min(a, b), perDay).until(dateOf(max(a, b), perDay), perDay.Value())
		if a < b {
			months, ticks = -months, -ticks
		}
		return durationOf(months, ticks/perMicro).set(out, row)
	}), overflow)(c)
}
