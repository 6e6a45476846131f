package main

import "github.com/mmcloughlin/avo/operand"

// shortHigh repeats package asm's, whose tests hold them equal.
const shortHigh = 1<<31 - 1<<24

// eachHeader returns a constant that has some bytes in every 16.
func eachHeader(bytes ...uint64) vector {
	return load(octets.table(func(i int) uint64 { return append(bytes, make([]uint64, 16)...)[i%16] }))
}

// mapHeaders stores what step makes of each vector of src, and returns the OR of its flags' first words.
func mapHeaders(step func(x vector) (result, flags vector)) {
	dst, src, seen := param("dst"), param("src"), zeros()
	loop(4*vectorBytes()/16, func() {
		for j := range 4 {
			result, flags := step(load(at(src, vectorBytes()*j)))
			move(result, at(dst, vectorBytes()*j))
			or.into(seen, flags)
		}
	}, fourVectors(dst, src)...)
	ret(qwords.fold(and.of(seen, eachHeader(255, 255, 255, 255, 255, 255, 255, 255)), or))
}

// unpackDecimals flags another length in the lower half.
func unpackDecimals() {
	fixedBits, order := eachHeader(12, 0, 0, 0, 0x80), eachHeader(7, 6, 5, 4, 7, 6, 5, 4, 15, 14, 13, 12, 11, 10, 9, 8)
	mapHeaders(func(x vector) (_, _ vector) {
		x = xor.of(x, fixedBits)
		digits, extended := fixed(ctx.VPSHUFB).of(x, order), newVector()
		ctx.VPBLENDD(operand.U8(0b0010_0010), fixed(ctx.VPSRAD).of(digits, operand.U8(31)), digits, extended)
		return extended, x
	})
}

// packDecimals flags a number that does not fit in the upper half.
func packDecimals() {
	const none = 0x80
	fixedBits, order := eachHeader(12, 0, 0, 0, 0x80), eachHeader(none, none, none, none, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8)
	fromLeast, pastGreatest := qwords.constant(shortHigh), qwords.constant(1<<32-shortHigh)
	mapHeaders(func(x vector) (_, _ vector) {
		return xor.of(fixed(ctx.VPSHUFB).of(x, order), fixedBits), or.of(qwords.add.of(x, fromLeast), qwords.add.of(x, pastGreatest))
	})
}
