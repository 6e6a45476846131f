package asm

import "unsafe"

// Prefetch hints that the addresses will soon be read. It never faults.
func Prefetch(addresses []uintptr) {
	if n := len(addresses); level != portable && n > 0 {
		prefetchWidest(start(addresses, n), n)
	}
}

// Address returns where p points, to prefetch or to subtract from another.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
