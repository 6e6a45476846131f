package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const headerBytes = 16

var (
	lowDwords  = fixed(ctx.VPUNPCKLDQ)
	lowQwords  = fixed(ctx.VPUNPCKLQDQ)
	highQwords = fixed(ctx.VPUNPCKHQDQ)
)

// headerPair loads two headers into the halves of a vector. Shuffles stay
// within a half, so the choice of the two decides the order of their results.
func headerPair(rows operand.Mem, low, high int) vector {
	return loadHalves(rows.Offset(low*headerBytes), rows.Offset(high*headerBytes))
}

func equalHeaders() {
	l := qwords
	want0, want1, care0, care1 := l.splat("want0"), l.splat("want1"), l.splat("care0"), l.splat("care1")
	markRows(l, headerBytes, store, func(rows operand.Mem) truth {
		a, b := headerPair(rows, 0, 2), headerPair(rows, 1, 3)
		first, second := and.of(lowQwords.of(a, b), care0), and.of(highQwords.of(a, b), care1)
		return both.of(l.equal.of(first, want0), l.equal.of(second, want1))
	})
}

// rangeHeaders tests a 32-bit field. That gets two vectors, each half of which
// has the lengths of two headers and then their prefixes.
func rangeHeaders(field func(a, b vector) vector) func() {
	return func() {
		outside := dwords.outside()
		markRows(dwords, headerBytes, storeInverse, func(rows operand.Mem) truth {
			a := lowDwords.of(headerPair(rows, 0, 4), headerPair(rows, 1, 5))
			b := lowDwords.of(headerPair(rows, 2, 6), headerPair(rows, 3, 7))
			return outside(field(a, b))
		})
	}
}

func lengths(a, b vector) vector { return lowQwords.of(a, b) }

func prefixKeys(a, b vector) vector {
	return bigEndian(highQwords.of(a, b))
}

// index returns the first of n positions at which the needle starts, or -1.
func index() {
	if avx512 {
		indexMasked()
		return
	}
	src, needle, last, answer := param("src"), param("needle"), param("length"), ctx.GP64()
	ctx.DECQ(last)
	head := unary(octets.broadcast, at(needle, 0))
	tail := unary(octets.broadcast, at(needle, 0).Idx(last, 1))
	candidate, compare, exhausted, found := newLabel("candidate"), newLabel("compare"), newLabel("exhausted"), newLabel("found")
	loop(64, func() {
		ctx.PREFETCHT0(at(src, streamAhead))
		candidates := octets.gather(func(j int) truth {
			return both.of(octets.equal.of(head, at(src, vectorBytes()*j)), octets.equal.of(tail, at(src, vectorBytes()*j).Idx(last, 1)))
		})
		ctx.TESTQ(candidates, candidates)
		ctx.JZ(exhausted)
		place(candidate)
		i, octet := ctx.GP64(), ctx.GP32()
		ctx.TZCNTQ(candidates, answer)
		ctx.ADDQ(src, answer)
		ctx.MOVQ(last, i)
		place(compare)
		ctx.DECQ(i)
		ctx.JZ(found)
		ctx.MOVBLZX(at(needle, 0).Idx(i, 1), octet)
		ctx.CMPB(octet.As8(), at(answer, 0).Idx(i, 1))
		ctx.JE(compare)
		ctx.BLSRQ(candidates, candidates)
		ctx.JNZ(candidate)
		place(exhausted)
	}, stream{src, 64})
	ctx.MOVQ(operand.I32(-1), answer)
	ret(answer)
	place(found)
	ctx.SUBQ(param("src"), answer)
	ret(answer)
}

