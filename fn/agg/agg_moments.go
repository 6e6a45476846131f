package agg

import (
	"math"

	"github.com/tsdb/tsdb/asm"
)

// center is a count and a mean. The mean is held as its distance from the first
// value, so that it keeps the digits in which large, close values differ.
//
// Sums of powers of distances from the mean are updated as by Welford, and
// merged as by Chan and Pébay.
type center struct{ n, origin, offset float64 }

// add returns how far x is from the mean before it, and how far it moves it.
func (c *center) add(x float64) (distance, move float64) {
	if c.n == 0 {
		c.origin = x
	}
	c.n++
	distance = x - c.origin - c.offset
	move = distance / c.n
	c.offset += move
	return distance, move
}

// merge takes in values that are not none, and returns how far their mean was from c's.
func (c *center) merge(from *center) (distance float64) {
	if c.n == 0 {
		*c = *from
		return 0
	}
	distance = (from.origin - c.origin) + (from.offset - c.offset)
	c.n += from.n
	c.offset += distance * (from.n / c.n)
	return distance
}

func (c *center) mean() float64 { return c.origin + c.offset }

// spread is a center and the sum of the squares of distances from it.
type spread struct {
	center
	squares float64
}

func (s *spread) merge(from *spread) { s.mergeApart(from) }

// mergeApart returns how far apart the means were, and the weight of that.
func (s *spread) mergeApart(from *spread) (distance, weight float64) {
	if from.n == 0 {
		return 0, 0
	}
	weight = s.n * from.n / (s.n + from.n)
	distance = s.center.merge(&from.center)
	s.squares += from.squares + distance*distance*weight
	return distance, weight
}

func (s *spread) sampleVariance() (float64, bool)      { return s.squares / (s.n - 1), s.n > 1 }
func (s *spread) populationVariance() (float64, bool)  { return s.squares / s.n, s.n > 0 }
func (s *spread) sampleDeviation() (float64, bool)     { return root(s.sampleVariance()) }
func (s *spread) populationDeviation() (float64, bool) { return root(s.populationVariance()) }

func root(x float64, defined bool) (float64, bool) { return math.Sqrt(x), defined }

type spreading struct{ holds[spread, *spread] }

func (spreading) add(to Groups, in input, lo int) {
	values := in.args[0].Floats[lo:][:len(to.Offsets)]
	if isRun(to) && len(values) > 1 {
		run := spreadOf(values)
		stateAt[spread](to.Words, 0).merge(&run)
		return
	}
	for i, at := range to.Offsets {
		s := stateAt[spread](to.Words, at)
		distance, move := s.add(values[i])
		s.squares += distance * (distance - move)
	}
}

// spreadOf makes two passes, in which no row waits for another's division.
func spreadOf(values []float64) spread {
	c := centerOf(values)
	return spread{c, productsOf(values, values, c, c)}
}

func centerOf(values []float64) center {
	n, origin := float64(len(values)), values[0]
	return center{n, origin, asm.SumDistances(values, origin) / n}
}

// productsOf sums the products of the distances of ys and xs from their means.
func productsOf(ys, xs []float64, y, x center) float64 {
	return asm.SumProducts(ys, xs, asm.Mean{Origin: y.origin, Offset: y.offset}, asm.Mean{Origin: x.origin, Offset: x.offset})
}

// shape is a spread, and the sums of the third and fourth powers too.
type shape struct {
	spread
	cubes, fourths float64
}

func (s *shape) merge(from *shape) {
	if from.n == 0 {
		return
	}
	a, b, squares := s.n/(s.n+from.n), from.n/(s.n+from.n), s.squares
	d, weight := s.mergeApart(&from.spread)
	s.fourths += from.fourths + d*d*d*d*weight*(a*a-a*b+b*b) + 6*d*d*(a*a*from.squares+b*b*squares) + 4*d*(a*from.cubes-b*s.cubes)
	s.cubes += from.cubes + d*d*d*weight*(a-b) + 3*d*(a*from.squares-b*squares)
}

func (s *shape) populationSkewness() (float64, bool) {
	return s.cubes / s.squares * math.Sqrt(s.n/s.squares), s.squares != 0
}

func (s *shape) sampleSkewness() (float64, bool) {
	skewness, defined := s.populationSkewness()
	return skewness * math.Sqrt(s.n*(s.n-1)) / (s.n - 2), defined && s.n > 2
}

func (s *shape) populationKurtosis() (float64, bool) {
	return s.n*s.fourths/s.squares/s.squares - 3, s.squares != 0
}

func (s *shape) sampleKurtosis() (float64, bool) {
	kurtosis, defined := s.populationKurtosis()
	return ((s.n+1)*kurtosis + 6) * (s.n - 1) / ((s.n - 2) * (s.n - 3)), defined && s.n > 3
}

type shaping struct{ holds[shape, *shape] }

func (shaping) add(to Groups, in input, lo int) {
	values := in.args[0].Floats[lo:]
	for i, at := range to.Offsets {
		s := stateAt[shape](to.Words, at)
		distance, move := s.add(values[i])
		square := distance * (distance - move)
		s.fourths += move*move*(square*(s.n*s.n-3*s.n+3)+6*s.squares) - 4*move*s.cubes
		s.cubes += move * (square*(s.n-2) - 3*s.squares)
		s.squares += square
	}
}

