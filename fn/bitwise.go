package fn

import (
	"math"

	"github.com/tsdb/tsdb/vec"
)

var bitwise = family{"Bits", []function{
	{"&", "The bits that are set in both.", example{"12 & 10", "8"}, bitForms(func(a, b int64) (int64, bool) { return a & b, true })},
	{"|", "The bits that are set in either.", example{"12 | 10", "14"}, bitForms(func(a, b int64) (int64, bool) { return a | b, true })},
	{"xor", "The bits that are set in just one.", example{"xor(12, 10)", "6"}, bitForms(func(a, b int64) (int64, bool) { return a ^ b, true })},
	{"bit_not", "Flips every bit; also written `~x`.", example{"bit_not(5)", "-6"}, []form{
		{params{integer}, plain(vec.Long, each(func(x int64) int64 { return ^x }))},
		{params{address}, plain(vec.IPv4, each(func(x int64) int64 { return x ^ math.MaxUint32 }))},
	}},
	{"<<", "Shifts an integer left; overflow or a negative count is an error. For an address, tests that it is in a network larger than itself.", example{"3 << 4", "48"}, []form{
		{params{integer, integer}, checked(vec.Long, eachPair(shiftLeft), overflow)},
		{params{declared(address), text}, inNetwork(0, true)},
	}},
	{">>", "Shifts an integer right, keeping its sign. For a network and an address, is `<<` reversed.", example{"-48 >> 4", "-3"}, []form{
		{params{integer, integer}, checked(vec.Long, eachPair(func(x, n int64) (int64, bool) { return x >> uint64(n), n >= 0 }), overflow)},
		{params{text, declared(address)}, inNetwork(1, true)},
	}},
}}

func bitForms(f func(a, b int64) (int64, bool)) []form {
	return []form{
		{params{integer, integer}, plain(vec.Long, eachPair(f))},
		{params{address, address}, plain(vec.IPv4, eachPair(f))},
	}
}

func shiftLeft(x, n int64) (int64, bool) {
	shifted := x << uint64(n)
	return shifted, n >= 0 && shifted>>uint64(n) == x
}
