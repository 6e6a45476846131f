package fn

import (
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var bitwise = family{"Bits", []function{
	{"&", "The bits that are set in both.", example{"12 & 10", "8"}, bitForms(andBits)},
	{"|", "The bits that are set in either.", example{"12 | 10", "14"}, bitForms(orBits)},
	{"xor", "The bits that are set in just one.", example{"xor(12, 10)", "6"}, bitForms(xorBits)},
	{"bit_not", "Flips every bit; also written `~x`.", example{"bit_not(5)", "-6"}, []form{
		{params{integer}, plain(vec.Long, each(func(x int64) int64 { return ^x }))},
		{params{address}, plain(vec.IPv4, each(func(x int64) int64 { return x ^ math.MaxUint32 }))},
	}},
	{"<<", "Shifts an integer left; overflow or a negative count is an error. For an address, tests that it is in a network larger than itself.", example{"3 << 4", "48"}, []form{
		{params{integer, integer}, checked(vec.Long, eachPair(shiftLeft), overflow)},
		{params{declared(address), text}, inNetwork(0, true)},
	}},
	{">>", "Shifts an integer right, keeping its sign. For a network and an address, is `<<` reversed.", example{"-48 >> 4", "-3"}, []form{
		{params{integer, integer}, checked(vec.Long, binary(shiftRight), overflow)},
		{params{text, declared(address)}, inNetwork(1, true)},
	}},
}}

func bitForms(f func(dst, a, b []int64)) []form {
	return []form{
		{params{integer, integer}, plain(vec.Long, pairwise(f))},
		{params{address, address}, plain(vec.IPv4, pairwise(f))},
	}
}

func andBits(dst, a, b []int64) {
	copy(dst, a)
	asm.And(vec.View[uint64](dst), vec.View[uint64](b))
}

func orBits(dst, a, b []int64) {
	copy(dst, a)
	asm.Or(vec.View[uint64](dst), vec.View[uint64](b))
}

func xorBits(dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] ^ b[i]
	}
}

func shiftRight(dst, values, counts []int64) bool {
	dst, values = dst[:len(counts)], values[:len(counts)]
	var signs int64
	for i, n := range counts {
		dst[i], signs = values[i]>>uint64(n), signs|n
	}
	return signs >= 0
}

func shiftLeft(x, n int64) (int64, bool) {
	shifted := x << uint64(n)
	return shifted, n >= 0 && shifted>>uint64(n) == x
}

func bindBitCount(c *call) (*Scalar, error) {
	least, greatest := c.Params[0].Range()
	width := uint64(greatest - least)
	return plain(vec.Int, oneByOne(func(dst, src []int64) { countBits(dst, src, width) }))(c)
}

func countBits(dst, src []int64, mask uint64) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = int64(bits.OnesCount64(uint64(x) & mask))
	}
}
