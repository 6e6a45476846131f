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

// encodeSymbols takes a step in each of so many stretches in turn, as each step waits for
// the last, until one of them ends. None may be empty. It tries every length at each
// step, since a branch on the outcome could not be predicted.
func encodeSymbols(lanes int) func() {
	const first, from, to, stretchBytes = 0, 8, 16, 24
	return func() {
		dst, src, stretches, table := param("dst"), param("src"), param("stretches"), param("table")
		hash, step, done := copyOf(operand.U64(symbolHash)), newLabel("step"), newLabel("done")
		offsets := make([]reg.Register, lanes)
		for i := range offsets {
			offsets[i] = copyOf(at(stretches, i*stretchBytes+from))
		}
		place(step)
		for i, offset := range offsets {
			code := longestSymbol(copyOf(at(src, 0).Idx(offset, 1)), hash, table)
			ctx.MOVW(code.As16(), at(dst, 0).Idx(copyOf(at(stretches, i*stretchBytes+first)), 2))
			ctx.MOVBQZX(at(table, 8<<symbolBits).Idx(code, 1), code)
			ctx.ADDQ(code, offset)
		}
		ctx.ADDQ(operand.U8(2), dst)
		for i, offset := range offsets {
			ctx.CMPQ(offset, at(stretches, i*stretchBytes+to))
			ctx.JAE(done)
		}
		ctx.JMP(step)
		place(done)
		for i, offset := range offsets {
			ctx.MOVQ(offset, at(stretches, i*stretchBytes+from))
		}
		ctx.SUBQ(param("dst"), dst)
		ctx.SHRQ(operand.U8(1), dst)
		ret(dst)
	}
}

// longestSymbol returns the code of the longest symbol that word starts with.
func longestSymbol(word reg.GPVirtual, hash, table reg.Register) reg.GPVirtual {
	code := ctx.GP64()
	ctx.MOVBQZX(word.As8(), code)
	for length := 2; length <= 8; length++ {
		x := ctx.GP64()
		switch length {
		case 2:
			ctx.MOVWQZX(word.As16(), x)
		case 4:
			ctx.MOVL(word.As32(), x.As32())
		case 8:
			x = word
		default:
			ctx.MOVL(operand.U32(8*length), x.As32())
			ctx.BZHIQ(x, word, x)
		}
		slot := copyOf(x)
		ctx.IMULQ(hash, slot)
		ctx.SHRQ(operand.U8(64-symbolBits), slot)
		ctx.XORQ(operand.U8(length), slot)
		ctx.CMPQ(x, at(table, 0).Idx(slot, 8))
		ctx.CMOVQEQ(slot, code)
	}
	return code
}

// decodePair writes the bytes of the pair of codes at src, and moves both pointers on.
func decodePair(dst, src, table reg.Register) {
	first, second := ctx.GP64(), ctx.GP64()
	ctx.MOVWQZX(at(src, 0), first)
	ctx.MOVWQZX(at(src, 1), second)
	ctx.ANDQ(operand.U32(1<<symbolBits-1), first)
	ctx.SHRQ(operand.U8(16-symbolBits), second)
	for _, code := range []reg.Register{first, second} {
		ctx.MOVQ(copyOf(at(table, 0).Idx(code, 8)), at(dst, 0))
		ctx.MOVBQZX(at(table, 8<<symbolBits).Idx(code, 1), code)
		ctx.ADDQ(code, dst)
	}
	ctx.ADDQ(operand.U8(3), src)
}

// decodePairs decodes from src up to end, but jumps to full once dst is past last.
func decodePairs(dst, last, src, end, table reg.Register, full operand.LabelRef) {
	pair := newLabel("pair")
	place(pair)
	decodePair(dst, src, table)
	ctx.CMPQ(dst, last)
	ctx.JA(full)
	ctx.CMPQ(src, end)
	ctx.JB(pair)
}

// decodeSymbols takes a positive multiple of 3 bytes, and goes on while it has
// written no more than room.
func decodeSymbols() {
	dst, last, src, end, full := param("dst"), param("room"), param("src"), param("n"), newLabel("full")
	ctx.ADDQ(dst, last)
	ctx.ADDQ(src, end)
	decodePairs(dst, last, src, end, param("table"), full)
	place(full)
	ctx.SUBQ(param("dst"), dst)
	ret(dst)
}

// decodeTexts takes any positive number of pieces. It copies a prefix 64 bytes at
// a time, which for most is once. It returns -1 if the texts exceed room, or if a
// prefix is longer than the text before.
func decodeTexts() {
	dst, last, src, piece, table := param("dst"), param("room"), param("src"), param("pieces"), param("table")
	previous, length, shared, end := copyOf(dst), copyOf(operand.I32(0)), ctx.GP64(), ctx.GP64()
	prefix, ended, failed := newLabel("prefix"), newLabel("ended"), newLabel("failed")
	ctx.ADDQ(dst, last)
	loop(1, func() {
		ctx.MOVL(at(piece, 0), shared.As32())
		ctx.CMPQ(shared, length)
		ctx.JA(failed)
		ctx.LEAQ(at(dst, 0).Idx(shared, 1), end)
		ctx.CMPQ(end, last)
		ctx.JA(failed)
		ctx.XORQ(length, length)
		place(prefix)
		low, high := load(at(previous, 0).Idx(length, 1)), load(at(previous, 32).Idx(length, 1))
		ctx.VMOVDQU(low, at(dst, 0).Idx(length, 1))
		ctx.VMOVDQU(high, at(dst, 32).Idx(length, 1))
		ctx.ADDQ(operand.U8(64), length)
		ctx.CMPQ(length, shared)
		ctx.JB(prefix)
		ctx.MOVQ(dst, previous)
		ctx.MOVQ(end, dst)

		ctx.MOVL(at(piece, 4), end.As32())
		ctx.ADDQ(src, end)
		ctx.CMPQ(src, end)
		ctx.JAE(ended)
		decodePairs(dst, last, src, end, table, failed)
		place(ended)
		ctx.MOVQ(dst, length)
		ctx.SUBQ(previous, length)
		ctx.MOVL(length.As32(), at(piece, 8))
	}, stream{piece, 12})
	ctx.SUBQ(param("dst"), dst)
	ret(dst)
	place(failed)
	ret(copyOf(operand.I32(-1)))
}
