package fn

import (
	"bytes"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var timeZones = family{"Time zones", []function{
	{"to_timezone", "What a zone's clocks show at a time, as a timestamp. `ts AT TIME ZONE zone` is the same. An integer is microseconds since 1970.", example{"to_timezone('2024-07-01T12:00', 'Europe/Berlin')", "2024-07-01T14:00:00.000000Z"}, []form{
		{params{timestamp, text}, converting(0, (*calendar.Clock).Local)},
		{params{integer, text}, converting(0, (*calendar.Clock).Local)},
	}},
	{"timezone", "`to_timezone` with the zone first.", example{"timezone('-05:00', '2024-07-01T12:00')", "2024-07-01T07:00:00.000000Z"}, []form{
		{params{text, timestamp}, converting(1, (*calendar.Clock).Local)},
	}},
	{"to_utc", "The time at which a zone's clocks show a timestamp. One that a change of the clocks repeats or skips takes the offset from before the change.", example{"to_utc('2024-07-01T14:00', 'Europe/Berlin')", "2024-07-01T12:00:00.000000Z"}, []form{
		{params{timestamp, text}, converting(0, (*calendar.Clock).UTC)},
		{params{integer, text}, converting(0, (*calendar.Clock).UTC)},
	}},
}}

// converting moves the time that is argument i by the zone that is the other.
func converting(i int, convert func(*calendar.Clock, int64) (int64, bool)) binder {
	return func(c *call) (*Scalar, error) {
		if _, err := c.zone(1 - i); err != nil {
			return nil, err
		}
		t, oneZone := max(c.Params[i], vec.Timestamp), c.Args[1-i].Const != nil
		s := strict(t, func() kernel {
			known := clocks{tick: t.TickNanos()}
			return func(out *vec.Vector, args []*vec.Vector) error {
				for row, x := range args[i].Ints {
					if out.IsNull(row) {
						continue
					}
					if !oneZone || known.present == nil {
						if err := known.choose(textAt(args[1-i], row)); err != nil {
							return &RowError{row, err}
						}
					}
					var fits bool
					if out.Ints[row], fits = convert(known.present, x); !fits {
						return &RowError{row, overflow(c, args, row)}
					}
				}
				return nil
			}
		})
		s.CanFail = true
		return s, nil
	}
}

// maxClocks is more than there are named zones. Offsets are many more, and
// each clock takes 3 KB.
const maxClocks = 1024

// clocks holds the zones that a body has met.
type clocks struct {
	tick    int64
	byName  map[string]*calendar.Clock
	present *calendar.Clock
	name    []byte // of the present one
}

func (c *clocks) choose(name []byte) error {
	if c.present != nil && bytes.Equal(name, c.name) {
		return nil
	}
	c.name = append(c.name[:0], name...)
	if c.present = c.byName[string(name)]; c.present != nil {
		return nil
	}
	zone, err := calendar.LoadZone(string(name))
	if err != nil {
		return err
	}
	if c.byName == nil || len(c.byName) == maxClocks {
		c.byName = map[string]*calendar.Clock{}
	}
	c.present = calendar.NewClock(zone, c.tick)
	c.byName[string(name)] = c.present
	return nil
}
