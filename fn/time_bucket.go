package fn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var timeBuckets = family{"Buckets and periods", []function{
	{"date_trunc datetrunc", "The start of the `nanosecond`, `microsecond`, `millisecond`, `second`, `minute`, `hour`, `day`, `week` (a Monday), `month`, `quarter`, `year`, `decade`, `century` or `millennium` that holds a time, in UTC or in a zone.", example{"date_trunc('quarter', '2024-05-17')", "2024-04-01T00:00:00.000000Z"}, []form{
		{params{constant(text), timestamp, optional(constant(text))}, bindDateTrunc},
	}},
	{"timestamp_floor", "The start of the bucket in which SAMPLE BY puts a time, given its stride and perhaps an origin (or NULL), an offset and a zone.", example{"timestamp_floor('15m', '2024-03-04T09:44')", "2024-03-04T09:30:00.000000Z"}, []form{
		{params{constant(text), timestamp, optional(constant(timestamp))}, bindTimestampFloor},
		{params{constant(text), timestamp, timestamp, constant(text), optional(text)}, bindTimestampFloor},
	}},
	{"timestamp_ceil", "The end of the bucket that holds a time, so a time on a boundary moves to the next. A stride of one tick changes nothing.", example{"timestamp_ceil('h', '2024-03-04T09:44')", "2024-03-04T10:00:00.000000Z"}, []form{
		{params{constant(text), timestamp}, bindTimestampCeil},
	}},
	{"time_bucket", "The start of the bucket of some width that holds a time. Buckets count from 2000-01-03, a Monday, or months from 2000-01-01, unless an origin, an offset or a zone follows.", example{"time_bucket(INTERVAL '2 hours', '2024-03-04T09:44')", "2024-03-04T08:00:00.000000Z"}, []form{
		{params{constant(interval), instant}, bindTimeBucket},
		{params{constant(interval), timestamp, constant(timestamp)}, bindTimeBucket},
		{params{constant(interval), timestamp, constant(interval)}, bindTimeBucket},
		{params{constant(interval), timestamp, constant(text)}, bindTimeBucket},
	}},
	{"date_bin", "The start of the bucket that holds a time, given a width without months and an origin.", example{"date_bin('15 minutes', '2024-03-04T09:44', '2024-01-01T00:05')", "2024-03-04T09:35:00.000000Z"}, []form{
		{params{constant(interval), timestamp, constant(timestamp)}, bindDateBin},
	}},
	{"in_periods", "Whether an interval literal selects a time, with the last argument as `$now`. `ts IN '...'` is short for it.", example{"in_periods('2024-03-09', '2024-03#weekend', now())", "true"}, []form{
		{params{instant, constant(text), constant(timestamp)}, bindInPeriods},
	}},
}}

func bindDateTrunc(c *call) (*Scalar, error) {
	stride, err := lookUpUnit(c, spans)
	if err != nil {
		return nil, err
	}
	t := c.Params[1]
	spec := calendar.GridSpec{Stride: stride, Tick: t.TickNanos()}
	if spec.Zone, err = c.zone(2); err != nil {
		return nil, err
	}
	switch {
	case stride.Unit == calendar.Nanosecond:
		spec.Stride = calendar.Stride{N: spec.Tick, Unit: calendar.Nanosecond}
	case stride.N >= 100: // centuries and millennia begin with a year 1
		countFrom(&spec, calendar.Days(2001, 1, 1))
	}
	return flooring(t, spec)
}

// zone returns the zone that a constant argument names, or else UTC.
func (c *call) zone(i int) (*time.Location, error) {
	if name, ok := c.constant(i); ok {
		return calendar.LoadZone(name.Text)
	}
	return time.UTC, nil
}

// countFrom makes the start of a day, in a grid's zone, its origin.
func countFrom(spec *calendar.GridSpec, day int64) {
	spec.Origin, _ = calendar.DayBounds(day, spec.Zone, spec.Tick)
	spec.HasOrigin = true
}

// strideOf reads a call's first argument as a stride for times of type t. One
// that divides a tick is as good as the tick.
func strideOf(c *call, t vec.Type) (calendar.Stride, error) {
	stride, err := calendar.ParseStride(c.Args[0].Const.Text)
	if err == nil && stride.Unit == calendar.Nanosecond && t.TickNanos()%stride.N == 0 {
		stride.N = t.TickNanos()
	}
	return stride, err
}

func bindTimestampFloor(c *call) (_ *Scalar, err error) {
	t := c.finestTime(1, 2)
	if slices.ContainsFunc(c.Args[2:], func(arg Arg) bool { return arg.Const == nil }) {
		return nil, errors.New("the origin and the zone of timestamp_floor must be constants")
	}
	origin, ok := c.constant(2)
	spec := calendar.GridSpec{Tick: t.TickNanos(), Origin: origin.Int, HasOrigin: ok}
	if spec.Stride, err = strideOf(c, t); err != nil {
		return nil, err
	}
	if offset, ok := c.constant(3); ok {
		if spec.Offset, err = calendar.ParseOffset(offset.Text); err != nil {
			return nil, err
		}
	}
	if spec.Zone, err = c.zone(4); err != nil {
		return nil, err
	}
	s, err := flooring(t, spec)
	s.Strict = len(c.Args) <= 3 // a longer call may have NULL for an origin or a zone
	return s, err
}

