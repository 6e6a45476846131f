// Package divide divides many integers by one divisor, with a multiplication
// and a shift in place of the processor's far slower division. It is not
// public API. A [Divisor] is an immutable value.
package divide

import "math/bits"

// Divisor is a positive integer prepared for dividing by.
type Divisor struct {
	value int64
	magic uint64 // ceil(2^(63+shift) / value), exact for every 63-bit dividend
	shift uint8
}

// By prepares d, which must be positive.
func By(d int64) Divisor {
	shift := bits.Len64(uint64(d - 1))
	power := uint64(1) << shift
	magic, rem := bits.Div64(power>>1, power<<63, uint64(d))
	if rem != 0 {
		magic++
	}
	return Divisor{d, magic, uint8(shift)}
}

// Value returns the divisor itself.
func (d Divisor) Value() int64 { return d.value }

// Floor returns x/d rounded down.
func (d Divisor) Floor(x int64) int64 {
	sign := x >> 63 // for a negative x, floor(x/d) is ^(^x/d)
	return d.FloorPositive(x^sign) ^ sign
}

// FloorPositive is [Divisor.Floor] for an x that is not negative.
func (d Divisor) FloorPositive(x int64) int64 {
	hi, _ := bits.Mul64(uint64(x)<<1, d.magic)
	return int64(hi >> (d.shift & 63))
}

// Mod returns what [Divisor.Floor] leaves over, which is never negative.
func (d Divisor) Mod(x int64) int64 { return x - d.Floor(x)*d.value }

// Trunc returns x/d rounded towards zero, as Go's operator does.
func (d Divisor) Trunc(x int64) int64 { return d.Floor(x + x>>63&(d.value-1)) }

// Floor returns x/d rounded down, and the remainder, for a positive d that is
// a constant or is used only once.
func Floor(x, d int64) (quo, rem int64) {
	quo, rem = x/d, x%d
	negative := rem >> 63
	return quo + negative, rem + negative&d
}
