package window

import (
	"cmp"
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// An operation is told by its length, which is known when a scanner is
// compiled, so that each has loops of its own.
type (
	adding       [0]struct{}
	intRanking   [1]struct{}
	floatRanking [2]struct{} // of the floats' bits
	operation    interface {
		adding | intRanking | floatRanking
	}
)

// scanner is a [stateSlider] whose state is one number: a sum, or the greatest
// rank. Flipping a value's bits makes that of the least value the greatest.
type scanner[T int64 | float64, Op operation] struct {
	values []T
	valid  vec.Mask
	flip   int64
	// long returns the state of a range too long to read.
	long func(lo, hi int) T
}

func combine[T int64 | float64, Op operation](a, b T) T {
	var op Op
	if len(op) == len(adding{}) {
		return a + b
	}
	return max(a, b)
}

func (s *scanner[T, Op]) empty() T {
	var op Op
	if len(op) == len(adding{}) {
		return 0
	}
	return math.MinInt64
}

// stateOf returns the state of one value.
func stateOf[T int64 | float64, Op operation](x T, flip int64) T {
	var op Op
	switch len(op) {
	case len(intRanking{}):
		return T(int64(x) ^ flip)
	case len(floatRanking{}):
		return T(vec.FloatKey(math.Float64frombits(uint64(x))) ^ flip)
	}
	return x
}

// longRows is how many rows are quicker to find in a tree than to read.
const longRows = 4 * leafRows

// extend returns a state with rows lo to hi-1 added.
func (s *scanner[T, Op]) extend(state T, lo, hi int) T {
	if hi-lo > longRows {
		return combine[T, Op](state, s.long(lo, hi))
	}
	for row := lo; row < hi; row++ {
		if len(s.valid) == 0 || s.valid.Get(row) {
			state = combine[T, Op](state, stateOf[T, Op](s.values[row], s.flip))
		}
	}
	return state
}

// scan computes each range's state.
func (s *scanner[T, Op]) scan(out []T, r Ranges) {
	values, flip, dense := s.values, s.flip, len(s.valid) == 0
	los, his := r.Lo[:len(out)], r.Hi[:len(out)]
	for first := 0; first < len(out); {
		end := r.run(first)
		state, from := s.empty(), los[end-1]
		for i := end - 1; i >= first; i-- {
			if lo := los[i]; dense && lo+1 == from {
				state = combine[T, Op](state, stateOf[T, Op](values[lo], flip))
			} else if lo < from {
				state = s.extend(state, lo, from)
			}
			out[i], from = state, los[i]
		}
		state, from = s.empty(), los[end-1]
		for i := first; i < end; i++ {
			if hi := his[i]; dense && from+1 == hi {
				state = combine[T, Op](state, stateOf[T, Op](values[from], flip))
			} else if from < hi {
				state = s.extend(state, from, hi)
			}
			out[i], from = combine[T, Op](out[i], state), his[i]
		}
		first = end
	}
}

// scanning returns the sliders of sum, avg, min or max of plain numbers, or nil.
func (s *Sliding) scanning(tree *stateTree) (func() Slider, error) {
	v, name := s.args[0], s.f.Name
	adds := (name == "sum" || name == "avg") && (v.Type.IsFloat() || s.sumsFit(v))
	if !adds && (name != "min" && name != "max" || v.Type.InBytes()) {
		return nil, nil
	}
	longs := tree
	if name == "avg" {
		sum, err := agg.Resolve("sum", []fn.Arg{{Type: v.Type}})
		if err == nil {
			longs, err = newStateTree(s, sum)
		}
		if err != nil {
			return nil, err
		}
	}
	values := s.values()
	return func() Slider {
		n := &numberSlider{v: v, values: values, longs: longs.newSlider(), mean: name == "avg"}
		scan, general := n.sums, tree.newSlider()
		if !adds {
			scan = func(out *vec.Vector, r Ranges) { n.extremes(out, r, name == "min") }
		}
		return func(out *vec.Vector, pieces ...Ranges) error {
			if len(pieces) > 1 {
				return general.slide(out, pieces...)
			}
			out.Resize(s.f.Result, len(pieces[0].Lo))
			scan(out, pieces[0])
			n.finish(out, pieces[0])
			return n.err
		}
	}, nil
}

// sumsFit reports whether v holds integers of which no sum overflows.
func (s *Sliding) sumsFit(v *vec.Vector) bool {
	if v.Type != vec.Long {
		return v.Type.IsInteger() || v.Type == vec.Bool
	}
	limit := math.MaxInt64 / int64(len(v.Ints)+1)
	for from := 0; from < len(v.Ints); from += vec.BatchRows {
		lo, hi := asm.MinMaxInts(v.Ints[from:min(from+vec.BatchRows, len(v.Ints))], nil)
		if lo < -limit || hi > limit || s.env.Err() != nil {
			return false
		}
	}
	return true
}

// numberSlider makes results of a scanner's states.
type numberSlider struct {
	v      *vec.Vector
	values marks
	mean   bool

	longs  *stateSlider
	bounds [2]int
	result vec.Vector
	err    error
}

// long returns the sum or extreme of a range.
func (n *numberSlider) long(lo, hi int) vec.Value {
	n.bounds = [2]int{lo, hi}
	n.err = cmp.Or(n.err, n.longs.slide(&n.result, Ranges{n.bounds[:1], n.bounds[1:]}))
	return n.result.Value(0)
}

func (n *numberSlider) sums(out *vec.Vector, r Ranges) {
	if n.v.Type.IsFloat() {
		s := scanner[float64, adding]{values: n.v.Floats, valid: n.v.Valid, long: func(lo, hi int) float64 { return n.long(lo, hi).Float }}
		s.scan(out.Floats, r)
		return
	}
	s := scanner[int64, adding]{values: n.v.Ints, valid: n.v.Valid, long: func(lo, hi int) int64 { return n.long(lo, hi).Int }}
	if !n.mean {
		s.scan(out.Ints, r)
		return
	}
	sums := vec.View[int64](out.Floats)
	s.scan(sums, r)
	for i, sum := range sums {
		out.Floats[i] = float64(sum)
	}
}

func (n *numberSlider) extremes(out *vec.Vector, r Ranges, least bool) {
	var flip int64
	if least {
		flip = -1
	}
	long := func(lo, hi int) int64 {
		switch best := n.long(lo, hi); {
		case !best.Valid:
			return math.MinInt64
		case best.Type.IsFloat():
			return vec.FloatKey(best.Float) ^ flip
		default:
			return best.Int ^ flip
		}
	}
	if !n.v.Type.IsFloat() {
		(&scanner[int64, intRanking]{n.v.Ints, n.v.Valid, flip, long}).scan(out.Ints, r)
		for i := range out.Ints {
			out.Ints[i] ^= flip
		}
		return
	}
	ranks := vec.View[int64](out.Floats)
	(&scanner[int64, floatRanking]{vec.View[int64](n.v.Floats), n.v.Valid, flip, long}).scan(ranks, r)
	for i, rank := range ranks {
		out.Floats[i] = vec.KeyFloat(rank ^ flip)
	}
}

// finish makes NULL the results of no values, and divides those that are means.
func (n *numberSlider) finish(out *vec.Vector, r Ranges) {
	his := r.Hi[:len(r.Lo)]
	for i, lo := range r.Lo {
		count := his[i] - lo
		if n.values.mask != nil {
			count = n.values.between(lo, his[i])
		}
		if count == 0 {
			out.SetNull(i)
		} else if n.mean {
			out.Floats[i] /= float64(count)
		}
	}
}
