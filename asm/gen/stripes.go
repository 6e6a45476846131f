package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const stripeBytes = 512

func broadcast(x reg.Register) vector {
	low := ctx.XMM()
	ctx.VMOVQ(x, low)
	return unary(qwords.broadcast, low)
}

func copyOf(x op) reg.GPVirtual {
	dst := ctx.GP64()
	ctx.MOVQ(x, dst)
	return dst
}

// unpackStripes writes width stripes. It shifts whole words, whatever the width,
// and masks off what crosses from one lane into the next.
func unpackStripes() {
	dst, src, width, bits, ones := param("dst"), param("src"), param("width"), param("bits"), param("ones")
	base, left, skip := qwords.splat("base"), copyOf(width), copyOf(operand.I32(0))
	lowBits := func(n reg.Register) vector {
		mask := copyOf(operand.I32(-1))
		ctx.BZHIQ(bits, mask, mask)
		ctx.BZHIQ(n, mask, mask)
		ctx.IMULQ(ones, mask)
		return broadcast(mask)
	}
	whole, stripe := lowBits(bits), newLabel("stripe")
	place(stripe)
	rest, next, second := copyOf(width), ctx.GP64(), copyOf(src)
	ctx.SUBQ(skip, rest)
	down, up, lower := broadcast(skip), broadcast(rest), lowBits(rest)
	upper := xor.of(whole, lower)
	ctx.LEAQ(at(src, stripeBytes), next)
	ctx.CMPQ(bits, rest)
	ctx.CMOVQGT(next, second)
	fetchAhead(src, 8*stripeBytes, stripeBytes)
	for i := 0; i < stripeBytes; i += 32 {
		a := and.of(fixed(ctx.VPSRLVQ).of(load(at(src, i)), down), lower)
		b := and.of(fixed(ctx.VPSLLVQ).of(load(at(second, i)), up), upper)
		ctx.VMOVDQU(qwords.add.of(or.of(a, b), base), at(dst, i))
	}
	ctx.ADDQ(operand.U32(stripeBytes), dst)
	ctx.ADDQ(bits, skip)
	over := copyOf(skip)
	ctx.SUBQ(width, over)
	ctx.CMOVQGE(over, skip)
	ctx.CMOVQGE(next, src)
	ctx.DECQ(left)
	ctx.JNZ(stripe)
	ret()
}
