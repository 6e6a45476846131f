package asm

import "math/bits"

// Int128 is a signed number as its upper word and then its lower.
type Int128 = [2]uint64

// A short decimal is a header of 12 bytes: a big-endian number, with its sign bit flipped.
const (
	shortLength = 12
	shortHigh   = 1<<31 - 1<<24 // the least upper word that is too great for one
)

// IsShortDecimal reports whether a number with this upper word fits in a header.
func IsShortDecimal(hi int64) bool { return uint64(hi+shortHigh) < 2*shortHigh }

// PackDecimals writes each number as a short decimal, and reports whether all fit.
func PackDecimals(dst []Header, src []Int128) bool {
	n, all := avxRows(len(src)), true
	if n > 0 {
		all = packDecimalsAVX2(start(dst, n), start(src, n), n)>>32 == 0
	}
	for i := n; i < len(src); i++ {
		hi, lo := src[i][0], src[i][1]
		dst[i][0], dst[i][1] = bits.ReverseBytes64(hi^1<<31)&^(1<<32-1)|shortLength, bits.ReverseBytes64(lo)
		all = all && IsShortDecimal(int64(hi))
	}
	return all
}

// UnpackDecimals reads each header as a short decimal, and reports whether all are.
func UnpackDecimals(dst []Int128, src []Header) bool {
	n, others := avxRows(len(src)), uint32(0)
	if n > 0 {
		others = uint32(unpackDecimalsAVX2(start(dst, n), start(src, n), n))
	}
	for i := n; i < len(src); i++ {
		dst[i][0], dst[i][1] = UnpackDecimal(src[i][0], src[i][1])
		others |= uint32(src[i][0]) ^ shortLength
	}
	return others == 0
}

// UnpackDecimal reads the words of one short decimal.
func UnpackDecimal(first, second uint64) (hi, lo uint64) {
	return uint64(int32(bits.ReverseBytes64(first) ^ 1<<31)), bits.ReverseBytes64(second)
}
