package govalue

import (
	"database/sql/driver"
	"slices"
	"sync"
	"time"

	"github.com/tsdb/tsdb/vec"
)

// boxBytes is the size of an interface.
const boxBytes = 16

var (
	intBoxer    = newBoxer[int64]()
	floatBoxer  = newBoxer[float64]()
	stringBoxer = newBoxer[string]()
	timeBoxer   = newBoxer[time.Time]()
)

// smallIntegers holds the integers that gauges, codes and counts mostly are.
var smallIntegers = sync.OnceValue(func() *[1024]int64 {
	values := new([1024]int64)
	for i := range values {
		values[i] = int64(i)
	}
	return values
})

// Values stores a row as database/sql wants it from a driver.
func (b *Batch) Values(row int, dest []driver.Value) {
	for i, box := range b.boxedRow(row) {
		dest[i] = box
	}
}

// scanBoxes is [Batch.Scan] for a row of interfaces, and refuses any other.
func (b *Batch) scanBoxes(row int, dest []any) bool {
	if !b.isBoxed(row) && (b.hasSlices || slices.ContainsFunc(dest, func(target any) bool { return !isInterface(target) })) {
		return false
	}
	for i, box := range b.boxedRow(row)[:len(dest)] {
		p, _ := dest[i].(*any)
		if p == nil {
			return false
		}
		*p = box
	}
	return true
}

func isInterface(target any) bool {
	_, ok := target.(*any)
	return ok
}

func (b *Batch) isBoxed(row int) bool { return b.boxedLo <= row && row < b.boxedHi }

// boxedRow returns [column.value] of each column.
func (b *Batch) boxedRow(row int) []any {
	width := len(b.columns)
	if !b.isBoxed(row) {
		b.boxedLo, b.boxedHi = row, min(row+windowRows(width*boxBytes), b.Rows)
		b.boxes = vec.Sized(b.boxes, (b.boxedHi-row)*width)
		for i := range b.columns {
			b.columns[i].box(b.boxes[i:], width, row, b.boxedHi)
		}
	}
	return b.boxes[(row-b.boxedLo)*width:][:width]
}

// box puts rows lo to hi-1 in boxes that are step apart, with one allocation at most
// for the types that Go has.
func (c *column) box(boxes []any, step, lo, hi int) {
	switch c.family {
	case integers:
		boxIntegers(boxes, step, c.Ints[lo:hi])
	case floats:
		boxCopies(boxes, step, floatBoxer, c.Floats[lo:hi])
	case texts:
		c.text.box(boxes, step, lo, hi)
	case times:
		c.boxTimes(boxes, step, lo, hi)
	default:
		for i := range hi - lo {
			boxes[i*step] = c.value(lo + i)
		}
	}
	for row := lo; c.MayHaveNulls() && row < hi; row++ {
		if !c.Valid.Get(row) {
			boxes[(row-lo)*step] = nil
		}
	}
}

func boxCopies[T any](boxes []any, step int, b boxer[T], values []T) {
	values = slices.Clone(values)
	for i := range values {
		boxes[i*step] = b.box(&values[i])
	}
}

func boxIntegers(boxes []any, step int, values []int64) {
	small, b := smallIntegers(), intBoxer
	for i, x := range values {
		if uint64(x) >= uint64(len(small)) {
			boxCopies(boxes[i*step:], step, b, values[i:])
			return
		}
		boxes[i*step] = b.box(&small[x])
	}
}

func (t *textColumn) box(boxes []any, step, lo, hi int) {
	if len(t.codes) == 0 {
		boxCopies(boxes, step, stringBoxer, t.strings[lo:hi])
		return
	}
	entries, b := t.entries, stringBoxer
	for i, code := range t.codes[lo:hi] {
		boxes[i*step] = b.box(&entries[code])
	}
}

// boxTimes converts a time only once for all the neighbours that have it.
func (c *column) boxTimes(boxes []any, step, lo, hi int) {
	ticks, distinct := c.Ints[lo:hi], 1
	for i := 1; i < len(ticks); i++ {
		if ticks[i] != ticks[i-1] {
			distinct++
		}
	}
	values := make([]flatTime, 0, distinct)
	for i := range ticks {
		if i == 0 || ticks[i] != ticks[i-1] {
			values = append(values, flatten(c.time(lo+i)))
		}
		boxes[i*step] = timeBoxer.box(values[len(values)-1].time())
	}
}
