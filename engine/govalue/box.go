package govalue

import (
	"time"
	"unsafe"
)

// An interface holds a number, a string or a time as a pointer to a copy that
// never changes, and Go allocates each copy by itself. This file lets many
// interfaces point into one array. The collector follows a pointer into an array
// like any other, and keeps the whole array for as long as one of them lives.

// boxer puts values of type T in interfaces.
type boxer[T any] struct{ typ unsafe.Pointer }

// newBoxer needs a T that is larger than a pointer or holds none, since an
// interface holds any other in place.
func newBoxer[T any]() boxer[T] { return boxer[T]{unpack(*new(T)).typ} }

// box returns any(*value) without allocating. The variable must never change again.
func (b boxer[T]) box(value *T) any {
	return *(*any)(unsafe.Pointer(&emptyInterface{b.typ, unsafe.Pointer(value)}))
}

// flatTime is a time in UTC, in memory that the collector need not search: its one
// pointer, to its location, is never to the heap.
type flatTime [unsafe.Sizeof(time.Time{}) / unsafe.Sizeof(uintptr(0))]uintptr

func flatten(utc time.Time) flatTime { return *(*flatTime)(unsafe.Pointer(&utc)) }

// time returns a variable that may only be read.
func (t *flatTime) time() *time.Time { return (*time.Time)(unsafe.Pointer(t)) }
