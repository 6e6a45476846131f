package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A digest kernel folds a block of each of n messages into that message's state. As in
// package asm, the two make a lane, and a state has the byte order of its digest.
const (
	blockBytes = 64
	laneBytes  = blockBytes + 32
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

// transposed swaps rows and columns within each 16 bytes of four vectors.
func transposed(rows []vector) (columns []vector) {
	for _, interleave := range []binary{lowDwords, fixed(ctx.VPUNPCKHDQ)} {
		a, b := interleave.of(rows[0], rows[1]), interleave.of(rows[2], rows[3])
		columns = append(columns, lowQwords.of(a, b), highQwords.of(a, b))
	}
	return columns
}

// inLane returns the 16 bytes that part of a row stands for, before it is transposed.
func inLane(first operand.Mem, row, part int) operand.Mem {
	return first.Offset((4*part + row) * laneBytes)
}

// byteOrder converts words to or from that of a digest.
type byteOrder func(vector) vector

func littleEndian(x vector) vector { return x }

func bigEndian(x vector) vector {
	return fixed(ctx.VPSHUFB).of(x, octets.table(func(i int) uint64 { return uint64(i%16 ^ 3) }))
}

// loadWords returns four words of each lane, from some place in the first, as a vector for each word.
func (order byteOrder) loadWords(from operand.Mem) []vector {
	rows := make([]vector, 4)
	for i := range rows {
		if !avx512 {
			rows[i] = order(loadHalves(inLane(from, i, 0), inLane(from, i, 1)))
			continue
		}
		x := unary(ctx.VBROADCASTI32X4, inLane(from, i, 0))
		for part := 1; part < 4; part++ {
			ctx.VINSERTI32X4(operand.U8(part), inLane(from, i, part), x, x)
		}
		rows[i] = order(x)
	}
	return transposed(rows)
}

// storeWords is the inverse of loadWords.
func (order byteOrder) storeWords(words []vector, to operand.Mem) {
	for i, row := range transposed(words) {
		row = order(row)
		for part := range vectorBytes() / 16 {
			byLevel(ctx.VEXTRACTI128, fixed(ctx.VEXTRACTI32X4))(operand.U8(part), row, inLane(to, i, part))
		}
	}
}

// unpack stores word w of some bytes of each lane at to+w*stride.
func (order byteOrder) unpack(from operand.Mem, size int, to operand.Mem, stride int) {
	for first := 0; first < size/4; first += 4 {
		for w, x := range order.loadWords(from.Offset(4 * first)) {
			move(x, to.Offset((first+w)*stride))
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

func loadState(from operand.Mem, words, stride int) (s state) {
	for w := range words {
		s = append(s, load(from.Offset(w*stride)))
	}
	return s
}

// finish adds the words that s was loaded from, and stores the sums in their lanes.
func (s state) finish(order byteOrder, from operand.Mem, stride int, lanes operand.Mem) {
	for w, x := range s {
		dwords.add.into(x, from.Offset(w*stride))
	}
	for first := 0; first < len(s); first += 4 {
		order.storeWords(s[first:first+4], lanes.Offset(blockBytes+4*first))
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
	lanes, words, stride, order := param("lanes"), param("words"), 2*vectorBytes(), byteOrder(littleEndian)
	half := func(j int) operand.Mem { return at(lanes, j*dwords.count()*laneBytes) }
	initial := func(j int) operand.Mem { return at(words, 16*stride+j*vectorBytes()) }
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
			order.unpack(half(j), blockBytes+16, at(words, j*vectorBytes()), stride)
		}
		halves, steps := []state{loadState(initial(0), 4, stride), loadState(initial(1), 4, stride)}, param("steps")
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
			s.finish(order, initial(j), stride, half(j))
		}
	}, stream{lanes, 2 * dwords.count() * laneBytes})
	ret()
}

// sha256Blocks takes a constant for each step.
func sha256Blocks() {
	lanes, initial, order, add := param("lanes"), at(param("words"), 64*vectorBytes()), byteOrder(bigEndian), dwords.add.of
	loop(dwords.count(), func() {
		words, steps := param("words"), param("steps")
		order.unpack(at(lanes, 0), blockBytes, at(words, 0), vectorBytes())
		order.unpack(at(lanes, blockBytes), 32, initial, vectorBytes())
		extendSHA256(copyOf(words))
		held := loadState(initial, 8, vectorBytes())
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
		held.finish(order, initial, vectorBytes(), at(lanes, 0))
	}, stream{lanes, dwords.count() * laneBytes})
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
