package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels on records take any positive n.

const (
	// unrolledWords is the most words that are moved or compared without a loop.
	unrolledWords = 4

	// aheadBytes is how far past its end a bin is prefetched: the hardware cannot
	// follow so many streams by itself.
	aheadBytes = 128
)

func element(base, index reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: size}
}

// inFrame returns a parameter where it lies, for a kernel short of registers.
func inFrame(name string) operand.Mem { return must(ctx.Param(name).Resolve()).Addr }

func bytesOf(wordsParam string) reg.Register {
	x := param(wordsParam)
	ctx.SHLQ(operand.U8(3), x)
	return x
}

// eachWidth emits body, which must return, for each number of words up to
// unrolledWords that a parameter may name. The last also serves for any more.
func eachWidth(name string, body func(width int)) {
	for width := 1; width < unrolledWords; width++ {
		wider := newLabel("wider")
		ctx.CMPQ(inFrame(name), operand.U8(width))
		ctx.JNE(wider)
		body(width)
		place(wider)
	}
	body(unrolledWords)
}

// copyWords copies as many words as a parameter says, which is at least least.
func copyWords(to, from reg.Register, least int, countParam string) {
	word := ctx.GP64()
	for w := range least {
		ctx.MOVQ(at(from, 8*w), word)
		ctx.MOVQ(word, at(to, 8*w))
	}
	left, more, done := param(countParam), newLabel("more"), newLabel("copied")
	ctx.SUBQ(operand.U8(least), left)
	ctx.JZ(done)
	place(more)
	ctx.MOVQ(element(from, left, 8).Offset(8*least-8), word)
	ctx.MOVQ(word, element(to, left, 8).Offset(8*least-8))
	ctx.DECQ(left)
	ctx.JNZ(more)
	place(done)
}

// eachKey emits body to run for each key and its place in found.
func eachKey(body func(key, found reg.Register)) {
	key, found, step := param("keys"), param("found"), bytesOf("step")
	loop(1, func() {
		body(key, found)
		ctx.ADDQ(step, key)
	}, stream{found, 4})
}

func probe() {
	eachWidth("keyWords", func(width int) {
		chooseSlots(width)
		visitSlots(width)
	})
}

// chooseSlots leaves each key's first slot in found.
func chooseSlots(width int) {
	shift, factor := param("shift"), ctx.GP64()
	ctx.MOVQ(operand.U64(0x9e3779b97f4a7c15), factor)
	eachKey(func(key, found reg.Register) {
		hi, lo := ctx.GP64(), ctx.GP64()
		ctx.MOVQ(at(key, 0), reg.RDX)
		for w := range width {
			if w > 0 {
				ctx.MOVQ(at(key, 8*w), reg.RDX)
				ctx.XORQ(lo, reg.RDX)
			}
			ctx.MULXQ(factor, lo, hi)
			ctx.XORQ(hi, lo)
		}
		ctx.SHRXQ(shift, lo, lo)
		ctx.MOVL(lo.As32(), at(found, 0))
	})
}

// visitSlots writes every key as the next record, and keeps that only if the
// slot is free. The one branch is for a slot that another key has.
func visitSlots(width int) {
	slots, records, end := param("slots"), param("records"), ctx.GP64()
	ctx.Load(ctx.Param("end"), end)
	ctx.INCQ(end) // as slots hold it
	eachKey(func(key, found reg.Register) {
		slot, record, other, word := ctx.GP64(), ctx.GP64(), ctx.GP64(), ctx.GP64()
		look, taken, settled := newLabel("look"), newLabel("taken"), newLabel("settled")
		ctx.LEAQ(element(records, end, 8).Offset(-8), other)
		copyWords(other, key, width, "givenWords")
		ctx.MOVL(at(found, 0), slot.As32())
		place(look)
		ctx.MOVL(element(slots, slot, 4), record.As32())
		ctx.LEAQ(element(records, record, 8).Offset(-8), other)
		ctx.TESTL(record.As32(), record.As32())
		ctx.CMOVQEQ(key, other)
		for w := range width {
			ctx.MOVQ(at(key, 8*w), word)
			ctx.CMPQ(word, at(other, 8*w))
			if w < width-1 {
				ctx.JNE(taken)
			}
		}
		ctx.JEQ(settled)
		place(taken)
		ctx.INCQ(slot)
		ctx.ANDQ(inFrame("mask"), slot)
		ctx.JMP(look)
		place(settled)
		ctx.MOVQ(inFrame("stride"), word)
		ctx.ADDQ(end, word)
		ctx.TESTL(record.As32(), record.As32())
		ctx.CMOVQEQ(end, record)
		ctx.CMOVQEQ(word, end)
		ctx.MOVL(record.As32(), element(slots, slot, 4))
		ctx.DECL(record.As32())
		ctx.MOVL(record.As32(), at(found, 0))
	})
	ctx.DECQ(end)
	ret(end)
}

// scatter treats a bin as what a slice is: an address, a length and a capacity.
func scatter() {
	eachWidth("width", func(width int) {
		bins, hashes, record, step := param("bins"), param("hashes"), param("records"), bytesOf("step")
		hashWords, stride, done := param("hashWords"), param("width"), ctx.GP64()
		top, full := newLabel("loop"), newLabel("full")
		ctx.ADDQ(hashWords, stride)
		ctx.XORQ(done, done)
		place(top)
		bin, to, used := ctx.GP64(), ctx.GP64(), ctx.GP64()
		ctx.MOVBQZX(element(hashes, done, 8).Offset(7), bin)
		ctx.ANDQ(inFrame("mask"), bin)
		ctx.LEAQ(element(bin, bin, 2), bin)
		ctx.MOVQ(element(bins, bin, 8), to)
		ctx.MOVQ(element(bins, bin, 8).Offset(8), used)
		ctx.LEAQ(element(to, used, 8), to)
		ctx.ADDQ(stride, used)
		ctx.CMPQ(used, element(bins, bin, 8).Offset(16))
		ctx.JGT(full)
		ctx.MOVQ(used, element(bins, bin, 8).Offset(8))
		ctx.PREFETCHT0(at(to, aheadBytes))
		ctx.MOVQ(element(hashes, done, 8), used)
		ctx.MOVQ(used, at(to, 0))
		ctx.LEAQ(element(to, hashWords, 8), to)
		copyWords(to, record, width, "width")
		ctx.ADDQ(step, record)
		ctx.INCQ(done)
		ctx.CMPQ(done, inFrame("n"))
		ctx.JLT(top)
		place(full)
		ret(done)
	})
}
