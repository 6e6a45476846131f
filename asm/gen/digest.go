package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A digest kernel folds one block of each of n messages into that message's state.
// Each message has a lane. There are 32 of them, as in package asm, so that is how
// far apart a state's words are.
const (
	blockBytes  = 64
	stateStride = 4 * 32
)

func rotateLeft(x vector, bits int) vector {
	if avx512 {
		return fixed(ctx.VPROLD).of(x, operand.U8(bits))
	}
	return or.of(fixed(ctx.VPSLLD).of(x, operand.U8(bits)), shiftDwordsRight.of(x, operand.U8(32-bits)))
}

func rotateRight(x vector, bits int) vector { return rotateLeft(x, 32-bits) }

// logic is a function of three bits: as a truth table, and in the steps that AVX2 has.
type logic struct {
	table uint8
	steps func(a, b, c vector) vector
}

func (f logic) of(a, b, c vector) vector {
	if !avx512 {
		return f.steps(a, b, c)
	}
	dst := load(a)
	ctx.VPTERNLOGD(operand.U8(f.table), c, b, dst)
	return dst
}

var (
	parity   = logic{0x96, func(a, b, c vector) vector { return xor.of(a, xor.of(b, c)) }}
	ifElse   = logic{0xca, func(a, b, c vector) vector { return xor.of(c, and.of(a, xor.of(b, c))) }}
	majority = logic{0xe8, func(a, b, c vector) vector { return or.of(and.of(a, or.of(b, c)), and.of(b, c)) }}
	// md5Last is b ^ (a | ^c).
	md5Last = logic{0x39, func(a, b, c vector) vector { return xor.of(b, or.of(a, xor.of(c, word(1<<64-1)))) }}
)

// transposeBlocks stores word w of a block for each lane at words+w*stride.
func transposeBlocks(words operand.Mem, stride int, blocks operand.Mem, inOrder func(vector) vector) {
	for first := 0; first < blockBytes/4; first += 4 {
		var rows [4]vector // each 16 bytes of which are from a block of their own
		for i := range rows {
			piece := func(part int) operand.Mem { return blocks.Offset((4*part+i)*blockBytes + 4*first) }
			if !avx512 {
				rows[i] = loadHalves(piece(0), piece(1))
				continue
			}
			rows[i] = unary(ctx.VBROADCASTI32X4, piece(0))
			for part := 1; part < 4; part++ {
				ctx.VINSERTI32X4(operand.U8(part), piece(part), rows[i], rows[i])
			}
		}
		for half, interleave := range []binary{lowDwords, fixed(ctx.VPUNPCKHDQ)} {
			a, b := interleave.of(rows[0], rows[1]), interleave.of(rows[2], rows[3])
			move(inOrder(lowQwords.of(a, b)), words.Offset((first+2*half)*stride))
			move(inOrder(highQwords.of(a, b)), words.Offset((first+2*half+1)*stride))
		}
	}
}

// repeat emits body once, to run so many times.
func repeat(count int, body func(), streams ...stream) {
	left, top := copyOf(operand.I32(count)), newLabel("again")
	place(top)
	body()
	for _, s := range streams {
		ctx.ADDQ(operand.U32(s.step), s.pointer)
	}
	ctx.DECQ(left)
	ctx.JNZ(top)
}

// state is the words of a vector of states, in registers.
type state []vector

func loadState(from operand.Mem, words int) (s state) {
	for w := range words {
		s = append(s, load(from.Offset(w*stateStride)))
	}
	return s
}

func (s state) addTo(to operand.Mem) {
	for w, x := range s {
		move(dwords.add.of(x, to.Offset(w*stateStride)), to.Offset(w*stateStride))
	}
}

// turned returns the words' roles after so many steps, each of which moves them on by one.
func (s state) turned(steps int) (roles state) {
	for w := range s {
		roles = append(roles, s[(w+len(s)-steps)%len(s)])
	}
	return roles
}

