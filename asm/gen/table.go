package main

import (
	"math"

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

// eachFound emits body to run for each element of found. One counter, which
// runs up to zero, both indexes and ends the loop.
func eachFound(body func(found operand.Mem)) {
	end, i, top := param("found"), param("n"), newLabel("loop")
	ctx.LEAQ(element(end, i, 4), end)
	ctx.NEGQ(i)
	place(top)
	body(element(end, i, 4))
	ctx.INCQ(i)
	ctx.JNZ(top)
}

// eachKey is eachFound with the address of each key.
func eachKey(body func(key reg.Register, found operand.Mem)) {
	key, step := param("keys"), bytesOf("step")
	eachFound(func(found operand.Mem) {
		body(key, found)
		ctx.ADDQ(step, key)
	})
}

// probe does not branch on whether a key is new, which is as good as random. It
// takes three passes because a load that may read an earlier store waits until
// all earlier stores have their addresses. In one pass, the address of a new
// record would depend on the slot before, and no two cache misses would overlap.
func probe() {
	eachWidth("keyWords", func(width int) {
		hashKeys(width)
		claimSlots()
		fillRecords(width)
	})
}

// hashKeys leaves each key's tag and slot in found.
func hashKeys(width int) {
	slots, slotMask, factor := param("slots"), param("slotMask"), ctx.GP64()
	ctx.MOVQ(operand.U64(0x9e3779b97f4a7c15), factor)
	ctx.MOVQ(inFrame("slotBits"), reg.RCX)
	eachKey(func(key reg.Register, found operand.Mem) {
		hi, lo := ctx.GP64(), ctx.GP64()
		for w := range width {
			ctx.MOVQ(at(key, 8*w), reg.RDX)
			if w > 0 {
				ctx.XORQ(lo, reg.RDX)
			}
			ctx.MULXQ(factor, lo, hi)
			ctx.XORQ(hi, lo)
		}
		ctx.SHRQ(operand.U8(32), lo)
		ctx.ROLL(reg.CL, lo.As32())
		ctx.MOVL(lo.As32(), found)
		ctx.ANDQ(slotMask, lo)
		ctx.PREFETCHT0(element(slots, lo, 4))
	})
}

// claimSlots finds the first slot that is free or has each key's tag, and leaves
// its record in found.
func claimSlots() {
	slots, slotMask, offsetMask, end, stride := param("slots"), param("slotMask"), param("offsetMask"), param("end"), param("stride")
	ctx.INCQ(end) // as slots hold it
	slot, tag, held, fresh, next, record := ctx.GP64(), ctx.GP64(), ctx.GP64(), ctx.GP64(), ctx.GP64(), ctx.GP64()
	look, taken, done := newLabel("look"), newLabel("taken"), newLabel("claimed")
	eachFound(func(found operand.Mem) {
		ctx.MOVL(found, slot.As32())
		ctx.ANDNQ(slot, offsetMask, tag)
		ctx.LEAQ(element(tag, end, 1), fresh)
		ctx.LEAQ(element(end, stride, 1), next)
		place(look)
		ctx.ANDQ(slotMask, slot)
		ctx.MOVL(element(slots, slot, 4), held.As32())
		ctx.TESTQ(held, held)
		ctx.CMOVQEQ(fresh, held)
		ctx.CMOVQEQ(next, end)
		ctx.MOVQ(held, record)
		ctx.XORQ(tag, record)
		ctx.CMPQ(record, offsetMask)
		ctx.JHI(taken)
		ctx.MOVL(held.As32(), element(slots, slot, 4))
		ctx.DECQ(record)
		ctx.MOVL(record.As32(), found)
	})
	ctx.JMP(done)
	place(taken)
	ctx.INCQ(slot)
	ctx.JMP(look)
	place(done)
}

// fillRecords writes every key as the next record, which stays if the key claimed
// it, and checks that the record found has the key.
func fillRecords(width int) {
	records, end, stride := param("records"), param("end"), param("stride")
	record, word, misled := ctx.GP64(), ctx.GP64(), ctx.GP64()
	other, checked, done := newLabel("other"), newLabel("checked"), newLabel("filled")
	var result operand.Mem
	ctx.XORQ(misled, misled)
	eachKey(func(key reg.Register, found operand.Mem) {
		ctx.MOVL(found, record.As32())
		ctx.LEAQ(element(records, end, 8), word)
		copyWords(word, key, width, "givenWords")
		ctx.LEAQ(element(end, stride, 1), word)
		ctx.CMPQ(record, end)
		ctx.CMOVQEQ(word, end)
		for w := range width {
			ctx.MOVQ(at(key, 8*w), word)
			ctx.CMPQ(word, element(records, record, 8).Offset(8*w))
			ctx.JNE(other)
		}
		place(checked)
		result = found
	})
	ctx.JMP(done)
	place(other)
	ctx.MOVL(operand.U32(math.MaxUint32), result)
	ctx.INCQ(misled)
	ctx.JMP(checked)
	place(done)
	ret(end, misled)
}

func rehash() {
	factor, shift, hash := param("factor"), param("shift"), ctx.GP64()
	eachKey(func(key reg.Register, found operand.Mem) {
		ctx.MOVL(found, hash.As32())
		ctx.SHLQ(operand.U8(32), hash)
		ctx.XORQ(at(key, 0), hash)
		ctx.IMULQ(factor, hash)
		ctx.SHRXQ(shift, hash, hash)
		ctx.MOVL(hash.As32(), found)
	})
	ret()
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
