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

// eightDigits returns the digits of a number below 10⁸, the first in the lowest byte.
// It halves them three times, and divides all the parts at once by multiplying.
func eightDigits(x uint64) uint64 {
	x = x/1e4 | x%1e4<<32
	hundreds := x * 10486 >> 20 & 0x0000007f0000007f
	x = hundreds | (x-100*hundreds)<<16
	tens := x * 103 >> 10 & 0x000f000f000f000f
	return tens | (x-10*tens)<<8 | '0'*eachByte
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
