// Package synth is what the data generators share: seeded randomness, skewed
// distributions and a Parquet writer.
//
// A generator produces compact rows in sequence; [Write] turns groups of them
// into columns in parallel, so a column's functions must be pure. The same
// seed gives the same rows at any thread count. It is not public API.
package synth

import (
	"math"
	"math/bits"
	"sort"
)

// Rand is a SplitMix64 generator. Seeding one costs nothing, so every user,
// page and phrase can have its own, and nothing about them need be stored.
type Rand uint64

// Mix hashes two numbers into one.
func Mix(a, b uint64) uint64 {
	r := Rand(a ^ bits.RotateLeft64(b*0xd1342543de82ef95, 29))
	return r.Uint64()
}

// Unit maps a hash to [0, 1).
func Unit(hash uint64) float64 { return float64(hash>>11) / (1 << 53) }

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	*r += 0x9e3779b97f4a7c15
	x := uint64(*r)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Float returns a number in [0, 1).
func (r *Rand) Float() float64 { return Unit(r.Uint64()) }

// Below returns a number in [0, n).
func (r *Rand) Below(n int) int {
	hi, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(hi)
}

// Chance is true with probability p.
func (r *Rand) Chance(p float64) bool { return r.Float() < p }

// Skewed maps u in [0, 1) to a rank in [0, n), with a weight close to
// 1/(rank+offset). It needs no table, so n may change from call to call.
func Skewed(u float64, n int, offset float64) int {
	return min(int(offset*math.Exp(u*math.Log1p(float64(n)/offset))-offset), n-1)
}

// Weights is a distribution over ranks, held as cumulative shares.
type Weights []float64

// NewWeights returns the distribution in proportion to the given weights.
func NewWeights(weights ...float64) Weights {
	w, total := make(Weights, len(weights)), 0.0
	for i, weight := range weights {
		total += weight
		w[i] = total
	}
	for i := range w {
		w[i] /= total
	}
	return w
}

// Zipf returns n weights in proportion to (rank+offset)^-exponent, with the
// offset that gives rank 0 the share top.
func Zipf(n int, exponent, top float64) Weights {
	weights := make([]float64, n)
	for lo, hi := 0.0, float64(n); hi-lo > 1e-4; {
		offset, total := (lo+hi)/2, 0.0
		for rank := range weights {
			weights[rank] = math.Pow(float64(rank)+offset, -exponent)
			total += weights[rank]
		}
		if weights[0]/total > top {
			lo = offset
		} else {
			hi = offset
		}
	}
	return NewWeights(weights...)
}

// Rank maps u in [0, 1) to a rank.
func (w Weights) Rank(u float64) int { return sort.SearchFloat64s(w, u) }

// Split divides total among the ranks, so that the parts add up exactly. A
// part is rounded up with a probability that makes it fair over uniform u.
func (w Weights) Split(total int, u float64) []int {
	parts, given := make([]int, len(w)), 0
	for i, share := range w {
		parts[i] = min(int(share*float64(total)+u), total) - given
		given += parts[i]
	}
	return parts
}
