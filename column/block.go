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
	encDictionary                 // row i is the lane that code i numbers
	encFloat                      // row i has the bits of lane i, or with no lanes of base
	encMasked                     // the jth row that the mask marks is lane j, and the others are param
	encodingCount
)

// block is an entry of the directory:
//
//	+--------+--------+---------+----------+----------+-----------+-------------+
//	| min:8B | max:8B | base:8B | scale:8B | param:8B | offset:8B | checksum:8B |
//	+--------+-+------+---+-----+-------+--+-------+--+----------++--------+----+
//	| nulls:2B | count:2B | encoding:1B | bits:1B  | exponent:1B | zero:1B |
//	+----------+----------+-------------+----------+-------------+---------+
//
// The checksum covers the payload at offset, whose parts are padded to 8 bytes:
//
//	+-------+------------------------------------------+----------+
//	| lanes | positions:2B each, or a mask, or codes   | validity |
//	+-------+------------------------------------------+----------+
//
// If count is zero there is a lane for each row, and otherwise count of them. A
// mask has a bit for each row. Codes are lanes too, of [codePacking].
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
	size     int // of the payload, in words
	first    int // its first row in the column
	rows     int
	nulls    int
	count    int
	encoding encoding
	exponent uint8
	patched  bool // so that its payload is not the stored one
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
	return append(dst, byte(b.encoding), b.bits, b.exponent, 0)
}

// readEntry reports whether a writer could have made the entry.
func (b *block) readEntry(entry []byte) bool {
	word := func(i int) int64 { return int64(le.Uint64(entry[8*i:])) }
	b.min, b.max, b.param = word(0), word(1), word(4)
	b.packing = newPacking(word(2), word(3), int(entry[61]))
	b.offset, b.checksum = int(word(5)), uint64(word(6))
	b.nulls, b.count = int(le.Uint16(entry[56:])), int(le.Uint16(entry[58:]))
	b.encoding, b.exponent = encoding(entry[60]), entry[62]
	b.size = b.payloadWords()
	return b.encoding < encodingCount && b.bits == entry[61] && b.bits <= 64 && b.scale != 0 && entry[63] == 0 &&
		b.nulls <= b.rows && b.count <= b.rows && b.offset%alignment == 0 && int(b.exponent) < len(powersOfTen)
}

func (b *block) allNull() bool { return b.nulls == b.rows }

func (b *block) laneCount() int {
	if b.count > 0 {
		return b.count
	}
	return b.rows
}

// listWords returns the words that count lanes and their positions take.
func (b *block) listWords(count int) int { return b.words(count) + (count+3)/4 }

// valueWords returns the payload's length without its validity bits.
func (b *block) valueWords() int {
	switch b.encoding {
	case encSparse, encRuns:
		return b.listWords(b.count)
	case encMasked:
		return b.maskedWords(b.count)
	case encDictionary:
		return b.dictionaryWords(b.count)
	}
	return b.words(b.rows)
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

// present returns the rows of mask that are not NULL, or nil if that is the
// whole block, and their number.
func (p payload) present(mask vec.Mask, room *blockMask) (vec.Mask, int) {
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
