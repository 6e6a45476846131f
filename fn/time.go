package fn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var timeFamilies = []family{timeMakers, timeBuckets, timeArithmetic, timeParts, timeZones, timeFormats}

var timeMakers = family{"Making times", []function{
	{"to_timestamp", "The time so many seconds after 1970; or text read as an ISO 8601 time; or text read by a QuestDB or PostgreSQL format, and NULL if it does not match.", example{"to_timestamp('04/03/2024 09:30', 'dd/MM/yyyy HH:mm')", "2024-03-04T09:30:00.000000Z"}, []form{
		{params{integer}, fromEpoch(1e9, vec.Timestamp)},
		{params{double}, checked(vec.Timestamp, unary(fromSeconds), overflow)},
		{params{text}, readingISO(vec.Timestamp)},
		{params{text, constant(text)}, readingLetters(vec.Timestamp)},
	}},
	{"to_timestamp_ns", "Text read as by `to_timestamp`, as a TIMESTAMP_NS.", example{"to_timestamp_ns('2024 5.123456789', 'yyyy s.N+')", "2024-01-01T00:00:05.123456789Z"}, []form{
		{params{text}, readingISO(vec.TimestampNS)},
		{params{text, constant(text)}, readingLetters(vec.TimestampNS)},
	}},
	{"to_date", "Text read as by `to_timestamp`, as a DATE. If the format has a time of day, which a DATE cannot hold, the result is a TIMESTAMP.", example{"to_date('4 Mar 2024', 'd MMM yyyy')", "2024-03-04"}, []form{
		{params{text, constant(text)}, readingLetters(vec.Date)},
	}},
	{"date", "`CAST(x AS DATE)`.", example{"date(TIMESTAMP '2024-03-04T09:30')", "2024-03-04"}, []form{
		{params{instant}, bindDate},
		{params{text}, bindDate},
	}},
	{"epoch_ms", "The TIMESTAMP so many milliseconds after 1970 or, given a time, that count, rounded down.", example{"epoch_ms(1500)", "1970-01-01T00:00:01.500000Z"}, []form{
		{params{integer}, fromEpoch(1e6, vec.Timestamp)},
		{params{instant}, toEpoch(1e6)},
	}},
	{"epoch_us", "`epoch_ms` in microseconds.", example{"epoch_us(TIMESTAMP '1970-01-01T00:00:02')", "2000000"}, []form{
		{params{integer}, fromEpoch(1e3, vec.Timestamp)},
		{params{instant}, toEpoch(1e3)},
	}},
	{"epoch_ns", "`epoch_ms` in nanoseconds. It makes a TIMESTAMP_NS.", example{"epoch_ns(7)", "1970-01-01T00:00:00.000000007Z"}, []form{
		{params{integer}, fromEpoch(1, vec.TimestampNS)},
		{params{instant}, toEpoch(1)},
	}},
	{"make_date", "The DATE so many days after 1970-01-01, or that of a year, month and day.", example{"make_date(2024, 2, 29)", "2024-02-29"}, []form{
		{params{integer}, fromEpoch(vec.Date.TickNanos(), vec.Date)},
		{params{integer, integer, integer}, checked(vec.Date, within(vec.Date, eachRow(makeDate)), undefined)},
	}},
	{"make_timestamp", "The time so many microseconds after 1970, or that of a year, month, day, hour, minute and seconds.", example{"make_timestamp(2024, 3, 4, 9, 30, 1.5)", "2024-03-04T09:30:01.500000Z"}, []form{
		{params{integer}, fromEpoch(1e3, vec.Timestamp)},
		{params{integer, integer, integer, integer, integer, double}, checked(vec.Timestamp, eachRow(makeTimestamp), undefined)},
	}},
	{"timestamp_shuffle", "A random time from one time through another.", example{"year(timestamp_shuffle('2024-01-01', '2024-12-31'))", "2024"}, []form{
		{params{timestamp, timestamp}, bindShuffle},
	}},
	{"systimestamp clock_timestamp", "The time at which the row is computed. Unlike `now()`, it moves on during a statement and cannot bound a scan.", example{"systimestamp() > '2024-01-01'", "true"}, []form{
		{nil, readingClock(vec.Timestamp, 1)},
	}},
	{"systimestamp_ns", "`systimestamp()` as a TIMESTAMP_NS.", example{"typeof(systimestamp_ns())", "TIMESTAMP_NS"}, []form{
		{nil, readingClock(vec.TimestampNS, 1)},
	}},
	{"sysdate", "`systimestamp()` rounded down to a millisecond.", example{"micros(sysdate())", "0"}, []form{
		{nil, readingClock(vec.Timestamp, 1e3)},
	}},
	{"pg_postmaster_start_time", "The time at which the program started.", example{"pg_postmaster_start_time() <= now()", "true"}, []form{
		{nil, fixed(vec.IntValue(vec.Timestamp, time.Now().UnixMicro()))},
	}},
}}

// spans are the units of date_trunc, dateadd and date_diff.
var spans = map[string]calendar.Stride{
	"nanosecond":  {N: 1, Unit: calendar.Nanosecond},
	"microsecond": {N: 1, Unit: calendar.Microsecond},
	"millisecond": {N: 1, Unit: calendar.Millisecond},
	"second":      {N: 1, Unit: calendar.Second},
	"minute":      {N: 1, Unit: calendar.Minute},
	"hour":        {N: 1, Unit: calendar.Hour},
	"day":         {N: 1, Unit: calendar.Day},
	"week":        {N: 1, Unit: calendar.Week},
	"month":       {N: 1, Unit: calendar.Month},
	"quarter":     {N: 3, Unit: calendar.Month},
	"year":        {N: 1, Unit: calendar.Year},
	"decade":      {N: 10, Unit: calendar.Year},
	"century":     {N: 100, Unit: calendar.Year},
	"millennium":  {N: 1000, Unit: calendar.Year},
}

