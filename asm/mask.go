package asm

import (
	"math/bits"
	"slices"
	"unsafe"
)

// vectorWords returns how many of n mask words are for the assembly.
func vectorWords(n int) int {
	if useAVX2 {
		return n &^ 3
	}
	return 0
}

// And clears the bits of dst that are clear in src. An empty src clears none.
func And(dst, src []uint64) {
	if len(src) == 0 {
		return
	}
	n := vectorWords(len(dst))
	if n > 0 {
		andAVX2(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] &= src[i]
	}
}

// Or sets the bits of dst that are set in src, which is at least as long.
func Or(dst, src []uint64) {
	n := vectorWords(len(dst))
	if n > 0 {
		orAVX2(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] |= src[i]
	}
}

// AndNot clears the bits of dst that are set in src. An empty src clears all.
func AndNot(dst, src []uint64) {
	if len(src) == 0 {
		clear(dst)
		return
	}
	n := vectorWords(len(dst))
	if n > 0 {
		andNotAVX2(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] &^= src[i]
	}
}

// Not flips the bits of a mask of n rows.
func Not(dst []uint64, n int) {
	dst = dst[:(n+63)/64]
	done := vectorWords(len(dst))
	if done > 0 {
		notAVX2(start(dst, done), done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	if n&63 != 0 {
		dst[len(dst)-1] &= 1<<(n&63) - 1
	}
}

// Count returns the number of set bits.
func Count(mask []uint64) int {
	n, count := vectorWords(len(mask)), 0
	if n > 0 {
		count = countAVX2(start(mask, n), n)
	}
	for _, word := range mask[n:] {
		count += bits.OnesCount64(word)
	}
	return count
}

// Rows returns the positions of the set bits, reusing dst's memory.
func Rows(dst []uint32, mask []uint64) []uint32 {
	count := Count(mask)
	dst = slices.Grow(dst[:0], count)[:count]
	words, done := 0, 0
	if useAVX2 && count > max(len(mask), 8) {
		// The assembly stores eight positions at a time, wanted or not, so
		// the last eight are left for the twin.
		for words, done = len(mask), count; count-done < 8; {
			words--
			done -= bits.OnesCount64(mask[words])
		}
	}
	if words > 0 {
		rowsAVX2(start(dst, done+8), start(mask, words), words, unsafe.Pointer(&bitPositions))
	}
	rowsGo(dst[done:], mask, words)
	return dst
}

func rowsGo(dst []uint32, mask []uint64, firstWord int) {
	n := 0
	for i := firstWord; i < len(mask); i++ {
		for word := mask[i]; word != 0; word &= word - 1 {
			dst[n] = uint32(i<<6 + bits.TrailingZeros64(word))
			n++
		}
	}
}

// bitPositions lists the set bits of each byte.
var bitPositions = func() (table [256][8]uint8) {
	for b := range table {
		for i, rest := 0, uint8(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[b][i] = uint8(bits.TrailingZeros8(rest))
		}
	}
	return table
}()

// Expand writes each row's bit as 0 or 1.
func Expand(dst []int64, mask []uint64) {
	if len(mask) > 0 {
		WidenBits(dst, mask, 0, 1)
		return
	}
	for i := range dst {
		dst[i] = 1
	}
}
