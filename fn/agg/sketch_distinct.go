package agg

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/twmb/murmur3"

	"github.com/tsdb/tsdb/vec"
)

const (
	// defaultRegisterBits gives a standard error of 0.29%, in 128 KiB.
	defaultRegisterBits              = 17
	minRegisterBits, maxRegisterBits = 4, 18

	prefixBits, rankBits = 26, 6
)

// hyperLogLog estimates how many distinct values there are. A value's code is
// made from the 64-bit MurmurHash3 of its bytes or, for a number, of its integer
// or [vec.FloatKey] as eight little-endian bytes:
//
//	+----------------------------+-------------------------------------------+
//	| the hash's top bits:26 bit | 1 + the zeros that lead the others:6 bit  |
//	+----------------------------+-------------------------------------------+
//
// While the codes are few they are simply counted, as they seldom collide. They
// turn into registers once they would take more room than those.
type hyperLogLog struct{ sketcher }

func defineApproxCount(f *Func) error {
	precision := f.setting(0, vec.IntValue(vec.Long, defaultRegisterBits))
	if precision.Int < minRegisterBits || precision.Int > maxRegisterBits {
		return errors.New("a precision from 4 to 18")
	}
	f.Holistic, f.Sketched, f.CountsRepeats = true, true, false
	return counts(func(s *State, args []Arg) Finisher {
		h := hyperLogLog{sketcher{s.Sketches, int(precision.Int)}}
		s.placeSketch(h, args[0])
		return finishing(h, h.finish)(s, args)
	})(f)
}

func (h hyperLogLog) add(to Groups, in input, lo int) {
	var room [256]uint64
	only := h.onlyTable(to)
	for offsets := range slices.Chunk(to.Offsets, len(room)) {
		hashes := room[:len(offsets)]
		hashRows(hashes, in.args[0], lo)
		if lo += len(offsets); only != nil && only.registers != nil {
			h.raiseEach(only.registers, hashes)
			continue
		}
		for i, at := range offsets {
			h.insert(stateAt[sketchState](to.Words, at), codeOfHash(hashes[i]))
		}
	}
}

func hashRows(hashes []uint64, v *vec.Vector, first int) {
	switch {
	case len(v.Ints) > 0:
		for i, x := range v.Ints[first:][:len(hashes)] {
			hashes[i] = hashNumber(x)
		}
	case len(v.Floats) > 0:
		for i, x := range v.Floats[first:][:len(hashes)] {
			hashes[i] = hashNumber(vec.FloatKey(x))
		}
	default:
		for i := range hashes {
			hashes[i] = murmur3.Sum64(v.Bytes(first + i))
		}
	}
}

// raiseEach makes codes of only those few hashes that have more leading zeros than
// their registers have seen.
func (h hyperLogLog) raiseEach(registers []uint8, hashes []uint64) {
	width := uint(h.registerBits) & 63
	for _, hash := range hashes {
		if rank := registers[hash>>(-width&63)]; hash<<width <= math.MaxUint64>>(rank&63) {
			raise(registers, h.registerBits, codeOfHash(hash))
		}
	}
}

func codeOfHash(hash uint64) uint32 {
	rank := 1 + bits.LeadingZeros64(hash<<prefixBits|1<<(prefixBits-1))
	return uint32(hash>>(64-prefixBits))<<rankBits | uint32(rank)
}

// hashNumber is [murmur3.Sum64] of eight bytes, at a third of the cost of calling it.
func hashNumber(x int64) uint64 {
	const length = 8
	mixed := bits.RotateLeft64(uint64(x)*0x87c37b91114253d5, 31)*0x4cf5ad432745937f ^ length + length
	return avalanche(mixed) + avalanche(mixed+length)
}

func avalanche(x uint64) uint64 {
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}

// raise records a code in the register that its top bits choose.
func raise(registers []uint8, registerBits int, code uint32) {
	rank := uint8(prefixBits-registerBits) + uint8(code)&(1<<rankBits-1)
	if rest := code >> rankBits << (rankBits + registerBits); rest != 0 {
		rank = 1 + uint8(bits.LeadingZeros32(rest))
	}
	register := &registers[code>>(32-registerBits)]
	*register = max(*register, rank)
}

func (h hyperLogLog) finish(out *vec.Vector, row int, state *sketchState) error {
	if t := h.view(state); t.registers == nil {
		out.Ints[row] = int64(t.used)
	} else {
		out.Ints[row] = int64(math.Round(estimate(t.registers)))
	}
	return nil
}

// estimate is Ertl's improved estimator, which needs no table of corrections,
// without its term for counts near 2^64.
func estimate(registers []uint8) float64 {
	var withRank [64]int
	for _, rank := range registers {
		withRank[rank%64]++
	}
	m, sum := float64(len(registers)), 0.0
	for rank := len(withRank) - 1; rank > 0; rank-- {
		sum = (sum + float64(withRank[rank])) / 2
	}
	empty := float64(withRank[0]) / m
	sigma := empty
	for weight := 1.0; empty > 0 && empty < 1; weight *= 2 {
		empty *= empty
		sigma += empty * weight
	}
	return m * m / (2 * math.Ln2 * (sum + m*sigma))
}