// flooring returns the function that finds the bucket of its second argument.
func flooring(t vec.Type, spec calendar.GridSpec) (*Scalar, error) {
	grid, err := calendar.NewGrid(spec)
	return &Scalar{Result: t, Strict: true, Total: true, Grid: &grid, New: func() Body {
		floor := grid.Floor
		if grid.FollowsMonths() {
			floor = newMonthFloor(t, spec.Stride.Months(), floor)
		}
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			floor(withNullsOf(out, t, args[1:2], n).Ints, args[1].Ints)
			return nil
		}
	}}, err
}

// newMonthFloor returns a quicker floor for buckets of months that divide the year.
func newMonthFloor(t vec.Type, months int64, general func(dst, times []int64)) func(dst, times []int64) {
	firstDays := newDayTable(t, func(days int64) int64 {
		year, month, _ := calendar.Civil(days)
		return calendar.Days(year, month-(month-1)%months, 1)
	})
	return func(dst, times []int64) {
		firstDays.fill(dst, times)
		if perDay := firstDays.perDay.Value(); allWithin(dst, math.MaxInt64/perDay) {
			scaleInts(dst, dst, perDay)
		} else {
			general(dst, times)
		}
	}
}

func bindTimestampCeil(c *call) (*Scalar, error) {
	t := c.Params[1]
	stride, err := strideOf(c, t)
	if err != nil {
		return nil, err
	}
	if ticks, _ := stride.Ticks(t.TickNanos()); ticks == 1 && stride.Unit <= calendar.Microsecond && stride.N <= t.TickNanos() {
		return plain(t, unary(identity[int64]))(c)
	}
	grid, err := calendar.NewGrid(calendar.GridSpec{Stride: stride, Tick: t.TickNanos()})
	if err != nil {
		return nil, err
	}
	return checked(t, unary(func(dst, src []int64) bool {
		var start, end int64
		fits := true
		for i, x := range src {
			if x < start || x >= end {
				start, end = grid.Bucket(x)
				fits = fits && end < math.MaxInt64
			}
			dst[i] = end
		}
		return fits
	}), overflow)(c)
}

// widthOf reads a call's first argument, an INTERVAL, as a stride.
func widthOf(c *call) (calendar.Stride, error) {
	width, ok := c.constant(0)
	switch months, micros := width.Interval(); {
	case !ok:
		return calendar.Stride{}, fmt.Errorf("the width of %s is not an INTERVAL: '%.80s'", c.Name, c.Args[0].Const.Text)
	case months > 0 && micros == 0:
		return calendar.Stride{N: months, Unit: calendar.Month}, nil
	case months != 0 || micros <= 0:
		return calendar.Stride{}, fmt.Errorf("the width of %s must be positive, and be either all months or none", c.Name)
	case micros%microsInDay == 0:
		return calendar.Stride{N: micros / microsInDay, Unit: calendar.Day}, nil
	default:
		return calendar.Stride{N: micros, Unit: calendar.Microsecond}, nil
	}
}

func bindTimeBucket(c *call) (_ *Scalar, err error) {
	spec := calendar.GridSpec{Zone: time.UTC}
	if spec.Stride, err = widthOf(c); err != nil {
		return nil, err
	}
	if spec.Stride.Unit < calendar.Day {
		c.Params[1] = max(c.Params[1], vec.Timestamp)
	}
	if len(c.Args) == 3 {
		if err := placeBuckets(c, &spec); err != nil {
			return nil, err
		}
	}
	spec.Tick = c.Params[1].TickNanos()
	switch {
	case spec.Stride.Unit == calendar.Month && spec.HasOrigin: // only its month counts
		year, month, _ := calendar.Civil(ticksPerDay(c.Params[1]).Floor(spec.Origin))
		countFrom(&spec, calendar.Days(year, month, 1))
	case spec.Stride.Unit == calendar.Month:
		countFrom(&spec, calendar.Days(2000, 1, 1))
	case !spec.HasOrigin:
		countFrom(&spec, calendar.Days(2000, 1, 3))
	}
	return flooring(c.Params[1], spec)
}

// placeBuckets reads the third argument of time_bucket: a zone, an offset or an
// origin. Text may be any of them.
func placeBuckets(c *call, spec *calendar.GridSpec) (err error) {
	if written := c.Args[2].Const; written.Type.IsText() {
		if spec.Zone, err = calendar.LoadZone(written.Text); err == nil {
			c.Params[2] = written.Type
			return nil
		}
		spec.Zone, c.Params[2] = time.UTC, TimeTypeOf(written.Text)
		if _, isTime := c.constant(2); !isTime {
			c.Params[2] = vec.Interval
		}
	}
	if c.Params[2] != vec.Interval {
		c.finestTime(1, 2)
		origin, ok := c.constant(2)
		spec.Origin, spec.HasOrigin = origin.Int, ok
		return nil
	}
	offset, ok := c.constant(2)
	if !ok {
		return err
	}
	months, micros := offset.Interval()
	nanos, fits := calendar.Compose(micros, 1e3, 0)
	if spec.Offset = time.Duration(nanos); months != 0 || !fits {
		return errors.New("the offset of time_bucket must have no months, and be under 292 years: give an origin instead")
	}
	return nil
}

func bindDateBin(c *call) (*Scalar, error) {
	if stride, _ := widthOf(c); stride.Unit == calendar.Month {
		return nil, errors.New("the width of date_bin must have no months: use time_bucket")
	}
	if _, ok := c.constant(2); !ok {
		return nil, fmt.Errorf("the origin of date_bin is not a time: '%.80s'", c.Args[2].Const.Text)
	}
	return bindTimeBucket(c)
}
