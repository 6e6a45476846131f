package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// encoding says how a block's lanes make its rows. Lane j stands for the
// integer base + scale*lane[j], wrapping. The numbers are stored.
type encoding uint8

const (
	encConstant   encoding = iota // every row is base
	encOffset                     // row i is lane i
	encLine                       // row i is lane i, plus param*i
	encSparse                     // row positions[j] is lane j, and the others are param
	encRuns                       // the rows from positions[j] up to the next position are lane j
	encDictionary                 // row i is the entry that lane i numbers; entries ascend
	encFloat                      // row i has the bits of lane i; with no lanes, those of base
	encodingCount
)

// block is an entry of the directory:
//
//	+--------+--------+---------+----------+----------+-----------+-------------+
//	| min:8B | max:8B | base:8B | scale:8B | param:8B | offset:8B | checksum:8B |
//	+--------+-+------+---+-----+-------+--+-------+--+----------++--------+----+
//	| nulls:2B | count:2B | encoding:1B | width:1B | exponent:1B | zero:1B |
//	+----------+----------+-------------+----------+-------------+---------+
//
// The checksum covers the payload at offset, whose parts are padded to 8 bytes:
//
//	+-------+------------------------------------------+----------+
//	| lanes | positions:2B*count, or entries:8B*count  | validity |
//	+-------+------------------------------------------+----------+
//
// There are validity bits only if some rows are NULL and some are not. A NULL
// row holds the value of a neighbour, so that it costs no bits or runs.
//
// In a float column, every encoding but encFloat makes integers that are to be
// divided by 10^exponent. In a text column with a dictionary they are its codes.
// Without one, the blocks are constant and tell only of NULLs.
type block struct {
	min, max int64 // of the rows that are not NULL; for floats, their vec.FloatKey
	packing
	param    int64
	offset   int
	checksum uint64
	rows     int
	nulls    int
	count    int
	encoding encoding
	exponent uint8
}

const (
	entryBytes = 64
	blockWords = vec.BatchRows / 64
)

// blockMask is room for a mask over any block.
type blockMask [blockWords]uint64

func (m *blockMask) over(rows int) vec.Mask { return m[:vec.MaskWords(rows)] }

func (b *block) appendEntry(dst []byte) []byte {
	dst = appendWords(dst, uint64(b.min), uint64(b.max), uint64(b.base), uint64(b.scale), uint64(b.param), uint64(b.offset), b.checksum)
	dst = le.AppendUint16(dst, uint16(b.nulls))
	dst = le.AppendUint16(dst, uint16(b.count))
	return append(dst, byte(b.encoding), b.width, b.exponent, 0)
}

func (b *block) readEntry(entry []byte) {
	word := func(i int) int64 { return int64(le.Uint64(entry[8*i:])) }
	b.min, b.max, b.base, b.scale, b.param = word(0), word(1), word(2), word(3), word(4)
	b.offset, b.checksum = int(word(5)), uint64(word(6))
	b.nulls, b.count = int(le.Uint16(entry[56:])), int(le.Uint16(entry[58:]))
	b.encoding, b.width, b.exponent = encoding(entry[60]), entry[61], entry[62]
}

// plausible reports whether a writer could have made the entry.
func (b *block) plausible() bool {
	return b.encoding < encodingCount && b.width <= 64 && b.width == widthOf(b.maxLane()) && b.scale != 0 &&
		b.nulls <= b.rows && b.count <= b.rows && b.offset%alignment == 0 && int(b.exponent) < len(powersOfTen)
}

func (b *block) allNull() bool { return b.nulls == b.rows }

func (b *block) hasPositions() bool { return b.encoding == encSparse || b.encoding == encRuns }

func (b *block) laneCount() int {
	if b.hasPositions() {
		return b.count
	}
	return b.rows
}

// listWords returns the words that count lanes and their positions take.
func (b *block) listWords(count int) int { return b.words(count) + (count+3)/4 }

// valueWords returns the payload's length without its validity bits.
func (b *block) valueWords() int {
	if b.hasPositions() {
		return b.listWords(b.count)
	}
	return b.words(b.rows) + b.count
}

func (b *block) payloadWords() int {
	if b.nulls == 0 || b.allNull() {
		return b.valueWords()
	}
	return b.valueWords() + vec.MaskWords(b.rows)
}

// payload is a block with its stored words.
type payload struct {
	*block
	data []uint64
}

func (p payload) lanes() lanes { return lanes{p.packing, p.data, p.laneCount()} }

func (p payload) extra() []uint64 { return p.data[p.words(p.laneCount()):] }

func (p payload) positions() []uint16 { return vec.View[uint16](p.extra())[:p.count] }

func (p payload) entries() []int64 { return vec.View[int64](p.extra())[:p.count] }

var noRows blockMask

// valid returns the rows that are not NULL, or nil if that is all of them.
func (p payload) valid() vec.Mask {
	switch p.nulls {
	case 0:
		return nil
	case p.rows:
		return noRows.over(p.rows)
	}
	return p.data[len(p.data)-vec.MaskWords(p.rows):]
}

// selection returns the rows of mask that are not NULL, or nil if that is the
// whole block, and their number.
func (p payload) selection(mask vec.Mask, room *blockMask) (vec.Mask, int) {
	if len(mask) == 0 {
		return p.valid(), p.rows - p.nulls
	}
	both := room.over(p.rows)
	copy(both, mask)
	asm.And(both, p.valid())
	if count := asm.Count(both); count < p.rows {
		return both, count
	}
	return nil, p.rows
}
