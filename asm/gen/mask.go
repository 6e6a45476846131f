package main

import "github.com/mmcloughlin/avo/operand"

// The kernels on masks take n words: a multiple of 4, or any number for maskRows.

func combineMasks(f binary) func() {
	return func() {
		dst, src := param("dst"), param("src")
		loop(4, func() {
			ctx.VMOVDQU(f.of(load(at(dst, 0)), load(at(src, 0))), at(dst, 0))
		}, stream{dst, 32}, stream{src, 32})
		ret()
	}
}

func notMask() {
	dst, all := param("dst"), ones()
	loop(4, func() { ctx.VMOVDQU(xor.of(all, at(dst, 0)), at(dst, 0)) }, stream{dst, 32})
	ret()
}

func countMask() {
	src, count := param("src"), ctx.GP64()
	ctx.XORQ(count, count)
	loop(4, func() {
		for j := range 4 {
			word := ctx.GP64()
			ctx.MOVQ(at(src, 8*j), word)
			ctx.POPCNTQ(word, word)
			ctx.ADDQ(word, count)
		}
	}, stream{src, 32})
	ret(count)
}

// maskRows stores eight positions from table for each byte of the mask, and
// then moves past only as many as the byte has bits.
func maskRows() {
	dst, src, table := param("dst"), param("src"), param("table")
	first, eight := zeros(), dwords.constant(8)
	loop(1, func() {
		for j := range 8 {
			bits := ctx.GP64()
			ctx.MOVBQZX(at(src, j), bits)
			positions := unary(ctx.VPMOVZXBD, operand.Mem{Base: table, Index: bits, Scale: 8})
			ctx.VMOVDQU(dwords.add.of(positions, first), at(dst, 0))
			dwords.add.into(first, eight)
			ctx.POPCNTQ(bits, bits)
			ctx.LEAQ(operand.Mem{Base: dst, Index: bits, Scale: 4}, dst)
		}
	}, stream{src, 8})
	ret()
}
