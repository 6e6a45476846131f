package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// Each elementary function reduces its argument to a small range, sums a Taylor
// series there, and keeps the leading terms as pairs, so that it rounds only once
// by much. It serves the ordinary arguments alone, and says which those are.

// Go's constants are exact to hundreds of bits, so each less its double is the rest.
var (
	ln2       = constantPair{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	log2E     = constantPair{math.Log2E, math.Log2E - 0x1.71547652b82fep0}
	log10E    = constantPair{math.Log10E, math.Log10E - 0x1.bcb7b1526e50ep-2}
	oneThird  = constantPair{1.0 / 3, 1.0/3 - 0x1.5555555555555p-2}
	quarterPi = constantPair{math.Pi / 4, math.Pi/4 - 0x1.921fb54442d18p-1}
)

const (
	leastNormal = 0x1p-1022
	// widestExponent keeps a power of e clear of overflow and of subnormals.
	widestExponent = 700
)

// elementary makes a kernel, for any positive multiple of 8 rows, that stores NaN
// where the arguments are not ordinary. It returns the sum of all that it stores.
func elementary(f func(a, b operand.Mem) (result vector, ordinary truth)) func() {
	return func() {
		dst, a, b, sum := param("dst"), param("a"), param("b"), zeros()
		loop(qwords.count(), func() {
			result, ordinary := f(at(a, 0), at(b, 0))
			result = choose(ordinary, result, ones())
			move(result, at(dst, 0))
			ctx.VADDPD(result, sum, sum)
		}, stream{dst, vectorBytes()}, stream{a, vectorBytes()}, stream{b, vectorBytes()})
		ret(qwords.fold(sum, fixed(ctx.VADDPD)))
	}
}

// ofOne is [elementary] for a function of a alone.
func ofOne(f func(x vector) (result vector, ordinary truth)) func() {
	return elementary(func(a, _ operand.Mem) (vector, truth) { return f(load(a)) })
}

func inverseFactorial(n int) float64 {
	product := 1.0
	for i := 2; i <= n; i++ {
		product *= float64(i)
	}
	return 1 / product
}

// alternating is 1 for an even i, and -1 for an odd one.
func alternating(i int) float64 { return float64(1 - i%2*2) }

// exponentialParts returns e^x as a number near one, and a power of two.
func exponentialParts(x pair) (near pair, scale vector) {
	k, bits := nearestWhole(x.hi, math.Log2E)
	r := exactSum(minusProduct(x.hi, k, number(ln2.hi)), minusProduct(x.lo, k, number(ln2.lo)))
	near = exactSum(load(number(1)), r.hi)
	rest := series(r.hi, 13, func(i int) float64 { return inverseFactorial(i + 2) })
	near.lo = plusProduct(plusProduct(near.lo, r.lo, near.hi), times(r.hi, r.hi), rest)
	return near, qwords.add.of(shiftLeft.of(bits, operand.U8(52)), number(1))
}

func exponentialOfPair(x pair) (vector, truth) {
	near, scale := exponentialParts(x)
	return times(near.rounded(), scale), atMost(magnitude(x.hi), number(widestExponent))
}

func exponential(x vector) (vector, truth) { return exponentialOfPair(pair{x, zeros()}) }

// hyperbolicTangent is m / (m + 2), where m is e^2x - 1.
func hyperbolicTangent(x vector) (vector, truth) {
	const flat = 20 // beyond which it rounds to one
	size := lesser(magnitude(x), number(flat))
	near, scale := exponentialParts(pair{plus(size, size), zeros()})
	m := exactSum(productMinus(number(1), near.hi, scale), times(near.lo, scale))
	below := exactSum(greater(m.hi, number(2)), lesser(m.hi, number(2)))
	below.lo = plus(below.lo, m.lo)
	return or.of(m.over(below).rounded(), signOf(x)), qwords.floats(isOrdered).of(x, x)
}

// logarithmPair writes x as 2^k * m, with m near one. The logarithm of m is
// 2 * (s + s³/3 + s⁵/5 + …), where s is (m - 1) / (m + 1).
func logarithmPair(x vector) pair {
	exponent := shiftRight.of(qwords.add.of(x, word(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2))), operand.U8(52))
	m := qwords.add.of(qwords.sub.of(x, shiftLeft.of(exponent, operand.U8(52))), number(1))
	k := minus(or.of(exponent, number(rounder)), number(rounder+1023))

	s := pair{minus(m, number(1)), zeros()}.over(exactSum(load(number(1)), m))
	square := exactProduct(s.hi, s.hi)
	cube := square.times(s.hi)
	rest := series(square.hi, 11, func(i int) float64 { return 1 / float64(2*i+5) })
	s.lo = plusProduct(plusProduct(s.lo, s.lo, square.hi), times(cube.hi, square.hi), rest)
	half := s.add(cube.timesConstant(oneThird))
	return pair{k, zeros()}.timesConstant(ln2).add(pair{plus(half.hi, half.hi), plus(half.lo, half.lo)}).tidied()
}

func isPositiveNormal(x vector) truth { return between(x, leastNormal, math.MaxFloat64) }

func logarithm(x vector) (vector, truth) { return logarithmPair(x).hi, isPositiveNormal(x) }

// logarithmTo takes the logarithm of e to some base.
func logarithmTo(ofE constantPair) func(x vector) (vector, truth) {
	return func(x vector) (vector, truth) {
		return logarithmPair(x).timesConstant(ofE).rounded(), isPositiveNormal(x)
	}
}

