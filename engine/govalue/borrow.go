package govalue

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Putting a value in an interface allocates only if the compiler sees the
// interface escape, as it does on reaching any closure. This file reads
// interfaces out of its sight, which is what lets a row be appended from its
// caller's stack.

// emptyInterface is the layout of an any.
type emptyInterface struct{ typ, data unsafe.Pointer }

func unpack(x any) emptyInterface { return *(*emptyInterface)(unsafe.Pointer(&x)) }

// boxedType is a type of value that [borrow] can be used on.
type boxedType struct {
	word     uintptr      // tells it from other types, which never move
	variable reflect.Type // of the variable that borrow returns
}

func boxedTypeOf(x any) (boxedType, error) {
	t := reflect.TypeOf(x)
	boxed := boxedType{uintptr(unpack(x).typ), t}
	if t.Kind() == reflect.Pointer {
		boxed.variable = t.Elem()
	} else if unpack(reflect.Zero(t).Interface()).data == nil {
		// A map, or a struct of one pointer, is the data word and has no address.
		return boxed, fmt.Errorf("pass a pointer to the %s, not the value itself", t)
	}
	return boxed, nil
}

func (t *boxedType) holds(x any) bool { return t.word == uintptr(unpack(x).typ) }

// escape is never set. Assigning to it tells the compiler what may be kept.
var escape struct {
	ever bool
	to   unsafe.Pointer
}

// borrow returns the address of the value in x, or if x is a pointer, x. The
// variable may be on the caller's stack, so its address must never be stored on
// the heap. Whatever the variable points to is on the heap.
func borrow(x any) unsafe.Pointer {
	data := unpack(x).data
	if escape.ever {
		escape.to = *(*unsafe.Pointer)(data)
	}
	hidden := uintptr(data)
	return *(*unsafe.Pointer)(unsafe.Pointer(&hidden))
}

// heapCopy returns a pointer to a copy of a variable that may be borrowed, for
// code that may keep it.
func heapCopy(t reflect.Type, variable unsafe.Pointer) any {
	copied := reflect.New(t)
	copied.Elem().Set(reflect.NewAt(t, variable).Elem())
	return copied.Interface()
}
