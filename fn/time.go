package fn

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

var timeFamilies = []family{timeFunctions, timeParts}

var timeFunctions = family{"Dates and times", []function{
	{"date_trunc", "", example{}, []form{
		{params{constant(text), timestamp}, bindDateTrunc},
	}},
	{"timestamp_floor", "", example{}, []form{
		{params{constant(text), timestamp, optional(constant(timestamp))}, bindTimestampFloor},
	}},
	{"dateadd", "", example{}, []form{
		{params{constant(text), integer, timestamp}, bindDateAdd},
	}},
	{"to_timestamp", "", example{}, []form{
		{params{integer}, fromEpoch(1e9, vec.Timestamp)},
		{params{double}, checked(vec.Timestamp, unary(fromSeconds), overflow)},
	}},
	{"epoch_ms", "", example{}, []form{
		{params{integer}, fromEpoch(1e6, vec.Timestamp)},
		{params{instant}, toEpoch(1e6)},
	}},
	{"epoch_us", "", example{}, []form{
		{params{integer}, fromEpoch(1e3, vec.Timestamp)},
		{params{instant}, toEpoch(1e3)},
	}},
	{"epoch_ns", "", example{}, []form{
		{params{integer}, fromEpoch(1, vec.TimestampNS)},
		{params{instant}, toEpoch(1)},
	}},
	{"make_date", "", example{}, []form{
		{params{integer}, fromEpoch(vec.Date.TickNanos(), vec.Date)},
		{params{integer, integer, integer}, checked(vec.Date, within(vec.Date, makeDates), undefined)},
	}},
}}

// spans are the units of date_trunc and dateadd.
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

// lookUpUnit finds a call's first argument, which may be a plural, among units.
func lookUpUnit[T any](c *call, units map[string]T) (T, error) {
	name := c.Args[0].Const.Text
	unit, ok := units[strings.TrimSuffix(strings.ToLower(name), "s")]
	if !ok {
		return unit, fmt.Errorf("%s has no unit '%s': expected one of %s", c.Name, name, strings.Join(slices.Sorted(maps.Keys(units)), ", "))
	}
	return unit, nil
}

func ticksPerDay(t vec.Type) divide.Divisor { return divide.By(vec.Date.TickNanos() / t.TickNanos()) }

func bindDateTrunc(c *call) (*Scalar, error) {
	stride, err := lookUpUnit(c, spans)
	if err != nil {
		return nil, err
	}
	t := c.Params[1]
	spec := calendar.GridSpec{Stride: stride, Tick: t.TickNanos()}
	switch {
	case stride.Unit == calendar.Nanosecond:
		return plain(t, unary(identity[int64]))(c)
	case stride.N >= 100: // centuries and millennia begin with a year 1
		spec.Origin, spec.HasOrigin = calendar.Days(2001, 1, 1)*ticksPerDay(t).Value(), true
	}
	return flooring(t, spec)
}

func bindTimestampFloor(c *call) (*Scalar, error) {
	stride, err := calendar.ParseStride(c.Args[0].Const.Text)
	if err != nil {
		return nil, err
	}
	t := slices.Max(c.Params[1:])
	for i := range c.Params[1:] {
		c.Params[1+i] = t
	}
	origin, ok := c.constant(2)
	return flooring(t, calendar.GridSpec{Stride: stride, Tick: t.TickNanos(), Origin: origin.Int, HasOrigin: ok})
}

// flooring returns the function that finds the bucket of its second argument.
func flooring(t vec.Type, spec calendar.GridSpec) (*Scalar, error) {
	grid, err := calendar.NewGrid(spec)
	return stateless(t, func(out *vec.Vector, args []*vec.Vector) error {
		grid.Floor(out.Ints, args[1].Ints)
		return nil
	}), err
}

func bindDateAdd(c *call) (*Scalar, error) {
	symbol := c.Args[0].Const.Text
	if symbol == "u" { // QuestDB's spelling here, though not in a stride
		symbol = "U"
	}
	stride, err := calendar.ParseStride(symbol)
	if err != nil || stride.N != 1 {
		if stride, err = lookUpUnit(c, spans); err != nil {
			return nil, fmt.Errorf("%w, or a letter: n, u, T, s, m, h, d, w, M, y", err)
		}
	}
	return checked(c.Params[2], eachPair(adder(stride, c.Params[2])), overflow)(c)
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
	day := ticksPerDay(t)
	return func(n, x int64) (int64, bool) {
		months, ok := calendar.Compose(n, stride.Months(), 0)
		if !ok || months != int64(int32(months)) {
			return 0, false
		}
		return calendar.Compose(calendar.AddMonths(day.Floor(x), months), day.Value(), day.Mod(x))
	}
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

func makeDates(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	all := true
	for i := lo; i < hi; i++ {
		year, month, day := args[0].Ints[i], args[1].Ints[i], args[2].Ints[i]
		all = all && year == int64(int32(year)) && 1 <= month && month <= 12 && 1 <= day && day <= calendar.DaysIn(year, month)
		out.Ints[i] = calendar.Days(year, month, day)
	}
	return all
}
