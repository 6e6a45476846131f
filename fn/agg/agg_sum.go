package agg

import (
	"errors"
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var errSumOverflow = errors.New("integer overflow: the sum does not fit in a LONG; sum its argument cast to DOUBLE")

func defineSum(f *Func) error {
	switch t := f.Params[0]; {
	case t == vec.Interval:
		f.Result, f.build = t, finishing(intervals{}, finishIntervalSum)
	case t.InBytes():
		f.Result, f.build = vec.DecimalOf(vec.MaxDigits, t.Scale()), finishing(wideDecimals{}, finishWideDecimal)
	case t.IsDecimal():
		f.Result, f.build = vec.DecimalOf(vec.MaxDigits, t.Scale()), buildDecimalSum
	case t.IsFloat():
		f.Result, f.build = vec.Double, buildSum
	case t.IsElapsed():
		f.Result, f.build = t, buildSum
	default:
		f.Result, f.build = vec.Long, buildSum
	}
	return nil
}

func defineAvg(f *Func) error {
	switch t := f.Params[0]; {
	case t == vec.Interval:
		return gives(t, finishing(intervals{}, finishIntervalAvg))(f)
	case t.InBytes():
		return statistic(wideDecimals{}, func(s *longSum) (float64, bool) { return s.mean(t.Scale()) })(f)
	}
	return gives(vec.Double, buildAvg)(f)
}

func buildSum(s *State, args []Arg) Finisher {
	arg := args[0]
	kind, sum, count := placeSum(s, arg)
	return func(out *vec.Vector, from Groups) error {
		sums := from.at(sum)
		nullIfZero(out, from.at(count))
		if arg.Type.IsFloat() {
			kind.floats(out.Floats, sums)
			return nil
		}
		readInts(out.Ints, sums)
		if kind == (wideSum{}) {
			for i, at := range sums.Offsets {
				if int64(sums.Words[at+1]) != out.Ints[i]>>63 {
					return errSumOverflow
				}
			}
		}
		return nil
	}
}

func buildAvg(s *State, args []Arg) Finisher {
	arg := args[0]
	kind, sum, count := placeSum(s, arg)
	return func(out *vec.Vector, from Groups) error {
		counts, unit := from.at(count), math.Pow10(arg.Type.Scale())
		kind.floats(out.Floats, from.at(sum))
		for i, at := range counts.Offsets {
			out.Floats[i] /= unit * float64(int64(counts.Words[at]))
		}
		nullIfZero(out, counts)
		return nil
	}
}

// summer is an accumulator of a sum.
type summer interface {
	accumulator
	// floats reads each group's sum.
	floats(dst []float64, from Groups)
}

// placeSum adds the cheapest exact sum of arg, and the count of its values.
func placeSum(s *State, arg Arg) (kind summer, sum, count int) {
	switch {
	case arg.Type.IsFloat():
		kind = floatSum{}
	case arg.SmallSum:
		kind = smallSum{}
	default:
		kind = wideSum{}
	}
	return kind, s.place(kind, arg), s.Count(arg)
}

// smallSum is one word: a sum of integers that is known not to overflow.
type smallSum struct{ addsWords }

func (smallSum) update(to Groups, in input) {
	eachPresent(to.Offsets, in.args[0], func(offsets []uint32, values []int64) { asm.AddAt(to.Words, offsets, values) })
}

func (smallSum) updateRun(to Groups, in input, lo, hi int) {
	v := in.args[0]
	masks(v, lo, hi, func(lo, hi int, mask vec.Mask) {
		_, sum := asm.SumInts(v.Ints[lo:hi], mask)
		to.Words[0] += sum
	})
}

func (smallSum) floats(dst []float64, from Groups) {
	for i, at := range from.Offsets {
		dst[i] = float64(int64(from.Words[at]))
	}
}

// wideSum is two words: the low and the high half of a sum of integers.
type wideSum struct{}

func addWide(sum []uint64, hi int64, lo uint64) {
	var carry uint64
	sum[0], carry = bits.Add64(sum[0], lo, 0)
	sum[1] += uint64(hi) + carry
}

func (wideSum) words() int { return 2 }

func (wideSum) update(to Groups, in input) {
	eachPresent(to.Offsets, in.args[0], func(offsets []uint32, values []int64) {
		for i, at := range offsets {
			addWide(to.Words[at:at+2], values[i]>>63, uint64(values[i]))
		}
	})
}

func (wideSum) updateRun(to Groups, in input, lo, hi int) {
	v := in.args[0]
	masks(v, lo, hi, func(lo, hi int, mask vec.Mask) {
		high, low := asm.SumInts(v.Ints[lo:hi], mask)
		addWide(to.Words, high, low)
	})
}

func (wideSum) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		addWide(to.Words[at:at+2], int64(from[i*step+1]), from[i*step])
	}
}

func (wideSum) floats(dst []float64, from Groups) {
	for i, at := range from.Offsets {
		// Read as signed, the low half keeps all the digits of a small negative sum.
		low := int64(from.Words[at])
		dst[i] = float64(int64(from.Words[at+1])-low>>63)*0x1p64 + float64(low)
	}
}

// floatSum is one word: the bits of a sum of floats.
type floatSum struct{}

func addFloat(word *uint64, x float64) { *word = math.Float64bits(math.Float64frombits(*word) + x) }

func (floatSum) words() int { return 1 }

func (floatSum) update(to Groups, in input) {
	eachPresent(to.Offsets, in.args[0], func(offsets []uint32, values []int64) {
		asm.AddFloatsAt(vec.View[float64](to.Words), offsets, vec.View[float64](values))
	})
}

func (floatSum) updateRun(to Groups, in input, lo, hi int) {
	v := in.args[0]
	masks(v, lo, hi, func(lo, hi int, mask vec.Mask) { addFloat(&to.Words[0], asm.SumFloats(v.Floats[lo:hi], mask)) })
}

func (floatSum) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		addFloat(&to.Words[at], math.Float64frombits(from[i*step]))
	}
}

func (floatSum) floats(dst []float64, from Groups) {
	for i, at := range from.Offsets {
		dst[i] = math.Float64frombits(from.Words[at])
	}
}
