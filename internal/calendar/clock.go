package calendar

import (
	"math"
	"time"

	"github.com/tsdb/tsdb/internal/divide"
)

// Clock converts between instants and what a zone's clocks show. It remembers
// the offsets that it has met, and so belongs to one goroutine.
type Clock struct {
	zone      *time.Location
	perSecond divide.Divisor
	known     [128]era // by a second that led to each, in steps of 97 days
}

// era is the seconds from start to before end, in which a zone keeps one offset.
type era struct{ start, end, offset int64 }

// NewClock returns a zone's clock for times whose tick is at most a second.
func NewClock(zone *time.Location, tick int64) *Clock {
	return &Clock{zone: zone, perSecond: divide.By(1e9 / tick)}
}

func (c *Clock) eraOf(sec int64) *era {
	e := &c.known[sec>>23&int64(len(c.known)-1)]
	if sec < e.start || sec >= e.end {
		*e = findEra(c.zone, sec)
	}
	return e
}

func findEra(zone *time.Location, sec int64) era {
	local := time.Unix(sec, 0).In(zone)
	_, offset := local.Zone()
	e := era{math.MinInt64, math.MaxInt64, int64(offset)}
	start, end := local.ZoneBounds()
	if !start.IsZero() {
		e.start = start.Unix()
	}
	if !end.IsZero() {
		e.end = end.Unix()
	}
	return e
}

// Local returns what the clocks show at an instant, and whether that fits.
func (c *Clock) Local(t int64) (int64, bool) {
	return Compose(c.eraOf(c.perSecond.Floor(t)).offset, c.perSecond.Value(), t)
}

// UTC is the inverse of [Clock.Local]. A reading that a change of the clocks
// repeats or skips takes the offset from before the change.
func (c *Clock) UTC(wall int64) (int64, bool) {
	sec := c.perSecond.Floor(wall)
	e := c.eraOf(sec - secondsPerDay) // no offset reaches a day
	offset := e.offset
	if sec-offset >= e.end {
		after := offsetAt(c.zone, sec-offset)
		if offsetAt(c.zone, sec-after) == after {
			offset = after
		}
	}
	return Compose(-offset, c.perSecond.Value(), wall)
}