func cubeRoot(x vector) (vector, truth) {
	root, _ := exponentialOfPair(logarithmPair(magnitude(x)).timesConstant(oneThird))
	return or.of(root, signOf(x)), isPositiveNormal(magnitude(x))
}

func power(a, b operand.Mem) (vector, truth) {
	const highest = 1024 // a higher one would magnify the logarithm's error too much
	result, inRange := exponentialOfPair(logarithmPair(load(a)).times(b))
	x, y := load(a), load(b)
	ordinary := both.of(inRange, both.of(isPositiveNormal(x), atMost(magnitude(y), number(highest))))
	squared := qwords.floats(isEqual).of(y, number(2))
	return choose(squared, times(x, x), result), either.of(ordinary, squared)
}

// sineAhead returns the sine of an angle that is not negative, plus so many quarter turns.
func sineAhead(x vector, quarters uint64) (vector, truth) {
	const halfPi, halfPiLo = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	const halfPiLast = math.Pi/2 - halfPi - halfPiLo
	k, bits := nearestWhole(x, 2/math.Pi)
	r := pair{minusProduct(x, k, number(halfPi)), times(k, number(-halfPiLast))}.add(exactProduct(k, number(-halfPiLo)))

	square := exactProduct(r.hi, r.hi)
	half := exactSum(load(number(1)), times(square.hi, number(-0.5)))
	odd := series(square.hi, 8, func(i int) float64 { return -alternating(i) * inverseFactorial(2*i+3) })
	sine := plus(r.hi, plusProduct(times(r.lo, half.hi), square.times(r.hi).rounded(), odd))
	even := series(square.hi, 8, func(i int) float64 { return alternating(i) * inverseFactorial(2*i+4) })
	small := minusProduct(plusProduct(half.lo, square.lo, number(-0.5)), r.hi, r.lo)
	cosine := plus(half.hi, plusProduct(small, times(square.hi, square.hi), even))

	quadrant := qwords.add.of(bits, word(quarters))
	result := choose(qwords.equal.of(and.of(quadrant, word(1)), word(1)), cosine, sine)
	return xor.of(result, signOf(shiftLeft.of(quadrant, operand.U8(62)))), atMost(x, number(1<<30))
}

func sine(x vector) (vector, truth) {
	result, ordinary := sineAhead(magnitude(x), 0)
	return xor.of(result, signOf(x)), ordinary
}

func cosine(x vector) (vector, truth) { return sineAhead(magnitude(x), 1) }

// anglePair returns the angle of a point whose y is not negative. It is so many
// eighths of a turn, plus or minus an angle of at most a sixteenth.
func anglePair(y, x vector) pair {
	short, long := lesser(y, magnitude(x)), greater(y, magnitude(x))
	eighths := qwords.orZeros(load(number(1)), atMost(times(long, number(math.Sqrt2-1)), short))
	t := exactSum(minusProduct(zeros(), eighths, long), short).over(exactSum(long, times(eighths, short)))
	square := times(t.hi, t.hi)
	rest := series(square, 21, func(i int) float64 { return -alternating(i) / float64(2*i+3) })
	t.lo = plusProduct(minusProduct(t.lo, t.lo, square), times(square, t.hi), rest)

	direction := load(number(1))
	mirror := func(where truth, around float64) {
		eighths = choose(where, minus(load(number(2*around)), eighths), eighths)
		direction = choose(where, xor.of(direction, word(1<<63)), direction)
	}
	mirror(qwords.floats(isNotAtLeast).of(magnitude(x), y), 1)
	mirror(qwords.floats(isNotAtLeast).of(x, number(0)), 2)
	return pair{eighths, zeros()}.timesConstant(quarterPi).add(pair{times(t.hi, direction), times(t.lo, direction)})
}

func angle(y, x vector) (vector, truth) {
	result := or.of(anglePair(magnitude(y), x).rounded(), signOf(y))
	return result, between(plus(magnitude(y), magnitude(x)), 0x1p-500, 0x1p500)
}

func arcTangent2(a, b operand.Mem) (vector, truth) { return angle(load(a), load(b)) }

func arcTangent(x vector) (vector, truth) { return angle(x, load(number(1))) }

// otherLeg returns the square root of 1 - x².
func otherLeg(x vector) pair {
	square := exactProduct(x, xor.of(x, word(1<<63)))
	rest := pair{load(number(1)), zeros()}.add(square).tidied()
	root := unary(ctx.VSQRTPD, rest.hi)
	return pair{root, over(plus(minusProduct(rest.hi, root, root), rest.lo), plus(root, root))}
}

func isWithinOne(x vector) truth { return atMost(magnitude(x), number(math.Nextafter(1, 0))) }

// On the unit circle, moving a point by (dx, dy) turns it by x*dy - y*dx.

func arcSine(y vector) (vector, truth) {
	x := otherLeg(y)
	turned := anglePair(magnitude(y), x.hi)
	return or.of(plus(turned.hi, minusProduct(turned.lo, magnitude(y), x.lo)), signOf(y)), isWithinOne(y)
}

func arcCosine(x vector) (vector, truth) {
	y := otherLeg(x)
	turned := anglePair(y.hi, x)
	return plus(turned.hi, plusProduct(turned.lo, x, y.lo)), isWithinOne(x)
}
