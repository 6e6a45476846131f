package govalue

import (
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// chunkBytes is the size of the allocations that strings share. Smaller ones
// cost more allocations; larger ones let a kept string pin more memory.
const chunkBytes = 4 << 10

// column is a copy on the Go heap of one vector of a result.
type column struct {
	name string
	// Vector has the type, the NULLs and the values. Text is in texts.
	vec.Vector
	texts []string

	chunk   strings.Builder
	dict    vec.Dictionary
	entries []string // dict's text by code; empty until first met

	flat vec.Vector // scratch

	last *decoder // the latest that Scan needed
}

func (c *column) copyFrom(src *vec.Vector, rows int) {
	c.Reset(c.Type)
	if !c.Type.IsText() {
		c.Append(src.Flat(&c.flat), 0, rows) // a dictionary would not last
		return
	}
	c.Valid = append(c.Valid, src.Valid...)
	c.texts = vec.Sized(c.texts, rows)
	// A larger dictionary could cost more to forget than a batch costs to copy.
	if src.Dict != nil && src.Dict.Len() <= vec.BatchRows {
		c.copyCoded(src)
		return
	}
	for i := range c.texts {
		c.texts[i] = c.keep(src.Bytes(i))
	}
}

// copyCoded makes each entry's string once, and shares it among its rows.
func (c *column) copyCoded(src *vec.Vector) {
	if c.dict != src.Dict {
		c.dict, c.entries = src.Dict, vec.Sized(c.entries, src.Dict.Len())
		clear(c.entries)
	}
	for i := range c.texts {
		code := src.Codes[i]
		if c.entries[code] == "" {
			c.entries[code] = c.keep(c.dict.At(code))
		}
		c.texts[i] = c.entries[code]
	}
}

// keep returns a copy of text.
func (c *column) keep(text []byte) string {
	if len(text) > chunkBytes/4 {
		return string(text)
	}
	if c.chunk.Cap()-c.chunk.Len() < len(text) {
		// Chunks start small, since many results are a single row.
		size := min(max(2*c.chunk.Cap(), len(text)), chunkBytes)
		c.chunk.Reset()
		c.chunk.Grow(size)
	}
	start := c.chunk.Len()
	c.chunk.Write(text)
	return c.chunk.String()[start:]
}

func (c *column) isTime() bool { return c.Type.IsTimestamp() || c.Type == vec.Date }

func (c *column) time(row int) time.Time { return calendar.ToTime(c.Ints[row], c.Type.TickNanos()) }

// value returns a row as database/sql's drivers do.
func (c *column) value(row int) any {
	switch {
	case c.IsNull(row):
		return nil
	case c.Type.IsText():
		return c.texts[row]
	case c.Type.IsFloat():
		return c.Floats[row]
	case c.isTime():
		return c.time(row)
	case c.Type == vec.Bool:
		return c.Ints[row] != 0
	case c.Type.IsInteger():
		return c.Ints[row]
	case c.Type == vec.Binary:
		return c.printed(row)
	}
	return string(c.printed(row))
}
