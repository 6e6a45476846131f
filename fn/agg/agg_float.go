package agg

import "math"

// compensated is a sum, and what rounding has taken from it.
type compensated struct{ count, sum, lost float64 }

// add is Knuth's two-sum, which finds the exact error without a branch.
func (s *compensated) add(x float64) {
	sum := s.sum + x
	part := sum - s.sum
	s.lost += (s.sum - (sum - part)) + (x - part)
	s.sum = sum
	s.count++
}

func (s *compensated) merge(from *compensated) {
	count := s.count + from.count
	s.add(from.sum)
	s.count, s.lost = count, s.lost+from.lost
}

func (s *compensated) total() (float64, bool) {
	if math.IsInf(s.sum, 0) {
		return s.sum, true
	}
	return s.sum + s.lost, s.count > 0
}

func (s *compensated) mean() (float64, bool) {
	total, defined := s.total()
	return total / s.count, defined
}

type compensating struct {
	holds[compensated, *compensated]
}

func (compensating) add(to Groups, in input, lo int) {
	values := in.args[0].Floats[lo:]
	for i, at := range to.Offsets {
		stateAt[compensated](to.Words, at).add(values[i])
	}
}

// product is fraction * 2^exponent. Held so, it overflows only if the result
// does, in whatever order the factors come.
type product struct {
	count, notPositive, exponent int64
	fraction                     float64
}

func (p *product) merge(from *product) {
	switch {
	case from.count == 0:
	case p.count == 0:
		*p = *from
	default:
		fraction, exponent := math.Frexp(p.fraction * from.fraction)
		*p = product{p.count + from.count, p.notPositive | from.notPositive, p.exponent + from.exponent + int64(exponent), fraction}
	}
}

func (p *product) total() (float64, bool) {
	return math.Ldexp(p.fraction, int(p.exponent)), p.count > 0
}

func (p *product) geometricMean() (float64, bool) {
	if p.count == 0 || p.notPositive != 0 {
		return 0, false
	}
	whole, rest := p.exponent/p.count, p.exponent%p.count
	return math.Ldexp(math.Exp2((float64(rest)+math.Log2(p.fraction))/float64(p.count)), int(whole)), true
}

type multiplying struct{ holds[product, *product] }

func (multiplying) add(to Groups, in input, lo int) {
	values := in.args[0].Floats[lo:]
	for i, at := range to.Offsets {
		fraction, exponent := math.Frexp(values[i])
		factor := product{count: 1, exponent: int64(exponent), fraction: fraction}
		if fraction <= 0 {
			factor.notPositive = 1
		}
		stateAt[product](to.Words, at).merge(&factor)
	}
}

// weightedSum is the sums of some weights, and of values times those.
type weightedSum struct{ weight, sum float64 }

func (s *weightedSum) merge(from *weightedSum) {
	s.weight += from.weight
	s.sum += from.sum
}

func (s *weightedSum) mean() (float64, bool) { return s.sum / s.weight, s.weight != 0 }

type weighing struct {
	holds[weightedSum, *weightedSum]
	volumes bool // which count only if they are positive
}

func (k weighing) add(to Groups, in input, lo int) {
	values, weights := in.args[0].Floats[lo:], in.args[1].Floats[lo:]
	for i, at := range to.Offsets {
		w := weights[i]
		if w == 0 || k.volumes && w < 0 {
			continue
		}
		stateAt[weightedSum](to.Words, at).merge(&weightedSum{w, w * values[i]})
	}
}
