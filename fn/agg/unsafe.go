package agg

import "unsafe"

// wordsOf returns the length of a state that is a struct of 64-bit numbers.
func wordsOf[T any]() int {
	var state T
	return int(unsafe.Sizeof(state) / 8)
}

// stateAt returns the words from at on as such a struct. It lives as long as they do.
func stateAt[T any](words []uint64, at uint32) *T {
	var state T
	_ = words[uintptr(at)+unsafe.Sizeof(state)/8-1]
	return (*T)(unsafe.Pointer(&words[at]))
}
