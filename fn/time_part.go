package fn

import (
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var timeParts = family{"Parts of a time", []function{
	{"date_part extract", "", example{}, []form{
		{params{constant(text), instant}, bindDatePart},
	}},
	{"year", "", example{}, []form{
		{params{instant}, fields["year"]},
	}},
	{"month", "", example{}, []form{
		{params{instant}, fields["month"]},
	}},
	{"day", "", example{}, []form{
		{params{instant}, fields["day"]},
	}},
	{"hour", "", example{}, []form{
		{params{instant}, fields["hour"]},
	}},
	{"minute", "", example{}, []form{
		{params{instant}, fields["minute"]},
	}},
	{"second", "", example{}, []form{
		{params{instant}, fields["second"]},
	}},
	{"day_of_week", "", example{}, []form{
		{params{instant}, fields["isodow"]},
	}},
	{"epoch", "", example{}, []form{
		{params{instant}, fields["epoch"]},
	}},
}}

// fields extract a part of the time that is a call's last argument.
var fields = map[string]binder{
	"millennium":  ofDate(func(days int64) int64 { return ordinal(yearOf(days), 1000) }),
	"century":     ofDate(func(days int64) int64 { return ordinal(yearOf(days), 100) }),
	"decade":      ofDate(func(days int64) int64 { decade, _ := divide.Floor(yearOf(days), 10); return decade }),
	"year":        ofDate(yearOf),
	"quarter":     ofDate(func(days int64) int64 { _, month, _ := calendar.Civil(days); return (month + 2) / 3 }),
	"month":       ofDate(func(days int64) int64 { _, month, _ := calendar.Civil(days); return month }),
	"day":         ofDate(func(days int64) int64 { _, _, day := calendar.Civil(days); return day }),
	"doy":         ofDate(dayOfYear),
	"isoyear":     ofDate(func(days int64) int64 { return yearOf(thursdayOf(days)) }),
	"week":        ofDate(func(days int64) int64 { return (dayOfYear(thursdayOf(days)) + 6) / 7 }),
	"isodow":      ofDate(weekday),
	"dow":         ofDate(func(days int64) int64 { return weekday(days) % 7 }),
	"hour":        ofClock(vec.Int, time.Hour, 24*time.Hour),
	"minute":      ofClock(vec.Int, time.Minute, time.Hour),
	"second":      ofClock(vec.Int, time.Second, time.Minute),
	"millisecond": ofClock(vec.Int, time.Millisecond, time.Minute),
	"microsecond": ofClock(vec.Int, time.Microsecond, time.Minute),
	"nanosecond":  ofClock(vec.Long, time.Nanosecond, time.Minute),
	"epoch":       bindEpoch,
}

func bindDatePart(c *call) (*Scalar, error) {
	bind, err := lookUpUnit(c, fields)
	if err != nil {
		return nil, err
	}
	return bind(c)
}

func (c *call) lastParam() vec.Type { return c.Params[len(c.Params)-1] }

// ofDate extracts what depends only on the day.
func ofDate(f func(days int64) int64) binder {
	return func(c *call) (*Scalar, error) {
		return plain(vec.Int, unary(dateField{ticksPerDay(c.lastParam()), f}.extract))(c)
	}
}

type dateField struct {
	perDay divide.Divisor
	of     func(days int64) int64
}

// extract works the field out once for each run of equal days.
func (f dateField) extract(dst, src []int64) bool {
	last, part := int64(0), f.of(0)
	for i, x := range src {
		if day := f.perDay.Floor(x); day != last {
			last, part = day, f.of(day)
		}
		dst[i] = part
	}
	return true
}

// ofClock extracts the whole units since the start of a period.
func ofClock(result vec.Type, unit, period time.Duration) binder {
	return func(c *call) (*Scalar, error) {
		tick := c.lastParam().TickNanos()
		return plain(result, unary(clockField{
			perPeriod:    divide.By(max(int64(period)/tick, 1)),
			perUnit:      divide.By(max(int64(unit)/tick, 1)),
			unitsPerTick: max(tick/int64(unit), 1),
		}.extract))(c)
	}
}

type clockField struct {
	perPeriod, perUnit divide.Divisor
	unitsPerTick       int64
}

func (f clockField) extract(dst, src []int64) bool {
	perPeriod, perUnit, unitsPerTick := f.perPeriod, f.perUnit, f.unitsPerTick
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = perUnit.FloorPositive(perPeriod.Mod(x)) * unitsPerTick
	}
	return true
}

func bindEpoch(c *call) (*Scalar, error) {
	tick := float64(c.lastParam().TickNanos())
	secondsPerTick, ticksPerSecond := max(tick/1e9, 1), max(1e9/tick, 1)
	return plain(vec.Double, each(func(x int64) float64 { return float64(x) * secondsPerTick / ticksPerSecond }))(c)
}

func yearOf(days int64) int64 {
	year, _, _ := calendar.Civil(days)
	return year
}

func dayOfYear(days int64) int64 { return days - calendar.Days(yearOf(days), 1, 1) + 1 }

// weekday counts from 1 for Monday. Day 0 was a Thursday.
func weekday(days int64) int64 {
	_, sinceMonday := divide.Floor(days+3, 7)
	return sinceMonday + 1
}

// thursdayOf returns the day that decides to which year an ISO week belongs.
func thursdayOf(days int64) int64 { return days - weekday(days) + 4 }

// ordinal numbers the span of years that holds year. There is no 0th century.
func ordinal(year, span int64) int64 {
	if year > 0 {
		return (year-1)/span + 1
	}
	return year/span - 1
}
