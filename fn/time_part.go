package fn

import (
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

// sampleTime is the argument of the examples.
const sampleTime = "'2024-03-04T09:30:15.123456'"

var timeParts = family{"Parts of a time", []function{
	{"date_part extract datepart", "A field of a time, in UTC: `millennium`, `century`, `decade`, `year`, `isoyear`, `quarter`, `month`, `week`, `yearweek`, `day`, `doy`, `dow` (Sunday is 0), `isodow` (Sunday is 7), `hour`, `minute`, `second`, `millisecond`, `microsecond`, `nanosecond` (these three since the start of the minute) or `epoch`. An INTERVAL has those that need no calendar. It is also written `extract(field FROM x)`.", example{"extract(doy FROM DATE '2024-03-04')", "64"}, []form{
		{params{constant(text), instant}, choosingField(fields)},
		{params{constant(text), interval}, choosingField(intervalFields)},
	}},
	fieldFunction("year", "year", "The year.", "2024"),
	fieldFunction("isoyear", "isoyear", "The year to which the ISO week belongs.", "2024"),
	fieldFunction("quarter", "quarter", "The quarter of the year, from 1.", "1"),
	fieldFunction("month", "month", "The month, from 1.", "3"),
	fieldFunction("week week_of_year weekofyear", "week", "The ISO week, from 1 to 53.", "10"),
	fieldFunction("yearweek", "yearweek", "The ISO year times 100, plus the week.", "202410"),
	fieldFunction("day dayofmonth", "day", "The day of the month.", "4"),
	fieldFunction("dayofyear day_of_year", "doy", "The day of the year, from 1.", "64"),
	fieldFunction("day_of_week isodow", "isodow", "The day of the week, from 1 for Monday to 7 for Sunday.", "1"),
	fieldFunction("dayofweek weekday", "dow", "The day of the week, from 0 for Sunday.", "1"),
	fieldFunction("hour", "hour", "The hour, from 0 to 23.", "9"),
	fieldFunction("minute", "minute", "The minute of the hour.", "30"),
	fieldFunction("second", "second", "The whole seconds of the minute.", "15"),
	fieldFunction("millisecond", "millisecond", "The milliseconds since the start of the minute.", "15123"),
	fieldFunction("microsecond", "microsecond", "The microseconds since the start of the minute.", "15123456"),
	fieldFunction("decade", "decade", "The year divided by 10, rounded down.", "202"),
	fieldFunction("century", "century", "The century, of which the 21st began in 2001.", "21"),
	fieldFunction("millennium", "millennium", "The millennium, of which the 3rd began in 2001.", "3"),
	fieldFunction("epoch", "epoch", "The seconds since 1970, or those in an INTERVAL, as a DOUBLE.", "1709544615.123456"),
	partFunction("millis", "The milliseconds of the second, from 0 to 999.", "123",
		ofClock(vec.Int, time.Millisecond, time.Second)),
	partFunction("micros", "The microseconds of the millisecond, from 0 to 999.", "456",
		ofClock(vec.Int, time.Microsecond, time.Millisecond)),
	partFunction("nanos", "The nanoseconds of the microsecond, from 0 to 999.", "0",
		ofClock(vec.Int, time.Nanosecond, time.Microsecond)),
	partFunction("day_of_week_sunday_first", "The day of the week, from 1 for Sunday to 7 for Saturday.", "2",
		ofDate(vec.Int, func(days int64) int64 { return calendar.Weekday(days)%7 + 1 })),
	partFunction("days_in_month", "The number of days in the month.", "31",
		ofDate(vec.Int, monthLength)),
	partFunction("is_leap_year", "Whether the year has a 29th of February.", "true",
		ofDate(vec.Bool, func(days int64) int64 { return calendar.DaysIn(calendar.YearOf(days), 2) - 28 })),
	partFunction("is_end_of_month", "Whether the day is the last of its month.", "false",
		ofDate(vec.Bool, func(days int64) int64 { return bit(lastDay(days) == days) })),
	partFunction("last_day", "The last day of the month, as a DATE.", "2024-03-31",
		bindLastDay),
}}

// partFunction describes a function of one time.
func partFunction(names, about, gives string, bind binder) function {
	return function{names, about, example{strings.Fields(names)[0] + "(" + sampleTime + ")", gives}, []form{{params{instant}, bind}}}
}

// fieldFunction describes a function that is short for date_part of a field.
func fieldFunction(names, field, about, gives string) function {
	f := partFunction(names, about, gives, fields[field])
	if bind, ok := intervalFields[field]; ok {
		f.forms = append(f.forms, form{params{interval}, bind})
	}
	return f
}

// fields extract a part of the time that is a call's last argument.
var fields = map[string]binder{
	"millennium":  ofDate(vec.Int, func(days int64) int64 { return ordinal(calendar.YearOf(days), 1000) }),
	"century":     ofDate(vec.Int, func(days int64) int64 { return ordinal(calendar.YearOf(days), 100) }),
	"decade":      ofDate(vec.Int, func(days int64) int64 { decade, _ := divide.Floor(calendar.YearOf(days), 10); return decade }),
	"year":        ofDate(vec.Int, calendar.YearOf),
	"quarter":     ofDate(vec.Int, func(days int64) int64 { _, month, _ := calendar.Civil(days); return (month + 2) / 3 }),
	"month":       ofDate(vec.Int, func(days int64) int64 { _, month, _ := calendar.Civil(days); return month }),
	"day":         ofDate(vec.Int, func(days int64) int64 { _, _, day := calendar.Civil(days); return day }),
	"doy":         ofDate(vec.Int, calendar.DayOfYear),
	"isoyear":     ofDate(vec.Int, func(days int64) int64 { year, _ := calendar.ISOWeek(days); return year }),
	"week":        ofDate(vec.Int, func(days int64) int64 { _, week := calendar.ISOWeek(days); return week }),
	"yearweek":    ofDate(vec.Int, func(days int64) int64 { year, week := calendar.ISOWeek(days); return 100*year + week }),
	"isodow":      ofDate(vec.Int, calendar.Weekday),
	"dow":         ofDate(vec.Int, func(days int64) int64 { return calendar.Weekday(days) % 7 }),
	"hour":        ofClock(vec.Int, time.Hour, 24*time.Hour),
	"minute":      ofClock(vec.Int, time.Minute, time.Hour),
	"second":      ofClock(vec.Int, time.Second, time.Minute),
	"millisecond": ofClock(vec.Int, time.Millisecond, time.Minute),
	"microsecond": ofClock(vec.Int, time.Microsecond, time.Minute),
	"nanosecond":  ofClock(vec.Long, time.Nanosecond, time.Minute),
	"epoch":       bindEpoch,
}

// intervalFields extract a part of the INTERVAL that is a call's last argument.
var intervalFields = map[string]binder{
	"millennium":  ofInterval(func(months, _ int64) int64 { return months / 12_000 }),
	"century":     ofInterval(func(months, _ int64) int64 { return months / 1200 }),
	"decade":      ofInterval(func(months, _ int64) int64 { return months / 120 }),
	"year":        ofInterval(func(months, _ int64) int64 { return months / 12 }),
	"quarter":     ofInterval(func(months, _ int64) int64 { return months%12/3 + 1 }),
	"month":       ofInterval(func(months, _ int64) int64 { return months % 12 }),
	"day":         ofInterval(func(_, micros int64) int64 { return micros / microsInDay }),
	"hour":        ofInterval(func(_, micros int64) int64 { return micros % microsInDay / microsInHour }),
	"minute":      ofInterval(func(_, micros int64) int64 { return micros % microsInHour / microsInMinute }),
	"second":      ofInterval(func(_, micros int64) int64 { return micros % microsInMinute / microsInSecond }),
	"millisecond": ofInterval(func(_, micros int64) int64 { return micros % microsInMinute / 1e3 }),
	"microsecond": ofInterval(func(_, micros int64) int64 { return micros % microsInMinute }),
	"epoch": ofInterval(func(months, micros int64) float64 {
		const yearSeconds = 365.25 * 86_400
		return float64(months/12)*yearSeconds + float64(months%12*vec.MonthMicros/microsInSecond) + float64(micros)/microsInSecond
	}),
}

func ofInterval[R number](f func(months, micros int64) R) binder {
	result := vec.Long
	if _, isFloat := any(R(0)).(float64); isFloat {
		result = vec.Double
	}
	return plain(result, eachRow(func(args []*vec.Vector, row int) (R, bool) {
		return f(args[len(args)-1].Interval(row)), true
	}))
}

func choosingField(among map[string]binder) binder {
	return func(c *call) (*Scalar, error) {
		bind, err := lookUpUnit(c, among)
		if err != nil {
			return nil, err
		}
		return bind(c)
	}
}

func (c *call) lastParam() vec.Type { return c.Params[len(c.Params)-1] }

// ofDate extracts what depends only on the day.
func ofDate(result vec.Type, f func(days int64) int64) binder {
	return func(c *call) (*Scalar, error) {
		s, err := perGoroutine(func() binder { return plain(result, oneByOne(newDayTable(c.lastParam(), f).fill)) })(c)
		s.Plateau = vec.Date.TickNanos()
		return s, err
	}
}

// ofClock extracts the whole units since the start of a period.
func ofClock(result vec.Type, unit, period time.Duration) binder {
	return func(c *call) (*Scalar, error) {
		tick := c.lastParam().TickNanos()
		s, err := plain(result, unary(clockField{
			perPeriod:    divide.By(max(int64(period)/tick, 1)),
			perUnit:      divide.By(max(int64(unit)/tick, 1)),
			unitsPerTick: max(tick/int64(unit), 1),
		}.extract))(c)
		if err == nil {
			s.Below, s.Plateau = int64(period/unit), int64(unit)
		}
		return s, err
	}
}

type clockField struct {
	perPeriod, perUnit divide.Divisor
	unitsPerTick       int64
}

func (f clockField) extract(dst, src []int64) bool {
	perPeriod, perUnit, unitsPerTick := f.perPeriod, f.perUnit, f.unitsPerTick
	dst = dst[:len(src)]
	if seemsShuffled(src, perUnit.Value()) {
		for i, x := range src {
			dst[i] = perUnit.FloorPositive(perPeriod.Mod(x)) * unitsPerTick
		}
		return true
	}
	start, end, field := int64(0), int64(0), int64(0) // of the last unit, in which sorted times stay
	for i, x := range src {
		if x < start || x >= end {
			elapsed := perPeriod.Mod(x)
			units := perUnit.FloorPositive(elapsed)
			start = x - elapsed + units*perUnit.Value() // a unit that wraps around holds no time
			end, field = start+perUnit.Value(), units*unitsPerTick
		}
		dst[i] = field
	}
	return true
}

// seemsShuffled reports whether a few neighbours are all at least a unit apart.
func seemsShuffled(times []int64, unit int64) bool {
	for i := 1; i < min(len(times), 4); i++ {
		if step := times[i] - times[i-1]; max(step, -step) < unit {
			return false
		}
	}
	return true
}

func bindEpoch(c *call) (*Scalar, error) {
	tick := float64(c.lastParam().TickNanos())
	secondsPerTick, ticksPerSecond := max(tick/1e9, 1), max(1e9/tick, 1)
	return plain(vec.Double, each(func(x int64) float64 { return float64(x) * secondsPerTick / ticksPerSecond }))(c)
}

func monthLength(days int64) int64 {
	year, month, _ := calendar.Civil(days)
	return calendar.DaysIn(year, month)
}

func lastDay(days int64) int64 {
	year, month, day := calendar.Civil(days)
	return days + calendar.DaysIn(year, month) - day
}

func bindLastDay(c *call) (*Scalar, error) {
	return perGoroutine(func() binder {
		extract := oneByOne(newDayTable(c.Params[0], lastDay).fill)
		if c.Params[0] == vec.Date {
			return checked(vec.Date, within(vec.Date, extract), overflow)
		}
		return plain(vec.Date, extract)
	})(c)
}

// ordinal numbers the span of years that holds year. There is no 0th century.
func ordinal(year, span int64) int64 {
	if year > 0 {
		return (year-1)/span + 1
	}
	return year/span - 1
}
