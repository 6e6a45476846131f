package fn

import (
	endian "encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const (
	eachByte = 0x0101010101010101
	// highBits has the bit of each of eight bytes that ASCII lacks.
	highBits = 0x80 * eachByte
)

// continuations has the high bit of each byte of a word that continues a character.
func continuations(word uint64) uint64 { return word &^ (word << 1) & highBits }

// countChars counts the bytes that do not continue a character.
func countChars(s []byte) int64 {
	e, n := endian.LittleEndian, len(s)
	if n < 8 {
		for _, c := range s {
			n -= int(bit(!utf8.RuneStart(c)))
		}
		return int64(n)
	}
	last := e.Uint64(s[n-8:]) >> (-8 * n & 63) // without the bytes that the words before have
	for len(s) > 32 && (e.Uint64(s)|e.Uint64(s[8:])|e.Uint64(s[16:])|e.Uint64(s[24:]))&highBits == 0 {
		s = s[32:]
	}
	for ; len(s) > 8; s = s[8:] {
		n -= bits.OnesCount64(continuations(e.Uint64(s)))
	}
	return int64(n - bits.OnesCount64(continuations(last)))
}

// startsInASCII reports whether s surely has n bytes at its start that are each a character.
func startsInASCII(s []byte, n int64) bool {
	if n > int64(len(s)) || len(s) < 8 {
		return false
	}
	seen := endian.LittleEndian.Uint64(s[max(n, 8)-8:])
	for s = s[:n]; len(s) > 8; s = s[8:] {
		seen |= endian.LittleEndian.Uint64(s)
	}
	return seen&highBits == 0
}

// nthMarked returns which byte of a word is the nth, from 0, to have its high bit set.
func nthMarked(marks uint64, n int64) int {
	counts := marks >> 7 * eachByte // of the marks up to each byte
	return bits.TrailingZeros64((counts+uint64(0x7f-n)*eachByte)&highBits) / 8
}

// skipChars returns the offset after the first n characters, clamped to s.
func skipChars(s []byte, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	at := 0
	for n = max(n, 0); at+8 <= len(s); at += 8 {
		starts := continuations(endian.LittleEndian.Uint64(s[at:])) ^ highBits
		count := int64(bits.OnesCount64(starts))
		if n < count {
			return at + nthMarked(starts, n)
		}
		n -= count
	}
	for ; at < len(s); at++ {
		if n -= bit(utf8.RuneStart(s[at])); n < 0 {
			break
		}
	}
	return at
}