// scatter is the spreads of pairs of values, and the sum of the products of
// their distances.
type scatter struct {
	y, x     spread
	products float64
}

func (s *scatter) merge(from *scatter) {
	dy, weight := s.y.mergeApart(&from.y)
	dx, _ := s.x.mergeApart(&from.x)
	s.products += from.products + dx*dy*weight
}

func (s *scatter) sampleCovariance() (float64, bool)     { return s.products / (s.x.n - 1), s.x.n > 1 }
func (s *scatter) populationCovariance() (float64, bool) { return s.products / s.x.n, s.x.n > 0 }
func (s *scatter) slope() (float64, bool)                { return s.products / s.x.squares, s.x.squares != 0 }
func (s *scatter) meanX() (float64, bool)                { return s.x.mean(), s.x.n > 0 }
func (s *scatter) meanY() (float64, bool)                { return s.y.mean(), s.x.n > 0 }
func (s *scatter) squaresX() (float64, bool)             { return s.x.squares, s.x.n > 0 }
func (s *scatter) squaresY() (float64, bool)             { return s.y.squares, s.x.n > 0 }
func (s *scatter) productsXY() (float64, bool)           { return s.products, s.x.n > 0 }

func (s *scatter) intercept() (float64, bool) {
	slope, defined := s.slope()
	return s.y.mean() - slope*s.x.mean(), defined
}

func (s *scatter) correlation() (float64, bool) {
	scale := math.Sqrt(s.x.squares * s.y.squares) // exact for a perfect fit
	if scale < 0x1p-500 || math.IsInf(scale, 0) {
		scale = math.Sqrt(s.x.squares) * math.Sqrt(s.y.squares)
	}
	return min(max(s.products/scale, -1), 1), scale != 0
}

func (s *scatter) determination() (float64, bool) {
	if s.y.squares == 0 {
		return 1, s.x.squares != 0
	}
	slope, defined := s.slope()
	return min(slope*(s.products/s.y.squares), 1), defined
}

type scattering struct{ holds[scatter, *scatter] }

// longRun is the fewest pairs for which five quick passes beat one with divisions.
const longRun = 16

func (scattering) add(to Groups, in input, lo int) {
	ys, xs := in.args[0].Floats[lo:][:len(to.Offsets)], in.args[1].Floats[lo:][:len(to.Offsets)]
	if len(ys) >= longRun && isRun(to) {
		run := scatter{y: spreadOf(ys), x: spreadOf(xs)}
		run.products = productsOf(ys, xs, run.y.center, run.x.center)
		stateAt[scatter](to.Words, 0).merge(&run)
		return
	}
	for i, at := range to.Offsets {
		s := stateAt[scatter](to.Words, at)
		dy, moveY := s.y.add(ys[i])
		dx, moveX := s.x.add(xs[i])
		s.y.squares += dy * (dy - moveY)
		s.x.squares += dx * (dx - moveX)
		s.products += dx * (dy - moveY)
	}
}

// weightedSpread is weighted sums of distances from an origin. Weights may be
// negative and cancel, so there is not always a mean to measure from.
type weightedSpread struct{ n, origin, weight, weightSquares, sum, squares float64 }

func (s *weightedSpread) merge(from *weightedSpread) {
	if from.n == 0 {
		return
	}
	other := *from
	// The heavier side's origin is the nearer to the mean.
	if s.n == 0 || math.Abs(other.weight) > math.Abs(s.weight) {
		*s, other = other, *s
	}
	if other.n == 0 {
		return
	}
	shift := other.origin - s.origin
	s.n, s.weight, s.weightSquares = s.n+other.n, s.weight+other.weight, s.weightSquares+other.weightSquares
	s.squares += other.squares + shift*(2*other.sum+shift*other.weight)
	s.sum += other.sum + shift*other.weight
}

func (s *weightedSpread) deviation(freedom float64) (float64, bool) {
	variance := (s.squares - s.sum*s.sum/s.weight) / freedom
	return math.Sqrt(variance), !(s.weight <= 0 || freedom <= 0 || variance < 0)
}

func (s *weightedSpread) byFrequency() (float64, bool) { return s.deviation(s.weight - 1) }

func (s *weightedSpread) byReliability() (float64, bool) {
	x, ok := s.deviation(s.weight - s.weightSquares/s.weight)
	return x, ok && s.n > 1 // as rounding may leave one row a little freedom
}

type weighingSpread struct {
	holds[weightedSpread, *weightedSpread]
}

func (weighingSpread) add(to Groups, in input, lo int) {
	values, weights := in.args[0].Floats[lo:], in.args[1].Floats[lo:]
	for i, at := range to.Offsets {
		if w := weights[i]; w != 0 {
			stateAt[weightedSpread](to.Words, at).merge(&weightedSpread{n: 1, origin: values[i], weight: w, weightSquares: w * w})
		}
	}
}
