package asm

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

const (
	// SymbolCount is the number of codes, which have 12 bits.
	SymbolCount = 1 << 12
	// EndOfText is a byte that UTF-8 never has, and no symbol but its own may.
	EndOfText = 0xff
	// LongestSymbol is the most bytes that a code stands for.
	LongestSymbol = 8
	// PairRoom is the most that a pair of codes stands for.
	PairRoom = 2 * LongestSymbol
)

// Symbols says what bytes each code stands for. The first 256 codes stand for
// themselves. Any other is unused, with no bytes, or the [SymbolCode] of its
// symbol, so that one table serves both directions.
type Symbols struct {
	Bytes   [SymbolCount]uint64 // little-endian, padded with zeros
	Lengths [SymbolCount]uint8  // at most LongestSymbol
}

// SymbolsSize is the size of [Symbols], which has no padding.
const SymbolsSize = 9 * SymbolCount

// ViewSymbols returns words as a table.
func ViewSymbols(words []uint64) *Symbols { return (*Symbols)(start(words, SymbolsSize/8)) }

// SymbolCode returns the only code that a symbol can have. Symbols that differ
// just in zeros at their end never get the same one.
func SymbolCode(symbol uint64, length int) int { return int(symbol*0x9e3779b97f4a7c15>>52) ^ length }

// Encode writes the codes of the first n bytes of src, taking the longest symbol
// at each step, and returns their number. Those bytes must be followed by
// [EndOfText] and six more, and dst must have room for n codes. Many texts, each
// with its EndOfText, are quicker together than apart.
func (s *Symbols) Encode(dst []uint16, src []byte, n int) (codes int) {
	if level >= avx2 && n > 0 {
		return s.encodeStretches(dst, src, n)
	}
	for at := 0; at < n; codes++ {
		word := binary.LittleEndian.Uint64(src[at:])
		code, length := int(byte(word)), 1
		for try := 2; try <= LongestSymbol; try++ {
			symbol := word & (1<<(8*try) - 1)
			if slot := SymbolCode(symbol, try); s.Bytes[slot] == symbol {
				code, length = slot, try
			}
		}
		dst[codes], at = uint16(code), at+length
	}
	return codes
}

// stretch is some bytes that no symbol leads into or out of.
type stretch struct {
	first    int // where its codes go
	from, to int // the bytes that are left
}

func (s *Symbols) encodeStretches(dst []uint16, src []byte, n int) (codes int) {
	var stretches [4]stretch
	to, in, table := start(dst, n), start(src, n+7), unsafe.Pointer(s)
	from, full, steps := 0, true, 0
	for i := range stretches {
		end := from + (n-from)/(len(stretches)-i)
		if next := bytes.IndexByte(src[end:n], EndOfText); next >= 0 {
			end += next + 1
		} else {
			end = n
		}
		stretches[i], full, from = stretch{from, from, end}, full && from < end, end
	}
	if full {
		steps = encodeFourAVX2(to, in, unsafe.Pointer(&stretches), table)
	}
	for _, rest := range stretches {
		codes += copy(dst[codes:], dst[rest.first:][:steps])
		if rest.first = codes; rest.from < rest.to {
			codes += encodeSymbolsAVX2(to, in, unsafe.Pointer(&rest), table)
		}
	}
	return codes
}

// Decode writes the bytes of codes, which are packed two to three bytes, and
// returns their number. It stops early when less than [PairRoom] is left of dst,
// and may change that much beyond the bytes that it counts.
func (s *Symbols) Decode(dst, pairs []byte) (written int) {
	room, n := len(dst)-PairRoom, len(pairs)/3*3
	if level >= avx2 && room >= 0 && n > 0 {
		return decodeSymbolsAVX2(start(dst, len(dst)), room, start(pairs, n), n, unsafe.Pointer(s))
	}
	for ; len(pairs) >= 3 && written <= room; pairs = pairs[3:] {
		first, second := int(pairs[0])|int(pairs[1]&15)<<8, int(pairs[1]>>4)|int(pairs[2])<<4
		binary.LittleEndian.PutUint64(dst[written:], s.Bytes[first])
		written += int(s.Lengths[first])
		binary.LittleEndian.PutUint64(dst[written:], s.Bytes[second])
		written += int(s.Lengths[second])
	}
	return written
}

// TextRoom is how many bytes [Symbols.DecodeTexts] may change beyond the texts.
const TextRoom = 64

// Piece is a text that shares its first bytes with the one before.
type Piece struct {
	Shared, PairBytes uint32
	Length            uint32 // set by decoding
}

// DecodeTexts writes texts side by side, each its shared bytes and then those of
// its pairs, and returns their size. That is -1 if they leave less than [TextRoom]
// of dst, or if a piece is impossible.
func (s *Symbols) DecodeTexts(dst, pairs []byte, pieces []Piece) (written int) {
	room, size, odd := len(dst)-TextRoom, 0, uint32(0)
	for _, p := range pieces {
		size, odd = size+int(p.PairBytes), odd|p.PairBytes%3
	}
	switch {
	case room < 0 || size > len(pairs) || odd != 0:
		return -1
	case level >= avx2 && len(pieces) > 0:
		return decodeTextsAVX2(start(dst, len(dst)), room, start(pairs, size), start(pieces, len(pieces)), len(pieces), unsafe.Pointer(s))
	}
	var previous []byte
	for i, p := range pieces {
		if int(p.Shared) > len(previous) {
			return -1
		}
		end := written + copy(dst[written:], previous[:p.Shared])
		if end += s.Decode(dst[end:], pairs[:p.PairBytes]); end > room {
			return -1
		}
		previous, written, pairs = dst[written:end], end, pairs[p.PairBytes:]
		pieces[i].Length = uint32(len(previous))
	}
	return written
}
