package asm

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/tsdb/tsdb/internal/ascii"
)

// Header is a text header as two words. The first has the length in its low
// half and the text's first four bytes in its high half.
type Header = [2]uint64

// EqualHeaders marks the headers that agree with want on the bits set in care.
func EqualHeaders(dst []uint64, src []Header, want, care Header) {
	want[0] &= care[0]
	want[1] &= care[1]
	n := vectorRows(len(src))
	if n > 0 {
		equalHeadersWidest(start(dst, n/64), start(src, n), n, want[0], want[1], care[0], care[1])
	}
	rest := src[n:]
	fillMask(dst[n/64:], len(rest), func(i int) bool {
		return Header{rest[i][0] & care[0], rest[i][1] & care[1]} == want
	})
}

// RangeLengths is [Range] on the headers' lengths.
func RangeLengths(dst []uint64, src []Header, lo, hi uint32) {
	n := vectorRows(len(src))
	if n > 0 {
		rangeLengthsWidest(start(dst, n/64), start(src, n), n, uint64(lo), uint64(hi-lo))
	}
	rest := src[n:]
	fillMask(dst[n/64:], len(rest), func(i int) bool { return uint32(rest[i][0])-lo <= hi-lo })
}

// PrefixKey returns a header's first four bytes as a number. Texts with
// different keys are in the order of their keys.
func PrefixKey(h Header) uint32 { return bits.ReverseBytes32(uint32(h[0] >> 32)) }

// RangePrefixes is [Range] on each header's [PrefixKey].
func RangePrefixes(dst []uint64, src []Header, lo, hi uint32) {
	n := vectorRows(len(src))
	if n > 0 {
		rangePrefixesWidest(start(dst, n/64), start(src, n), n, uint64(lo), uint64(hi-lo))
	}
	rest := src[n:]
	fillMask(dst[n/64:], len(rest), func(i int) bool { return PrefixKey(rest[i])-lo <= hi-lo })
}

// longestNeedle bounds the work that the assembly can waste on each position
// of a repetitive haystack.
const longestNeedle = 64

// Index is [bytes.Index], faster: it looks for the needle's
// first and last bytes at once, and compares the rest only where both occur.
func Index(haystack, needle []byte) int {
	if len(needle) == 1 {
		return bytes.IndexByte(haystack, needle[0])
	}
	if n := len(haystack) - len(needle) + 1; level == avx512 && n > 0 && len(needle) > 0 && len(needle) <= longestNeedle {
		return indexWidest(unsafe.Pointer(&haystack[0]), n, unsafe.Pointer(&needle[0]), len(needle))
	}
	n := 0
	if len(needle) >= 2 && len(needle) <= min(longestNeedle, len(haystack)) {
		n = vectorRows(len(haystack) - len(needle) + 1)
	}
	if n > 0 {
		if at := indexWidest(start(haystack, n+len(needle)-1), n, start(needle, len(needle)), len(needle)); at >= 0 {
			return at
		}
	}
	if at := bytes.Index(haystack[n:], needle); at >= 0 {
		return n + at
	}
	return -1
}

// FlipCase copies src to dst, which may be the same memory, and changes the case
// of the ASCII letters from first on, which is 'a' or 'A'. It reports whether src
// is all ASCII.
func FlipCase(dst, src []byte, first byte) (ascii bool) {
	const letters, ones, highs = 26, 0x0101010101010101, 0x8080808080808080
	n, seen := avxRows(len(src)), uint64(0)
	if n > 0 {
		seen = flipCaseWidest(start(dst, n), start(src, n), n, uint64(first), letters-1)
	}
	from, past := uint64(0x80-first)*ones, uint64(0x80-first-letters)*ones
	for ; n < len(src) && len(src) >= 8; n += 8 {
		n = min(n, len(src)-8) // a letter that has changed does not change again
		word := binary.LittleEndian.Uint64(src[n:])
		changing := (word&^highs + from) &^ (word&^highs + past) &^ word & highs
		binary.LittleEndian.PutUint64(dst[n:], word^changing>>2)
		seen |= word
	}
	for ; n < len(src); n++ {
		c := src[n]
		dst[n], seen = c^byte(bit(c-first < letters))<<5, seen|uint64(c)
	}
	return seen&highs == 0
}

// Hex writes two lower-case hexadecimal digits for each byte of src.
func Hex(dst, src []byte) {
	n := avxRows(len(src))
	if n > 0 {
		hexAVX2(start(dst, 2*n), start(src, n), n)
	}
	ascii.AppendHex(dst[:2*n:2*len(src)], src[n:])
}
