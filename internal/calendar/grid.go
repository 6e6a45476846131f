package calendar

import (
	"fmt"
	"math"
	"time"

	"github.com/tsdb/tsdb/internal/divide"
)

// GridSpec describes a [Grid].
type GridSpec struct {
	Stride Stride
	Tick   int64
	// Zone is UTC if nil. Strides in days or longer units follow its calendar.
	// Shorter ones align to its standard offset and stay evenly spaced.
	Zone *time.Location
	// Offset moves every boundary, the origin included.
	Offset time.Duration
	// Origin is a boundary, if HasOrigin. Otherwise buckets count from
	// 1970-01-01 in Zone, and weeks from the Monday before it.
	Origin    int64
	HasOrigin bool
}

// Grid divides all time into half-open buckets.
type Grid struct {
	spec GridSpec

	// Evenly spaced buckets start phase ticks after each multiple of width.
	even  bool
	width divide.Divisor
	phase int64

	// Others start whole strides from a reading of the zone's clocks: that of
	// clock seconds and nanos after the midnight of day. With the offset in it,
	// clock may be negative or exceed a day.
	day, clock, nanos int64
}

// firstMonday is the day from which weeks count.
const firstMonday = -3

// NewGrid checks a specification and returns its grid.
func NewGrid(spec GridSpec) (Grid, error) {
	if spec.Zone == nil || spec.Tick == nanosPerDay {
		spec.Zone = time.UTC
	}
	stride := spec.Stride
	g := Grid{spec: spec, even: stride.Unit < Day || stride.Unit < Month && spec.Zone == time.UTC}
	width, ok := stride.Ticks(spec.Tick)
	switch {
	case stride.N <= 0:
		return Grid{}, fmt.Errorf("stride '%s' is not positive", stride)
	case !ok && width == math.MaxInt64, stride.Unit >= Day && stride.N > math.MaxInt32:
		return Grid{}, fmt.Errorf("stride '%s' is too long", stride)
	case g.even && !ok:
		return Grid{}, fmt.Errorf("stride '%s' is not a multiple of the time's precision, %s", stride, time.Duration(spec.Tick))
	case int64(spec.Offset)%spec.Tick != 0:
		return Grid{}, fmt.Errorf("offset %s is not a multiple of the time's precision, %s", spec.Offset, time.Duration(spec.Tick))
	case g.even:
		g.width = divide.By(width)
	}
	return g.anchored(), nil
}

// From returns g with another origin.
func (g Grid) From(origin int64) Grid {
	g.spec.Origin, g.spec.HasOrigin = origin, true
	return g.anchored()
}

// anchored returns g with the place of its boundaries worked out.
func (g Grid) anchored() Grid {
	spec := &g.spec
	g.day, g.clock, g.nanos = 0, 0, 0
	if spec.Stride.Unit == Week {
		g.day = firstMonday
	}
	if g.even {
		origin := spec.Origin
		if !spec.HasOrigin {
			origin, _ = join(g.day*secondsPerDay-standardOffset(spec.Zone), 0, spec.Tick)
		}
		g.phase = g.width.Mod(g.width.Mod(origin) - g.width.Value() + g.width.Mod(int64(spec.Offset)/spec.Tick))
		return g
	}
	if spec.HasOrigin {
		var sec int64
		sec, g.nanos = split(spec.Origin, spec.Tick)
		g.day, g.clock = divide.Floor(sec+offsetAt(spec.Zone, sec), secondsPerDay)
		if sec == firstInstant(spec.Zone, g.day*secondsPerDay) {
			g.clock = 0 // the start of a day means midnight, even a skipped one
		}
	}
	seconds, nanos := divide.Floor(g.nanos+int64(spec.Offset), 1e9)
	g.clock, g.nanos = g.clock+seconds, nanos
	return g
}

// Bucket returns the bounds of the bucket that holds t: start <= t < end. They
// saturate at the ends of int64.
func (g Grid) Bucket(t int64) (start, end int64) {
	if !g.even {
		return g.calendarBucket(t)
	}
	into := elapsed(t, g.width, g.phase)
	start, end = t-into, t+(g.width.Value()-into)
	if start > t {
		start = math.MinInt64
	}
	if end < t {
		end = math.MaxInt64
	}
	return start, end
}

// elapsed returns how far t lies into its evenly spaced bucket.
func elapsed(t int64, width divide.Divisor, phase int64) int64 {
	into := width.Mod(t) - phase
	return into + into>>63&width.Value()
}

