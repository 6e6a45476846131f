package ascii

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// A double is a mantissa over 2^shift. Times 10^places it is the mantissa times
// 5^places, over 2^(shift-places), which for everyday numbers 128 bits hold exactly.

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

const hiddenBit = 1 << 52

// split takes a normal number.
func split(x float64) (mantissa uint64, shift int) {
	word := math.Float64bits(x)
	return word&(hiddenBit-1) | hiddenBit, 1075 - int(word>>52&0x7ff)
}

// scaled returns mantissa * 5^places / 2^shift as a whole number and 64 bits of
// fraction, for a shift from 1 to 63.
func scaled(mantissa uint64, places, shift int) (whole, fraction uint64) {
	hi, lo := bits.Mul64(mantissa, powersOfFive[places])
	return hi<<(-shift&63) | lo>>(shift&63), lo << (-shift & 63)
}

// nearest rounds a half to the even number.
func nearest(whole, fraction uint64) uint64 {
	_, carry := bits.Add64(fraction, 1<<63-1, whole&1)
	return whole + carry
}

// AppendShortest is [strconv.AppendFloat] in the format 'f', with the fewest digits
// that read back as x.
func AppendShortest(dst []byte, x float64) []byte {
	mantissa, shift := split(x)
	if whole := int64(x); float64(whole) == x && whole != 0 && shift >= 0 {
		return AppendInt(dst, whole)
	}
	// The neighbours of a power of two are not equally far from it.
	if shift < 4 || shift > 76 || mantissa == hiddenBit {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	// At so many places, the numbers that read back as x span from one to ten units.
	// So at most one of them is a multiple of ten, and neither end is a whole number.
	places := shift*1233>>12 + 1
	lowest, _ := scaled(2*mantissa-1, places, shift-places+1)
	highest, _ := scaled(2*mantissa+1, places, shift-places+1)
	digits, tens := nearest(scaled(mantissa, places, shift-places)), highest/10
	_, shorter := bits.Sub64(lowest, 10*tens, 0) // as good as random, so no branch
	digits, places = digits^(digits^tens)&-shorter, places-int(shorter)
	dst = append(dst, '-')[:len(dst)+int(math.Float64bits(x)>>63)]
	whole := mantissa >> uint(shift)
	fraction := digits - whole*powersOfTen[min(places, 19)]
	if n := len(dst); whole < 1e8 && places <= 16 && cap(dst)-n >= everydayBytes {
		return dst[:n+putEveryday((*[everydayBytes]byte)(dst[n:n+everydayBytes]), whole, fraction*powersOfTen[16-places])]
	}
	fraction, places = withoutZeros(fraction, places)
	return appendPointed(dst, whole, fraction, places)
}

const everydayBytes = 8 + 1 + 16

// putEveryday writes up to 8 digits, a point, and a fraction of 16 digits that is not zero.
// It returns their length without the last zeros.
func putEveryday(text *[everydayBytes]byte, whole, fraction uint64) int {
	last := (Width(whole) - 1) & 7
	first, second := eightDigits(fraction/1e8), eightDigits(fraction%1e8)
	binary.LittleEndian.PutUint64(text[:], eightDigits(whole)>>(56-8*last))
	text[last+1] = '.'
	binary.LittleEndian.PutUint64(text[last+2:], first)
	binary.LittleEndian.PutUint64(text[last+10:], second)
	zeros := bits.LeadingZeros64(second^'0'*eachByte) / 8
	zeros += bits.LeadingZeros64(first^'0'*eachByte) / 8 & -(zeros >> 3)
	return last + 18 - zeros
}

// withoutZeros drops the zeros that end a fraction, which is not zero.
func withoutZeros(fraction uint64, places int) (uint64, int) {
	if fraction%10 != 0 {
		return fraction, places
	}
	for fraction%1e4 == 0 {
		fraction, places = fraction/1e4, places-4
	}
	if fraction%100 == 0 {
		fraction, places = fraction/100, places-2
	}
	if fraction%10 == 0 {
		fraction, places = fraction/10, places-1
	}
	return fraction, places
}

// AppendFixed is [strconv.AppendFloat] in the format 'f', with so many places.
func AppendFixed(dst []byte, x float64, places int) []byte {
	mantissa, shift := split(x)
	if shift -= places; places > 18 || shift < 1 || shift > 63 || !(x > 0 && x*float64(powersOfTen[places]) < 1e18) {
		return strconv.AppendFloat(dst, x, 'f', places, 64)
	}
	return AppendScaled(dst, int64(nearest(scaled(mantissa, places, shift))), places)
}
