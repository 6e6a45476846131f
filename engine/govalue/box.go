package govalue

import (
	"time"
	"unsafe"
)

// An interface holds a number, a string or a time as a pointer to a copy that
// never changes, and Go allocates each copy by itself. This file lets many
// interfaces point into one array. The collector follows a pointer into an array
// like any other, and keeps the whole array for as long as one of them lives.

// boxes is values of one type that can be put in interfaces without allocating.
type boxes struct {
	typ    unsafe.Pointer
	values run
	codes  []uint32 // if there are any, they choose among the values
}

// newBoxes takes values that must never change again.
func newBoxes[T bool | int64 | float64 | string | time.Time](values []T, codes []uint32) boxes {
	return boxes{unpack(*new(T)).typ, run{unsafe.Pointer(unsafe.SliceData(values)), int(unsafe.Sizeof(values[0]))}, codes}
}

// at needs an i that is in range.
func (b *boxes) at(i int) any {
	if len(b.codes) > 0 {
		i = int(b.codes[i])
	}
	return *(*any)(unsafe.Pointer(&emptyInterface{b.typ, b.values.at(i)}))
}

// newTimes returns room for times in UTC, which the collector need not search: their
// one pointer, to their location, is never to the heap.
func newTimes(n int) []time.Time {
	words := make([][unsafe.Sizeof(time.Time{}) / unsafe.Sizeof(uintptr(0))]uintptr, n)
	return unsafe.Slice((*time.Time)(unsafe.Pointer(unsafe.SliceData(words))), n)
}