func (g *Grid) calendarBucket(t int64) (start, end int64) {
	sec, nanos := split(t, g.spec.Tick)
	if nanos < g.nanos {
		sec--
	}
	// The date gives a near guess. Short months and clock changes can put it
	// one out, and a zone that skipped a day has an empty bucket.
	k := g.strides(sec)
	start, end = g.boundary(k), g.boundary(k+1)
	for ; start > sec; k-- {
		start, end = g.boundary(k-1), start
	}
	for ; end <= sec; k++ {
		start, end = end, g.boundary(k+2)
	}
	start, _ = join(start, g.nanos, g.spec.Tick)
	end, _ = join(end, g.nanos, g.spec.Tick)
	return start, end
}

// strides estimates the number of the bucket that holds a second.
func (g *Grid) strides(sec int64) (k int64) {
	day, _ := divide.Floor(sec+offsetAt(g.spec.Zone, sec)-g.clock, secondsPerDay)
	if months := g.spec.Stride.Months(); months > 0 {
		k, _ = divide.Floor(MonthOf(day)-MonthOf(g.day), months)
		return k
	}
	days, _ := g.spec.Stride.Ticks(nanosPerDay)
	k, _ = divide.Floor(day-g.day, days)
	return k
}

// boundary returns the second in which bucket k starts.
func (g *Grid) boundary(k int64) int64 {
	days, _ := g.spec.Stride.Ticks(nanosPerDay)
	day := AddMonths(g.day+k*days, k*g.spec.Stride.Months())
	return firstInstant(g.spec.Zone, day*secondsPerDay+g.clock)
}

// Floor sets each dst[i] to the start of the bucket that holds src[i].
func (g Grid) Floor(dst, src []int64) {
	dst = dst[:len(src)]
	if g.FollowsMonths() {
		g.floorByMonths(dst, src, g.spec.Stride.Months())
		return
	}
	if !g.even {
		g.floorByCalendar(dst, src)
		return
	}
	width, phase := g.width, g.phase
	start, length := int64(0), uint64(0) // of the last bucket, in which sorted times stay
	for i, t := range src {
		if t < start || uint64(t-start) >= length {
			if start, length = t-elapsed(t, width, phase), uint64(width.Value()); start > t {
				start, length = math.MinInt64, 0
			}
		}
		dst[i] = start
	}
}

// FollowsMonths reports whether every bucket starts with a month of UTC, and every year with a bucket.
func (g Grid) FollowsMonths() bool {
	months := g.spec.Stride.Months()
	if months <= 0 || 12%months != 0 || g.spec.Zone != time.UTC || g.clock != 0 || g.nanos != 0 || g.spec.Tick == nanosPerDay {
		return false
	}
	_, month, day := Civil(g.day)
	return day == 1 && (month-1)%months == 0
}

func (g *Grid) floorByMonths(dst, src []int64, months int64) {
	var firstMonth [13]int64 // of the bucket, by month
	for month := range int64(12) {
		firstMonth[month+1] = month - month%months + 1
	}
	day := divide.By(nanosPerDay / g.spec.Tick)
	lastDay, start := int64(math.MinInt64), int64(0)
	for i, t := range src {
		if today := day.Floor(t); today != lastDay {
			year, month, dayOfMonth := Civil(today)
			first := today - dayOfMonth + 1
			if months > 1 {
				first = Days(year, firstMonth[month], 1)
			}
			start, _ = Compose(first, day.Value(), 0)
			lastDay = today
		}
		dst[i] = start
	}
}

func (g *Grid) floorByCalendar(dst, src []int64) {
	// Sorted times stay in the last bucket. Others mostly fall in one of the
	// few met before, which are remembered by the day that led to them.
	var last struct{ start, end int64 }
	var known [256]struct{ start, end int64 }
	day := divide.By(nanosPerDay / g.spec.Tick)
	for i, t := range src {
		if t < last.start || t >= last.end {
			b := &known[uint8(day.Floor(t))]
			if t < b.start || t >= b.end {
				b.start, b.end = g.calendarBucket(t)
			}
			last = *b
		}
		dst[i] = last.start
	}
}

// Starting returns the times whose buckets start at one of some times.
func (g Grid) Starting(starts Ranges) Ranges {
	times := make([]Range, len(starts))
	for i, r := range starts {
		start, end := g.Bucket(r.First)
		if start < r.First {
			start = end
		}
		if _, end = g.Bucket(r.Last); end < math.MaxInt64 {
			end--
		}
		times[i] = Range{start, end}
	}
	return Union(times)
}

// String describes g in the words of SAMPLE BY.
func (g Grid) String() string {
	text := g.spec.Stride.String()
	if g.spec.HasOrigin {
		text += " FROM '" + string(AppendTime(nil, g.spec.Origin, g.spec.Tick)) + "'"
	}
	if g.spec.Zone != time.UTC {
		text += " TIME ZONE '" + g.spec.Zone.String() + "'"
	}
	if g.spec.Offset != 0 {
		text += " WITH OFFSET " + g.spec.Offset.String()
	}
	return text
}
