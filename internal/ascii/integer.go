// Package ascii writes numbers and bytes as text, a word at a time. It is not
// public API.
//
// The text is that of the standard library, which takes two to four times as long.
// A function that appends may also change the capacity beyond what it adds.
package ascii

import (
	"encoding/binary"
	"math/bits"
)

const eachByte = 0x0101010101010101

var powersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// fourDigits has the digits of each number below 10,000, the first in the lowest byte.
var fourDigits = func() (table [1 << 14]uint32) {
	for x := range uint32(1e4) {
		table[x] = x/1000 | x/100%10<<8 | x/10%10<<16 | x%10<<24 | '0'*eachByte>>32
	}
	return table
}()

// eightDigits is [fourDigits] for a number below 10⁸.
func eightDigits(x uint64) uint64 {
	const last = uint32(len(fourDigits) - 1)
	return uint64(fourDigits[uint32(x)/1e4&last]) | uint64(fourDigits[uint32(x)%1e4])<<32
}

// Width returns the number of x's digits.
func Width(x uint64) int {
	n := bits.Len64(x|1) * 1233 >> 12 // times the logarithm of two
	_, below := bits.Sub64(x|1, powersOfTen[n], 0)
	return n + 1 - int(below)
}

// AppendPadded appends x in so many digits, which must hold it.
func AppendPadded(dst []byte, x uint64, width int) []byte {
	if width > 16 {
		dst, x, width = AppendPadded(dst, x/1e16, width-16), x%1e16, 16
	}
	if width > 8 {
		dst = binary.LittleEndian.AppendUint64(dst, eightDigits(x/1e8)>>(-8*width&63))[:len(dst)+width-8]
		x, width = x%1e8, 8
	}
	return binary.LittleEndian.AppendUint64(dst, eightDigits(x)>>(-8*width&63))[:len(dst)+width]
}

// PutShort writes a number below 10¹², with zeros after its digits, and returns their count.
func PutShort(dst *[12]byte, x uint64) (width int) {
	width = Width(x)
	x *= powersOfTen[12-width]
	padding := &trailingZeros[width]
	binary.LittleEndian.PutUint32(dst[:], fourDigits[x/1e8]^binary.LittleEndian.Uint32(padding[:]))
	binary.LittleEndian.PutUint64(dst[4:], eightDigits(x%1e8)^binary.LittleEndian.Uint64(padding[4:]))
	return width
}

// trailingZeros has, by a number's width, the digits that pad it to twelve.
var trailingZeros = func() (table [13][12]byte) {
	for width := range table {
		copy(table[width][width:], "000000000000")
	}
	return table
}()

// AppendInt appends x in decimal.
func AppendInt(dst []byte, x int64) []byte {
	dst, magnitude := appendSign(dst, x)
	return AppendPadded(dst, magnitude, Width(magnitude))
}

// AppendScaled appends x with a point before its last digits, of which there are up to 19.
func AppendScaled(dst []byte, x int64, places int) []byte {
	dst, magnitude := appendSign(dst, x)
	return appendPointed(dst, magnitude/powersOfTen[places], magnitude%powersOfTen[places], places)
}

func appendSign(dst []byte, x int64) (_ []byte, magnitude uint64) {
	sign := x >> 63
	return append(dst, '-')[:len(dst)-int(sign)], uint64(x ^ sign - sign)
}

func appendPointed(dst []byte, whole, fraction uint64, places int) []byte {
	if dst = AppendPadded(dst, whole, Width(whole)); places == 0 {
		return dst
	}
	return AppendPadded(append(dst, '.'), fraction, places)
}
