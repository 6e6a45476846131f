package govalue

import (
	"database/sql/driver"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/vec"
)

// boxBytes is about what a value takes once it can be put in an interface.
const boxBytes = 8

var truths = []bool{false, true}

// smallIntegers holds the integers that gauges, codes and counts mostly are.
var smallIntegers = sync.OnceValue(func() []int64 {
	values := make([]int64, 1024)
	for i := range values {
		values[i] = int64(i)
	}
	return values
})

// Values stores a row as database/sql wants it from a driver.
func (b *Batch) Values(row int, dest []driver.Value) {
	at := b.boxFrom(row)
	for i := range b.boxed {
		if w := &b.boxed[i]; w.has(row) {
			dest[i] = w.at(at)
		} else {
			dest[i] = b.columns[i].value(row)
		}
	}
}

// scanBoxes is [Batch.Scan] for a row of interfaces, and refuses any other.
func (b *Batch) scanBoxes(row int, dest []any) bool {
	if !b.isBoxed(row) && slices.ContainsFunc(dest, func(target any) bool { return !isInterface(target) }) {
		return false
	}
	at := b.boxFrom(row)
	for i := range b.boxed {
		switch p, _ := dest[i].(*any); {
		case p == nil:
			return false
		case b.boxed[i].has(row):
			*p = b.boxed[i].at(at)
		case b.columns[i].Type.IsArray():
			return false
		default:
			*p = b.columns[i].value(row)
		}
	}
	return true
}

func isInterface(target any) bool {
	_, ok := target.(*any)
	return ok
}

func (b *Batch) isBoxed(row int) bool { return b.boxedLo <= row && row < b.boxedHi }

// boxFrom returns the place of a row in b.boxed, which it moves there if need be.
func (b *Batch) boxFrom(row int) int {
	if !b.isBoxed(row) {
		b.moveBoxes(row)
	}
	return row - b.boxedLo
}

func (b *Batch) moveBoxes(lo int) {
	b.boxedLo, b.boxedHi = lo, min(lo+windowRows(len(b.columns)*boxBytes), b.Rows)
	b.boxed = vec.Sized(b.boxed, len(b.columns))
	for i := range b.columns {
		b.boxed[i] = b.columns[i].box(lo, b.boxedHi)
	}
}

// boxedRows is some rows of a column. It has none of a type that Go lacks.
type boxedRows struct {
	boxes
	valid vec.Mask // of the whole column, or empty
}

// has reports whether a row of the column is among the boxes, and not NULL.
func (r *boxedRows) has(row int) bool {
	return r.typ != nil && (len(r.valid) == 0 || r.valid.Get(row))
}

// box copies rows lo to hi-1, with one allocation at most.
func (c *column) box(lo, hi int) boxedRows {
	rows := boxedRows{valid: c.Valid}
	switch {
	case c.Type == vec.Bool && c.asCodes(lo, hi, len(truths)):
		rows.boxes = newBoxes(truths, c.codes)
	case c.family == integers && c.asCodes(lo, hi, len(smallIntegers())):
		rows.boxes = newBoxes(smallIntegers(), c.codes)
	case c.family == integers:
		rows.boxes = newBoxes(slices.Clone(c.Ints[lo:hi]), nil)
	case c.family == floats:
		rows.boxes = newBoxes(slices.Clone(c.Floats[lo:hi]), nil)
	case c.family == texts && len(c.text.codes) > 0:
		rows.boxes = newBoxes(c.text.entries, c.text.codes[lo:hi])
	case c.family == texts:
		rows.boxes = newBoxes(slices.Clone(c.text.strings[lo:hi]), nil)
	case c.family == times:
		rows.boxes = c.boxTimes(lo, hi)
	}
	return rows
}

// asCodes puts integers in c.codes, if none is negative or reaches a limit.
func (c *column) asCodes(lo, hi, limit int) bool {
	codes := vec.Sized(c.codes, hi-lo)
	c.codes = codes
	for i, x := range c.Ints[lo:hi] {
		if uint64(x) >= uint64(limit) {
			return false
		}
		codes[i] = uint32(x)
	}
	return true
}

// boxTimes converts a time only once for all the neighbours that have it.
func (c *column) boxTimes(lo, hi int) boxes {
	ticks, codes, code := c.Ints[lo:hi], vec.Sized(c.codes, hi-lo), uint32(0)
	c.codes, codes[0] = codes, 0
	for i := 1; i < len(ticks); i++ {
		if ticks[i] != ticks[i-1] {
			code++
		}
		codes[i] = code
	}
	values := newTimes(int(code) + 1)
	for i, code := range codes {
		if i == 0 || code != codes[i-1] {
			values[code] = c.time(lo + i)
		}
	}
	if len(values) == len(codes) {
		codes = nil
	}
	return newBoxes(values, codes)
}
