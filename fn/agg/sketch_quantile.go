package agg

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// defaultDigits keeps the error of a percentile below 0.4%.
const defaultDigits = 2

// fractionBits is, for each number of significant digits, the bits that hold them.
var fractionBits = [...]uint{0, 4, 7, 10, 14, 17}

// histogram counts values that are rounded to a few significant bits, so each
// is known within a relative error. A code is 2^31 plus or minus the exponent
// and the kept fraction of the rounded double. NaN follows infinity, and so
// codes are in the order of their values.
type histogram struct {
	sketcher
	dropped uint // bits of a double
}

const (
	zeroCode     = 1 << 31
	infinityBits = 0x7ff << 52
)

func (h histogram) code(x float64) uint32 {
	dropped, word := h.dropped&63, math.Float64bits(x)
	magnitude, sign := word&^(1<<63), uint32(int64(word)>>63)
	rounded := min(magnitude+1<<dropped/2, infinityBits-1) >> dropped
	if magnitude >= infinityBits {
		if rounded++; magnitude > infinityBits {
			return zeroCode + uint32(rounded) + 1
		}
	}
	return zeroCode + (uint32(rounded) ^ sign - sign)
}

// key returns the [vec.FloatKey] of a code's value.
func (h histogram) key(code uint32) int64 {
	if code == h.code(math.NaN()) {
		return vec.FloatKey(math.NaN())
	}
	return (int64(code) - zeroCode) << h.dropped
}

func (h histogram) add(to Groups, in input, lo int) {
	only := h.onlyTable(to)
	for i, x := range in.args[0].Floats[lo:][:len(to.Offsets)] {
		code := h.code(x)
		if only == nil {
			h.insert(stateAt[sketchState](to.Words, to.Offsets[i]), code)
		} else if at := only.home(code); only.codes[at] == code {
			only.counts[at]++
		} else {
			h.put(only, code, 1)
		}
	}
}

func defineApproxMedian(f *Func) error { return defineApprox(f, half, 0) }

func defineApproxPercentile(f *Func) error { return defineApprox(f, f.settings[0], 1) }

func defineApprox(f *Func, fraction vec.Value, digitsAt int) error {
	digits := f.setting(digitsAt, vec.IntValue(vec.Long, defaultDigits))
	if !digits.Valid || digits.Int < 0 || digits.Int >= int64(len(fractionBits)) {
		return errors.New("a precision from 0 to 5")
	}
	wanted, err := newFractions(fraction, vec.Double)
	f.Holistic, f.Sketched, f.Result = true, true, wanted.result
	dropped := 52 - fractionBits[digits.Int]
	f.build = func(s *State, args []Arg) Finisher {
		return histogram{sketcher{store: s.Sketches}, dropped}.build(s, args[0], wanted)
	}
	f.byRank = func(*Func) ByRank { return histogram{dropped: dropped}.byRank(wanted) }
	return err
}

// build keeps the exact extremes too: no answer lies beyond them.
func (h histogram) build(s *State, arg Arg, wanted fractions) Finisher {
	word := s.placeSketch(h, arg)
	low, high := s.place(numberExtreme{least}, arg), s.place(numberExtreme{greatest}, arg)
	return func(out *vec.Vector, from Groups) error {
		out.Reset(out.Type)
		var bins []bin
		var elements vec.Vector
		for _, at := range from.Offsets {
			state := from.Words[at:]
			if bins = h.bins(bins[:0], stateAt[sketchState](state[word:], 0)); len(bins) == 0 {
				out.AppendNull()
				continue
			}
			lowest, highest := int64(state[low]^uint64(least)), int64(state[high]^uint64(greatest))
			h.answer(out, &elements, wanted, bins[len(bins)-1].upTo, lowest, highest, func(rank int) uint32 {
				i, _ := slices.BinarySearchFunc(bins, rank+1, func(b bin, upTo int) int { return cmp.Compare(b.upTo, upTo) })
				return bins[i].code
			})
		}
		return nil
	}
}

// bin is a code, and how many values have that one or a lower.
type bin struct {
	code uint32
	upTo int
}

// bins appends a state's bins in order.
func (h histogram) bins(bins []bin, state *sketchState) []bin {
	t := h.view(state)
	for i, code := range t.codes {
		switch {
		case code == 0:
		case t.counts == nil:
			bins = append(bins, bin{code, 1})
		default:
			bins = append(bins, bin{code, int(t.counts[i])})
		}
	}
	slices.SortFunc(bins, func(a, b bin) int { return cmp.Compare(a.code, b.code) })
	for i := 1; i < len(bins); i++ {
		bins[i].upTo += bins[i-1].upTo
	}
	return bins
}

// byRank rounds exact values to what their histogram would give.
func (h histogram) byRank(wanted fractions) ByRank {
	var one, elements vec.Vector
	return func(out *vec.Vector, n int, value func(*vec.Vector, int) error) (err error) {
		at := func(rank int) float64 {
			one.Reset(vec.Double)
			if err = cmp.Or(err, value(&one, rank)); err != nil {
				return 0
			}
			return one.Floats[0]
		}
		h.answer(out, &elements, wanted, n, vec.FloatKey(at(0)), vec.FloatKey(at(n-1)), func(rank int) uint32 { return h.code(at(rank)) })
		return err
	}
}

// answer appends the result for n values, whose extremes are each a [vec.FloatKey].
func (h histogram) answer(out, scratch *vec.Vector, wanted fractions, n int, lowest, highest int64, codeAt func(rank int) uint32) {
	to := wanted.start(out, scratch)
	for _, fraction := range wanted.all {
		key := lowest
		if rank, _ := (quantile{fraction: fraction, discrete: true}).ranks(n); rank == n-1 {
			key = highest
		} else if rank > 0 {
			key = min(max(h.key(codeAt(rank)), lowest), highest)
		}
		to.AppendFloat(vec.KeyFloat(key))
	}
	wanted.end(out, to)
}