// unitAliases holds the other names of units and fields, apart from plurals in s.
var unitAliases = map[string]string{
	"ns": "nanosecond", "us": "microsecond", "usec": "microsecond", "ms": "millisecond", "msec": "millisecond",
	"sec": "second", "min": "minute", "hr": "hour", "mon": "month", "yr": "year",
	"centuries": "century", "millennia": "millennium",
	"dayofmonth": "day", "dayofweek": "dow", "weekday": "dow", "dayofyear": "doy", "weekofyear": "week",
}

// unitName returns the usual name of a unit or field.
func unitName(written string) string {
	name := strings.ToLower(written)
	singular := strings.TrimSuffix(name, "s")
	return cmp.Or(unitAliases[name], unitAliases[singular], singular)
}

// lookUpUnit finds a call's first argument among units.
func lookUpUnit[T any](c *call, units map[string]T) (T, error) {
	name := c.Args[0].Const.Text
	unit, ok := units[unitName(name)]
	if !ok {
		return unit, fmt.Errorf("%s has no unit '%s': expected one of %s", c.Name, name, strings.Join(slices.Sorted(maps.Keys(units)), ", "))
	}
	return unit, nil
}

// strideOfUnit reads a call's first argument, which is a word or a letter.
func strideOfUnit(c *call) (calendar.Stride, error) {
	if stride, err := calendar.ParseStride(c.Args[0].Const.Text); err == nil && stride.N == 1 {
		return stride, nil
	}
	stride, err := lookUpUnit(c, spans)
	if err != nil {
		err = fmt.Errorf("%w, or a letter: n, u, T, s, m, h, d, w, M, y", err)
	}
	return stride, err
}

// TimeTypeOf returns the timestamp type that holds the text of a time exactly.
func TimeTypeOf(text string) vec.Type { return timeTypeOf(text, vec.Timestamp) }

func ticksPerDay(t vec.Type) divide.Divisor { return divide.By(vec.Date.TickNanos() / t.TickNanos()) }

// finestTime gives the parameters at some places the finest of their types of
// time, and returns it. Places past the last argument are ignored.
func (c *call) finestTime(places ...int) vec.Type {
	places = slices.DeleteFunc(places, func(i int) bool { return i >= len(c.Params) })
	t := vec.Date
	for _, i := range places {
		t = max(t, c.Params[i])
	}
	for _, i := range places {
		c.Params[i] = t
	}
	return t
}

// fromEpoch makes a time of a count of so many nanoseconds.
func fromEpoch(nanos int64, result vec.Type) binder {
	return monotonic(result, rescale(nanos, result.TickNanos()), overflow)
}

// toEpoch is the inverse of [fromEpoch].
func toEpoch(nanos int64) binder {
	return func(c *call) (*Scalar, error) {
		return monotonic(vec.Long, rescale(c.Params[0].TickNanos(), nanos), overflow)(c)
	}
}

// fromSeconds rounds to the nearest microsecond, as a double only comes near
// the decimal that was meant.
func fromSeconds(dst []int64, src []float64) bool {
	all := true
	for i, x := range src {
		whole, fraction := math.Modf(x)
		var ok bool
		dst[i], ok = calendar.Compose(int64(whole), 1e6, int64(math.RoundToEven(fraction*1e6)))
		all = all && ok && math.Abs(x) < -math.MinInt64
	}
	return all
}

func bindDate(c *call) (*Scalar, error) { return Cast(c.Params[0], vec.Date, false) }

func makeDate(args []*vec.Vector, row int) (int64, bool) {
	year, month, day := args[0].Ints[row], args[1].Ints[row], args[2].Ints[row]
	return calendar.Days(year, month, day), year == int64(int32(year)) && calendar.ValidDate(year, month, day)
}

func makeTimestamp(args []*vec.Vector, row int) (int64, bool) {
	day, valid := makeDate(args, row)
	hour, minute, seconds := args[3].Ints[row], args[4].Ints[row], args[5].Floats[row]
	t, fits := calendar.Compose((day*24+hour)*60+minute, 60e6, int64(math.RoundToEven(seconds*1e6)))
	return t, valid && fits && uint64(hour) < 24 && uint64(minute) < 60 && seconds >= 0 && seconds <= 60
}

func bindShuffle(c *call) (*Scalar, error) {
	t := c.finestTime(0, 1)
	a, aKnown := c.constant(0)
	if b, bKnown := c.constant(1); aKnown && bKnown {
		return drawing(t, len(c.Args), uniform(min(a.Int, b.Int), max(a.Int, b.Int)))(c)
	}
	s, err := plain(t, eachPair(func(a, b int64) (int64, bool) {
		offset := rand.Uint64()
		if choices := uint64(max(a, b)-min(a, b)) + 1; choices != 0 {
			offset, _ = bits.Mul64(offset, choices)
		}
		return min(a, b) + int64(offset), true
	}))(c)
	s.Volatile = true
	return s, err
}

// readingClock gives each batch the system's time, in whole steps of ticks.
func readingClock(t vec.Type, step int64) binder {
	return func(*call) (*Scalar, error) {
		s := stateless(t, func(out *vec.Vector, _ []*vec.Vector) error {
			now, err := calendar.FromTime(time.Now(), t.TickNanos())
			out.Fill(vec.IntValue(t, now-now%step), out.Len())
			return err
		})
		s.Volatile = true
		return s, nil
	}
}