// md5Blocks works on two vectors of lanes at once, since each step waits for the
// last. A step is a constant and the number of a word.
func md5Blocks() {
	states, blocks, words, stride := param("states"), param("blocks"), param("words"), 2*vectorBytes()
	rounds := []struct {
		mix       func(b, c, d vector) vector
		rotations [4]int
	}{
		{ifElse.of, [4]int{7, 12, 17, 22}},
		{func(b, c, d vector) vector { return ifElse.of(d, b, c) }, [4]int{5, 9, 14, 20}},
		{parity.of, [4]int{4, 11, 16, 23}},
		{md5Last.of, [4]int{6, 10, 15, 21}},
	}
	loop(2*dwords.count(), func() {
		for j := range 2 {
			transposeBlocks(at(words, j*vectorBytes()), stride, at(blocks, j*dwords.count()*blockBytes), func(x vector) vector { return x })
		}
		halves, steps := []state{loadState(at(states, 0), 4), loadState(at(states, vectorBytes()), 4)}, param("steps")
		for _, round := range rounds {
			repeat(4, func() {
				for i, rotation := range round.rotations {
					constant, place := unary(dwords.broadcast, at(steps, 8*i)), ctx.GP64()
					ctx.IMUL3L(operand.U32(stride), at(steps, 8*i+4), place.As32())
					for j, s := range halves {
						s = s.turned(i)
						sum := dwords.add.of(s[0], dwords.add.of(constant, at(words, j*vectorBytes()).Idx(place, 1)))
						dwords.add(rotateLeft(dwords.add.of(sum, round.mix(s[1], s[2], s[3])), rotation), s[1], s[0])
					}
				}
			}, stream{steps, 4 * 8})
		}
		for j, s := range halves {
			s.addTo(at(states, j*vectorBytes()))
		}
	}, stream{states, stride}, stream{blocks, 2 * dwords.count() * blockBytes})
	ret()
}

// sha256Blocks takes a constant for each step.
func sha256Blocks() {
	states, blocks, add := param("states"), param("blocks"), dwords.add.of
	loop(dwords.count(), func() {
		words, steps := param("words"), param("steps")
		transposeBlocks(at(words, 0), vectorBytes(), at(blocks, 0), func(x vector) vector {
			return fixed(ctx.VPSHUFB).of(x, octets.table(func(i int) uint64 { return uint64(i%16 ^ 3) }))
		})
		extendSHA256(copyOf(words))
		held := loadState(at(states, 0), 8)
		spread := func(x vector, a, b, c int) vector {
			return parity.of(rotateRight(x, a), rotateRight(x, b), rotateRight(x, c))
		}
		repeat(8, func() {
			for i := range 8 {
				s := held.turned(i)
				sum := add(s[7], add(unary(dwords.broadcast, at(steps, 4*i)), at(words, i*vectorBytes())))
				sum = add(add(sum, ifElse.of(s[4], s[5], s[6])), spread(s[4], 6, 11, 25))
				dwords.add.into(s[3], sum)
				dwords.add(add(spread(s[0], 2, 13, 22), majority.of(s[0], s[1], s[2])), sum, s[7])
			}
		}, stream{steps, 8 * 4}, stream{words, 8 * vectorBytes()})
		held.addTo(at(states, 0))
	}, stream{states, vectorBytes()}, stream{blocks, dwords.count() * blockBytes})
	ret()
}

// extendSHA256 derives 48 more words from the 16 of a block.
func extendSHA256(words reg.Register) {
	w, add := func(i int) operand.Mem { return at(words, i*vectorBytes()) }, dwords.add.of
	spread := func(x vector, a, b, shift int) vector {
		return parity.of(rotateRight(x, a), rotateRight(x, b), shiftDwordsRight.of(x, operand.U8(shift)))
	}
	repeat(48, func() {
		move(add(add(add(spread(load(w(1)), 7, 18, 3), w(0)), w(9)), spread(load(w(14)), 17, 19, 10)), w(16))
	}, stream{words, vectorBytes()})
}
