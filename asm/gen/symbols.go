package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat package asm's, whose tests hold them equal.
const (
	symbolBits = 12
	symbolHash = 0x9e3779b97f4a7c15
)

// encodeSymbols takes any positive number of bytes. It tries every length at
// each step, since a branch on the outcome could not be predicted.
func encodeSymbols() {
	dst, src, end, table := param("dst"), param("src"), param("n"), param("table")
	hash, step := copyOf(operand.U64(symbolHash)), newLabel("step")
	ctx.ADDQ(src, end)
	place(step)
	word, code, next := copyOf(at(src, 0)), ctx.GP64(), ctx.GP64()
	ctx.MOVBQZX(word.As8(), code)
	ctx.LEAQ(at(src, 1), next)
	for length := 2; length <= 8; length++ {
		x, after := copyOf(operand.I32(8*length)), ctx.GP64()
		ctx.BZHIQ(x, word, x)
		slot := copyOf(x)
		ctx.IMULQ(hash, slot)
		ctx.SHRQ(operand.U8(64-symbolBits), slot)
		ctx.XORQ(operand.U8(length), slot)
		ctx.LEAQ(at(src, length), after)
		ctx.CMPQ(x, at(table, 0).Idx(slot, 8))
		ctx.CMOVQEQ(after, next)
		ctx.CMOVQEQ(slot, code)
	}
	ctx.MOVW(code.As16(), at(dst, 0))
	ctx.ADDQ(operand.U8(2), dst)
	ctx.MOVQ(next, src)
	ctx.CMPQ(src, end)
	ctx.JB(step)
	ctx.SUBQ(param("dst"), dst)
	ctx.SHRQ(operand.U8(1), dst)
	ret(dst)
}

// decodeSymbols takes a positive multiple of 3 bytes, and goes on while it has
// written no more than room.
func decodeSymbols() {
	dst, last, src, end, table := param("dst"), param("room"), param("src"), param("n"), param("table")
	pair, full := newLabel("pair"), newLabel("full")
	emit := func(code reg.Register) {
		ctx.MOVQ(copyOf(at(table, 0).Idx(code, 8)), at(dst, 0))
		ctx.MOVBQZX(at(table, 8<<symbolBits).Idx(code, 1), code)
		ctx.ADDQ(code, dst)
	}
	ctx.ADDQ(dst, last)
	ctx.ADDQ(src, end)
	place(pair)
	first, second := ctx.GP64(), ctx.GP64()
	ctx.MOVWQZX(at(src, 0), first)
	ctx.MOVWQZX(at(src, 1), second)
	ctx.ANDQ(operand.U32(1<<symbolBits-1), first)
	ctx.SHRQ(operand.U8(16-symbolBits), second)
	emit(first)
	emit(second)
	ctx.ADDQ(operand.U8(3), src)
	ctx.CMPQ(dst, last)
	ctx.JA(full)
	ctx.CMPQ(src, end)
	ctx.JB(pair)
	place(full)
	ctx.SUBQ(param("dst"), dst)
	ret(dst)
}
