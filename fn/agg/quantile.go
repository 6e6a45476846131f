package agg

import (
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/vec"
)

// quantile is one exact percentile.
type quantile struct {
	fraction float64
	// discrete takes one of the values, rather than a point between two.
	discrete bool
	// descending counts the fraction from the greatest value.
	descending bool
}

// ranks returns the places, among n values in ascending order, of the two that
// the result is made from. They are equal or adjacent.
func (q quantile) ranks(n int) (lo, hi int) {
	if !q.discrete {
		position := q.position(n)
		return int(position), int(math.Ceil(position))
	}
	// A tenth of thirty is three, though the product of the doubles is more.
	rank := max(int(math.Ceil(q.fraction*float64(n)*(1-0x1p-51))), 1) - 1
	if q.descending {
		rank = n - 1 - rank
	}
	return rank, rank
}

func (q quantile) position(n int) float64 {
	if q.descending {
		return float64(n-1) - q.fraction*float64(n-1)
	}
	return q.fraction * float64(n-1)
}

// append adds to out the result for n values, given the rows of values that
// hold those at its ranks.
func (q quantile) append(out, values *vec.Vector, lo, hi, n int) {
	_, part := math.Modf(q.position(n))
	switch {
	case q.discrete:
		out.Append(values, lo, lo+1)
	case values.Type.IsFloat():
		out.AppendFloat(between(values.Floats[lo], values.Floats[hi], part))
	case out.Type.IsFloat():
		out.AppendFloat(between(float64(values.Ints[lo]), float64(values.Ints[hi]), part))
	default:
		gap := uint64(values.Ints[hi] - values.Ints[lo])
		out.AppendInt(values.Ints[lo] + int64(min(uint64(math.Round(float64(gap)*part)), gap)))
	}
}

func between(a, b, part float64) float64 {
	switch gap := b - a; {
	case part == 0 || a == b:
		return a
	case math.IsInf(gap, 0):
		return a*(1-part) + b*part
	default:
		return a + gap*part
	}
}

// fractions is the one fraction of a call, or its list of them.
type fractions struct {
	all    []float64
	listed bool
	result vec.Type
}

var (
	half        = vec.FloatValue(vec.Double, 0.5)
	errFraction = errors.New("a fraction from 0 to 1")
)

// newFractions reads the setting of a function that gives values of a type.
func newFractions(setting vec.Value, t vec.Type) (fractions, error) {
	wanted := fractions{all: []float64{setting.Float}, listed: setting.Type.IsArray(), result: t}
	if wanted.listed {
		if t.IsArray() {
			return wanted, errors.New("only one fraction of arrays")
		}
		elements := vec.New(vec.Double)
		elements.AppendElements(vec.StringBytes(setting.Text))
		wanted.all, wanted.result = elements.Floats, vec.ArrayOf(t)
		setting.Valid = setting.Valid && !elements.MayHaveNulls()
	}
	if !setting.Valid || slices.ContainsFunc(wanted.all, func(x float64) bool { return !(0 <= x && x <= 1) }) {
		return wanted, errFraction
	}
	return wanted, nil
}

// start returns the vector to which one group's values are to be appended.
func (f fractions) start(out, scratch *vec.Vector) *vec.Vector {
	if !f.listed {
		return out
	}
	scratch.Reset(out.Type.Element())
	return scratch
}

// end makes those values a row of out.
func (f fractions) end(out, values *vec.Vector) {
	if f.listed {
		out.AppendArray(values, 0, values.Len())
	}
}

// percentiles is the exact percentiles of a call.
type percentiles struct {
	fractions
	discrete bool
}

func defineMedian(f *Func) error {
	return definePercentiles(f, half, !continuous.takes(f.Params[0]))
}

func defineContinuous(f *Func) error { return definePercentiles(f, f.settings[0], false) }
func defineDiscrete(f *Func) error   { return definePercentiles(f, f.settings[0], true) }

func definePercentiles(f *Func, fraction vec.Value, discrete bool) error {
	t := f.Params[0]
	if !discrete && isNumber(t) {
		t = vec.Double
	}
	wanted, err := newFractions(fraction, t)
	f.Holistic, f.Result, f.reduce, f.byRank = true, wanted.result, reduceByRank, percentiles{wanted, discrete}.byRank
	if t.InBytes() {
		f.Order = []Key{{}}
	}
	return err
}

// ranker finds values by their rank among those of a range that are not NULL.
type ranker interface {
	// start returns how many values there are.
	start(v *vec.Vector, r Range) (n int, err error)
	// append adds the value at a rank to out.
	append(out *vec.Vector, rank int) error
}

func reduceByRank(c *Computer) reducer {
	var values ranker = &selector{Computer: c}
	if len(c.f.Order) > 0 {
		values = new(sortedValues)
	}
	result, value := c.f.NewByRank(), values.append
	return func(out *vec.Vector, args []*vec.Vector, r Range) error {
		n, err := values.start(args[0], r)
		if n == 0 || err != nil {
			out.AppendNull()
			return err
		}
		return result(out, n, value)
	}
}

func (p percentiles) byRank(f *Func) ByRank {
	var pair, elements vec.Vector
	return func(out *vec.Vector, n int, value func(*vec.Vector, int) error) error {
		to := p.start(out, &elements)
		for _, fraction := range p.all {
			q := quantile{fraction, p.discrete, f.clauses.descending}
			lo, hi := q.ranks(n)
			pair.Reset(f.Params[0])
			for rank := lo; rank <= hi; rank++ {
				if err := value(&pair, rank); err != nil {
					return err
				}
			}
			q.append(to, &pair, 0, hi-lo, n)
		}
		p.end(out, to)
		return nil
	}
}

// sortedValues is a ranker of rows that are in ascending order, NULLs last.
type sortedValues struct {
	v     *vec.Vector
	first int
}

func (s *sortedValues) start(v *vec.Vector, r Range) (int, error) {
	s.v, s.first = v, r.Lo
	return sort.Search(r.Hi-r.Lo, func(i int) bool { return v.IsNull(r.Lo + i) }), nil
}

func (s *sortedValues) append(out *vec.Vector, rank int) error {
	out.Append(s.v, s.first+rank, s.first+rank+1)
	return nil
}