// indexMasked is index for any positive n and length, as its masks keep loads within them.
func indexMasked() {
	src, needle, last, left, answer := param("src"), param("needle"), param("length"), param("n"), ctx.GP64()
	firstBytes := func(count reg.Register) truth {
		bits, mask := copyOf(operand.I32(-1)), ctx.K()
		ctx.BZHIQ(count, bits, bits)
		ctx.KMOVQ(bits, mask)
		return mask
	}
	compare := func(instruction func(...op), x vector, from op, within truth) truth {
		result := ctx.K()
		instruction(from, x, within, result)
		return result
	}
	whole, sought := firstBytes(last), newVector()
	ctx.VMOVDQU8_Z(at(needle, 0), whole, sought)
	ctx.DECQ(last)
	head, tail := unary(octets.broadcast, at(needle, 0)), unary(octets.broadcast, at(needle, 0).Idx(last, 1))
	found := newLabel("found")
	try := func(places truth) {
		candidates, candidate, exhausted := ctx.GP64(), newLabel("candidate"), newLabel("exhausted")
		ctx.KMOVQ(places, candidates)
		ctx.TESTQ(candidates, candidates)
		ctx.JZ(exhausted)
		place(candidate)
		ctx.TZCNTQ(candidates, answer)
		ctx.ADDQ(src, answer)
		differing := compare(func(ops ...op) { ctx.VPCMPB(append([]op{operand.U8(isUnequal)}, ops...)...) }, sought, at(answer, 0), whole)
		ctx.KORTESTQ(differing, differing)
		ctx.JZ(found)
		ctx.BLSRQ(candidates, candidates)
		ctx.JNZ(candidate)
		place(exhausted)
	}
	top, rest := newLabel("loop"), newLabel("rest")
	ctx.CMPQ(left, operand.U8(64))
	ctx.JLE(rest)
	place(top)
	ctx.PREFETCHT0(at(src, streamAhead))
	try(compare(ctx.VPCMPEQB, tail, at(src, 0).Idx(last, 1), octets.equal.of(head, at(src, 0))))
	ctx.ADDQ(operand.U8(64), src)
	ctx.SUBQ(operand.U8(64), left)
	ctx.CMPQ(left, operand.U8(64))
	ctx.JG(top)
	place(rest)
	ctx.PREFETCHT0(at(src, streamAhead)) // short texts are mostly searched in their heap's order
	within := firstBytes(left)
	try(both.of(compare(ctx.VPCMPEQB, head, at(src, 0), within), compare(ctx.VPCMPEQB, tail, at(src, 0).Idx(last, 1), within)))
	ctx.MOVQ(operand.I32(-1), answer)
	ret(answer)
	place(found)
	ctx.SUBQ(param("src"), answer)
	ret(answer)
}

// isUnequal is a predicate of VPCMPB.
const isUnequal = 4

// flipCase changes the case of the bytes from lo to lo+span. It returns the OR of
// all that it reads.
func flipCase() {
	dst, src, outside, caseBit, seen := param("dst"), param("src"), octets.outside(), octets.constant(0x20), zeros()
	loop(vectorBytes(), func() {
		ctx.PREFETCHT0(at(src, streamAhead))
		x := load(at(src, 0))
		move(xor.of(xor.of(x, caseBit), octets.orZeros(caseBit, outside(x))), at(dst, 0))
		or.into(seen, x)
	}, stream{dst, vectorBytes()}, stream{src, vectorBytes()})
	ret(qwords.fold(seen, or))
}

// hexDigits widens each byte to two, and looks up the digit for each half.
func hexDigits() {
	digits, low := load(octets.table(func(i int) uint64 { return uint64("0123456789abcdef"[i%16]) })), octets.constant(0x0f)
	convert(words, octets, func(rows operand.Mem) vector {
		x := unary(ctx.VPMOVZXBW, rows)
		halves := or.of(fixed(ctx.VPSRLW).of(x, operand.U8(4)), fixed(ctx.VPSLLW).of(x, operand.U8(8)))
		return fixed(ctx.VPSHUFB).of(digits, and.of(halves, low))
	})
}

// prefetch takes any positive number of addresses.
func prefetch() {
	src, address := param("src"), ctx.GP64()
	loop(1, func() {
		ctx.MOVQ(at(src, 0), address)
		ctx.PREFETCHT0(at(address, 0))
	}, stream{src, 8})
	ret()
}
