package vec

import (
	"math/bits"
	"slices"
)

// Mask holds one bit per row: row i is bit i%64 of word i/64.
type Mask []uint64

// MaskWords returns the length of a mask over n rows.
func MaskWords(n int) int { return (n + 63) >> 6 }

// Get reports whether row i's bit is set.
func (m Mask) Get(i int) bool { return m[i>>6]>>(i&63)&1 != 0 }

// Set sets row i's bit.
func (m Mask) Set(i int) { m[i>>6] |= 1 << (i & 63) }

// Clear clears row i's bit.
func (m Mask) Clear(i int) { m[i>>6] &^= 1 << (i & 63) }

// SetRange sets the bits of rows lo to hi-1.
func (m Mask) SetRange(lo, hi int) {
	for lo < hi {
		n := min(64-lo&63, hi-lo)
		m[lo>>6] |= ^uint64(0) >> (64 - n) << (lo & 63)
		lo += n
	}
}

// Next returns the first of rows lo to hi-1 whose bit is as given, or hi.
func (m Mask) Next(lo, hi int, set bool) int {
	for ; lo < hi; lo = lo&^63 + 64 {
		word := m[lo>>6]
		if !set {
			word = ^word
		}
		if word >>= lo & 63; word != 0 {
			return min(lo+bits.TrailingZeros64(word), hi)
		}
	}
	return hi
}

// Cleared returns a mask of n rows with no bit set, reusing m's memory.
func (m Mask) Cleared(n int) Mask {
	m = Sized(m, MaskWords(n))
	clear(m)
	return m
}

// Filled returns a mask of n rows with all their bits set, reusing m's memory.
func (m Mask) Filled(n int) Mask {
	m = Sized(m, MaskWords(n))
	for i := range m {
		m[i] = ^uint64(0)
	}
	if n&63 != 0 {
		m[len(m)-1] >>= 64 - n&63
	}
	return m
}

// Sized returns a slice of n unspecified elements, reusing s's memory.
func Sized[S ~[]E, E any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// Extended returns s with zeros added up to length n, which is at least its own.
func Extended[S ~[]E, E any](s S, n int) S { return append(s, make(S, n-len(s))...) }

// Bit returns row i's bit as a number, for a loop that takes no branch on it.
func (m Mask) Bit(i int) uint64 { return m[i>>6] >> (i & 63) & 1 }
