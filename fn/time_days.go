package fn

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

// tabledDays bounds a dayTable to about 180 years, and to the L2 cache.
const tabledDays = 1 << 16

// dayTable computes, for one goroutine, something that depends only on the day of a
// time. Once days prove to be out of order, it lists the results for all that lie
// between those that it has met.
type dayTable struct {
	perDay divide.Divisor
	of     func(days int64) int64

	computed int64 // days, since the list last changed
	first    int64
	listed   []int32
}

func newDayTable(t vec.Type, of func(days int64) int64) *dayTable {
	return &dayTable{perDay: ticksPerDay(t), of: of}
}

func (t *dayTable) fill(dst, times []int64) {
	dst = dst[:len(times)]
	earliest, latest := asm.MinMaxInts(times, nil)
	switch first, last := t.perDay.Floor(earliest), t.perDay.Floor(latest); {
	case first == last:
		result := t.of(first)
		for i := range dst {
			dst[i] = result
		}
	case first < last && t.cover(first, last):
		t.lookUp(dst, times)
	default:
		t.compute(dst, times)
	}
}

// compute works the result out once for each run of equal days.
func (t *dayTable) compute(dst, times []int64) {
	last, result := int64(0), t.of(0)
	for i, x := range times {
		if day := t.perDay.Floor(x); day != last {
			last, result = day, t.of(day)
			t.computed++
		}
		dst[i] = result
	}
}

// cover reports whether some days are listed. It lists them, and some more on each
// side, once as much work has been done without.
func (t *dayTable) cover(first, last int64) bool {
	if listed := int64(len(t.listed)); listed > 0 {
		if first >= t.first && last < t.first+listed {
			return true
		}
		first, last = min(first, t.first), max(last, t.first+listed-1)
	}
	const far = 1 << 30 // days, within which any result fits in 32 bits
	spare := (last - first) / 16
	if first < -far || last > far || last-first+2*spare > min(t.computed, tabledDays) {
		return false
	}
	t.first, t.computed, t.listed = first-spare, 0, vec.Sized(t.listed, int(last-first+2*spare+1))
	for i := range t.listed {
		t.listed[i] = int32(t.of(t.first + int64(i)))
	}
	return true
}

func (t *dayTable) lookUp(dst, times []int64) {
	perDay, first, listed := t.perDay, t.first, t.listed
	for i, x := range times[:len(dst)] {
		dst[i] = int64(listed[perDay.Floor(x)-first])
	}
}
