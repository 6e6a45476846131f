package govalue

import (
	"reflect"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// family sorts SQL types by the Go type that holds their values as they are.
type family uint8

const (
	others family = iota
	integers
	floats
	texts
	times
)

func familyOf(t vec.Type) family {
	switch {
	case t.IsInteger():
		return integers
	case t.IsFloat():
		return floats
	case t.IsText():
		return texts
	case t.IsTimestamp(), t == vec.Date:
		return times
	}
	return others
}

// column is a copy on the Go heap of one vector of a result.
type column struct {
	family family
	// Vector has the type, the NULLs, and the values of all but text.
	vec.Vector
	text textColumn

	name   string
	origin origin
	flat   vec.Vector // scratch
	codes  []uint32   // scratch, of the rows that are boxed
	last   *decoder   // the latest that Scan needed
}

func (c *column) setType(t vec.Type) { c.Type, c.family = t, familyOf(t) }

func (c *column) copyFrom(src *vec.Vector, rows int) {
	c.Reset(c.Type)
	if c.family == texts {
		c.Valid = append(c.Valid, src.Valid...)
		c.text.copyFrom(src, &c.flat)
	} else {
		c.Append(src.Flat(&c.flat), 0, rows) // a dictionary would not last
	}
}

func (c *column) time(row int) time.Time {
	if c.Type == vec.Timestamp { // whose division is then by a constant
		return time.UnixMicro(c.Ints[row]).UTC()
	}
	if c.Type == vec.TimestampNS {
		return time.Unix(0, c.Ints[row]).UTC()
	}
	return calendar.ToTime(c.Ints[row], c.Type.TickNanos())
}

// ValueType returns the Go type in which database/sql gets the values of a SQL type.
func ValueType(t vec.Type) reflect.Type {
	switch t {
	case vec.Null:
		return reflect.TypeFor[any]()
	case vec.Bool:
		return reflect.TypeFor[bool]()
	case vec.Binary:
		return reflect.TypeFor[[]byte]()
	}
	samples := [...]any{others: "", integers: int64(0), floats: 0.0, texts: "", times: time.Time{}}
	return reflect.TypeOf(samples[familyOf(t)])
}

// value returns a row as database/sql's drivers do.
func (c *column) value(row int) any {
	switch {
	case c.IsNull(row):
		return nil
	case c.family == integers:
		return c.Ints[row]
	case c.family == floats:
		return c.Floats[row]
	case c.family == texts:
		return c.text.at(row)
	case c.family == times:
		return c.time(row)
	case c.Type == vec.Bool:
		return c.Ints[row] != 0
	case c.Type == vec.Binary:
		return c.printed(row)
	}
	return vec.BytesString(c.printed(row))
}
