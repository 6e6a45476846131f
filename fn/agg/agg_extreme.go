package agg

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// direction tells min from max. XOR with it turns a signed integer into a
// rank: a word that is greater when the value is better, and zero at worst.
type direction uint64

const (
	greatest direction = 1 << 63
	least    direction = 1<<63 - 1
)

// orient turns a comparison into one that is positive for the better value.
func (d direction) orient(comparison int) int {
	if d == least {
		return -comparison
	}
	return comparison
}

func buildExtreme(d direction) builder {
	return func(s *State, args []Arg) Finisher {
		arg := args[0]
		if arg.Type.InBytes() {
			best := s.place(textExtreme{d}, arg)
			return func(out *vec.Vector, from Groups) error {
				readTexts(out, from.at(best))
				return nil
			}
		}
		best, count := s.place(numberExtreme{d}, arg), s.Count(arg)
		return func(out *vec.Vector, from Groups) error {
			ranks := from.at(best)
			for i := range out.Ints {
				out.Ints[i] = int64(ranks.Words[ranks.Offsets[i]] ^ uint64(d))
			}
			for i := range out.Floats {
				out.Floats[i] = vec.KeyFloat(int64(ranks.Words[ranks.Offsets[i]] ^ uint64(d)))
			}
			nullIfZero(out, from.at(count))
			return nil
		}
	}
}

// readTexts reads the text that one word of each group refers to.
func readTexts(out *vec.Vector, from Groups) {
	out.Reset(out.Type)
	for _, at := range from.Offsets {
		from.Texts.Append(out, from.Words[at])
	}
}

// numberExtreme is one word: the rank of the best number.
type numberExtreme struct{ direction }

func (numberExtreme) words() int { return 1 }

func (e numberExtreme) update(to Groups, in input) {
	v := in.args[0]
	eachPresent(to.Offsets, v, func(offsets []uint32, values []int64) {
		if arePlainKeys(v.Type, values) {
			asm.RaiseAt(to.Words, offsets, values, uint64(e.direction))
		} else {
			e.offerFloats(to.Words, offsets, vec.View[float64](values))
		}
	})
}

// arePlainKeys reports whether the [numberBits] of some values compare as they do, as
// those of floats do but for NaN and negative ones.
func arePlainKeys(t vec.Type, keys []int64) bool {
	if !t.IsFloat() {
		return true
	}
	low, high := asm.MinMaxInts(keys, nil)
	return low >= 0 && high <= vec.FloatKey(math.Inf(1))
}

func (e numberExtreme) offerFloats(ranks []uint64, offsets []uint32, values []float64) {
	for i, x := range values[:len(offsets)] {
		rank := &ranks[offsets[i]]
		*rank = max(*rank, uint64(vec.FloatKey(x))^uint64(e.direction))
	}
}

func (e numberExtreme) updateRun(to Groups, in input, lo, hi int) {
	v := in.args[0]
	masks(v, lo, hi, func(lo, hi int, mask vec.Mask) {
		if v.Type.IsFloat() {
			low, high := asm.MinMaxFloats(v.Floats[lo:hi], mask)
			e.offer(&to.Words[0], vec.FloatKey(low), vec.FloatKey(high))
		} else {
			low, high := asm.MinMaxInts(v.Ints[lo:hi], mask)
			e.offer(&to.Words[0], low, high)
		}
	})
}

// offer improves a rank by both ends of a range of values.
func (e numberExtreme) offer(rank *uint64, low, high int64) {
	*rank = max(*rank, uint64(low)^uint64(e.direction), uint64(high)^uint64(e.direction))
}

func (numberExtreme) merge(to Groups, from []uint64, step int) {
	words := to.Words
	for i, at := range to.Offsets {
		words[at] = max(words[at], from[i*step])
	}
}
