package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// Arithmetic on vectors of doubles. Only a last operand may be a [number].
var (
	plus, minus     = fixed(ctx.VADDPD).of, fixed(ctx.VSUBPD).of
	times, over     = fixed(ctx.VMULPD).of, fixed(ctx.VDIVPD).of
	lesser, greater = fixed(ctx.VMINPD).of, fixed(ctx.VMAXPD).of
)

func word(bits uint64) operand.Mem { return qwords.table(func(int) uint64 { return bits }) }

func number(x float64) operand.Mem { return word(math.Float64bits(x)) }

func magnitude(x vector) vector { return and.of(x, word(math.MaxInt64)) }

func signOf(x vector) vector { return and.of(x, word(1<<63)) }

// fuse adapts an instruction that combines a*b and c with one rounding.
func fuse(instruction func(...op)) func(c op, a vector, b op) vector {
	return func(c op, a vector, b op) vector {
		dst := load(c)
		instruction(b, a, dst)
		return dst
	}
}

var (
	plusProduct  = fuse(ctx.VFMADD231PD)  // c + a*b
	minusProduct = fuse(ctx.VFNMADD231PD) // c - a*b
	productMinus = fuse(ctx.VFMSUB231PD)  // a*b - c
)

func atMost(a vector, b op) truth { return qwords.floats(isAtMost).of(a, b) }

// between is false for NaN.
func between(x vector, least, greatest float64) truth {
	return both.of(atMost(load(number(least)), x), atMost(x, number(greatest)))
}

// choose returns the lanes of yes where a truth holds, and those of no elsewhere.
func choose(where truth, yes op, no vector) vector {
	dst := newVector()
	if avx512 {
		ctx.VBLENDMPD(yes, no, where, dst)
	} else {
		ctx.VBLENDVPD(where, yes, no, dst)
	}
	return dst
}

// series returns the sum of term(i) * x^i, for i below count.
func series(x vector, count int, term func(i int) float64) vector {
	sum := load(number(term(count - 1)))
	for i := count - 2; i >= 0; i-- {
		ctx.VFMADD213PD(number(term(i)), x, sum)
	}
	return sum
}

// rounder is a double whose last bit is worth one.
const rounder = 3 << 51

// nearestWhole rounds x*factor. It also returns a vector that ends in that integer's bits.
func nearestWhole(x vector, factor float64) (whole, bits vector) {
	bits = plusProduct(number(rounder), x, number(factor))
	return minus(bits, number(rounder)), bits
}

// pair is a number with twice the digits of a double: hi, and the rest in lo.
type pair struct{ hi, lo vector }

// constantPair is a pair that is known in advance.
type constantPair struct{ hi, lo float64 }

func (p pair) rounded() vector { return plus(p.hi, p.lo) }

// exactSum takes a larger and a smaller number.
func exactSum(larger, smaller vector) pair {
	sum := plus(larger, smaller)
	return pair{sum, plus(minus(larger, sum), smaller)}
}

func exactProduct(a vector, b op) pair {
	product := times(a, b)
	return pair{product, productMinus(product, a, b)}
}

// add takes a number that is smaller than p, unless p is zero.
func (p pair) add(q pair) pair {
	sum := exactSum(p.hi, q.hi)
	return pair{sum.hi, plus(sum.lo, plus(p.lo, q.lo))}
}

// tidied moves into hi all of lo that fits.
func (p pair) tidied() pair { return exactSum(p.hi, p.lo) }

func (p pair) times(x op) pair {
	product := exactProduct(p.hi, x)
	return pair{product.hi, plusProduct(product.lo, p.lo, x)}
}

func (p pair) timesConstant(c constantPair) pair {
	product := p.times(number(c.hi))
	return pair{product.hi, plusProduct(product.lo, p.hi, number(c.lo))}
}

// over divides by a tidy pair.
func (p pair) over(q pair) pair {
	quotient := over(p.hi, q.hi)
	rest := plus(minusProduct(p.hi, quotient, q.hi), p.lo)
	return pair{quotient, over(minusProduct(rest, quotient, q.lo), q.hi)}
}
