package asm

import "math"

// StripeWords is the length of a stripe.
//
// Lanes of some width (8, 16, 32 or 64 bits) that need fewer bits are packed
// 4,096 at a time, which is width stripes, into bits stripes. A lane stays at
// its place within a stripe, so whole stripes move with a shift and a mask: the
// lanes of stripe j begin at bit j*bits%width of the lanes of stripe
// j*bits/width, and go on in the next stripe if they must.
const StripeWords = 64

type stripe = [StripeWords]uint64

func stripeAt(words []uint64, i int) *stripe { return (*stripe)(words[i*StripeWords:]) }

// laneOnes returns a word with 1 in each lane.
func laneOnes(width int) uint64 { return math.MaxUint64 / (math.MaxUint64 >> (64 - width)) }

// PackStripes packs the lanes of src, each of which must be below 2^bits.
func PackStripes(dst, src []uint64, width, bits int) {
	clear(dst[:bits*StripeWords])
	ones := laneOnes(width)
	for j := range width {
		k, skip := j*bits/width, j*bits%width
		from, to, fits := stripeAt(src, j), stripeAt(dst, k), ones*(1<<min(bits, width-skip)-1)
		for i, x := range from {
			to[i] |= x & fits << (skip & 63)
		}
		if rest := width - skip; bits > rest {
			to = stripeAt(dst, k+1)
			for i, x := range from {
				to[i] = x &^ fits >> (rest & 63)
			}
		}
	}
}

// UnpackStripes undoes [PackStripes], and adds base to each word.
func UnpackStripes(dst, src []uint64, width, bits int, base uint64) {
	ones := laneOnes(width)
	if useAVX2 {
		unpackAVX2(start(dst, width*StripeWords), start(src, max(bits, 1)*StripeWords), width, bits, ones, base)
		return
	}
	for j := range width {
		k, skip := j*bits/width, j*bits%width
		to, first, second := stripeAt(dst, j), stripeAt(src, k), stripeAt(src, min(k+1, bits-1))
		lower := ones * (1<<min(bits, width-skip) - 1)
		upper := ones*(1<<bits-1) ^ lower
		for i := range to {
			to[i] = (first[i]>>(skip&63)&lower | second[i]<<((width-skip)&63)&upper) + base
		}
	}
}

// StripedPlace returns the word in which packed lane i begins, and how many bits
// into its lane there.
func StripedPlace(width, bits, i int) (word, skip uint) {
	const stripeBits = 64 * StripeWords
	at := uint(i * width)
	first := at / stripeBits * uint(bits)
	skip = first & uint(width-1)
	return (first-skip)<<((6-log2(width))&63) + at%stripeBits/64, skip
}

// StripedLane returns lane i of those that [PackStripes] packed.
func StripedLane(src []uint64, width, bits, i int) uint64 {
	word, skip := StripedPlace(width, bits, i)
	at := uint(i * width)
	lane, rest := src[word]>>((at+skip)&63), uint(width)-skip
	if uint(bits) > rest {
		lane = lane&(1<<(rest&63)-1) | src[word+StripeWords]>>(at&63)<<(rest&63)
	}
	return lane & (1<<(bits&63) - 1)
}

// log2 serves the widths from 8 to 64.
func log2(width int) int { return 3 + width>>4 - width>>6 }
