package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// combineFloats stores an instruction's result for each vector of a and b.
func combineFloats(instruction func(...op)) func() {
	return func() {
		dst, a, b := param("dst"), param("a"), param("b")
		loop(4*qwords.count(), func() {
			for j := range 4 {
				move(fixed(instruction).of(load(at(a, vectorBytes()*j)), at(b, vectorBytes()*j)), at(dst, vectorBytes()*j))
			}
		}, fourVectors(dst, a, b)...)
		ret()
	}
}

func absFloats() {
	magnitude := qwords.constant(math.MaxInt64)
	convert(qwords, qwords, func(rows operand.Mem) vector { return and.of(magnitude, rows) })
}

func squareRoots() {
	convert(qwords, qwords, func(rows operand.Mem) vector { return unary(ctx.VSQRTPD, rows) })
}

// The directions of VROUNDPD and VRNDSCALEPD.
const (
	downward = 1
	upward   = 2
)

func roundFloats(direction uint8) func() {
	return func() {
		convert(qwords, qwords, func(rows operand.Mem) vector {
			return byLevel(ctx.VROUNDPD, fixed(ctx.VRNDSCALEPD)).of(rows, operand.U8(direction))
		})
	}
}

// intsToFloats makes each half of an integer the last bits of a float, and takes
// the floats' own weight away exactly. So only the sum of the halves is rounded.
func intsToFloats() {
	lowWeight, highWeight := qwords.constant(math.Float64bits(0x1p52)), qwords.constant(math.Float64bits(0x1p84+0x1p63))
	weights := qwords.constant(math.Float64bits(0x1p84 + 0x1p63 + 0x1p52))
	convert(qwords, qwords, func(rows operand.Mem) vector {
		x, low := load(rows), ctx.YMM()
		ctx.VPBLENDD(operand.U8(0b01010101), x, lowWeight, low)
		high := xor.of(shiftRight.of(x, operand.U8(32)), highWeight)
		return fixed(ctx.VADDPD).of(fixed(ctx.VSUBPD).of(high, weights), low)
	})
}

// sumTerms adds up a term for each vector of some parameters.
func sumTerms(term func(offset int) vector, sources ...reg.Register) {
	sum, add := newAccumulators(0), fixed(ctx.VADDPD)
	loop(4*qwords.count(), func() {
		for j := range 4 {
			add.into(sum[j%chains], term(vectorBytes()*j))
		}
	}, fourVectors(sources...)...)
	ret(qwords.fold(sum.join(add), add))
}

func sumDistances() {
	src, origin := param("src"), qwords.splat("origin")
	sumTerms(func(offset int) vector { return fixed(ctx.VSUBPD).of(load(at(src, offset)), origin) }, src)
}

func sumProducts() {
	distances := func(name string) (reg.Register, func(int) vector) {
		src, origin, mean, sub := param(name), qwords.splat(name+"Origin"), qwords.splat(name+"Offset"), fixed(ctx.VSUBPD)
		return src, func(offset int) vector { return sub.of(sub.of(load(at(src, offset)), origin), mean) }
	}
	a, fromA := distances("a")
	b, fromB := distances("b")
	sumTerms(func(offset int) vector { return fixed(ctx.VMULPD).of(fromA(offset), fromB(offset)) }, a, b)
}
