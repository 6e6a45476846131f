package symbols

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// SampleBytes is how much text is worth learning from. Four times as much
// would take three times as long, and save three bytes in a hundred.
const SampleBytes = 128 << 10

// rounds has the share of the sample that each round reads, as one text in so
// many. A round can double the symbols' length, and the short ones show early.
var rounds = [...]int{16, 8, 4, 2, 2, 1}

const voteBits = 16

// candidate is a symbol that the next table may have.
type candidate struct {
	bytes         uint64
	length, count int32
}

// Learn makes a table for texts like the sample, and returns the sample's size by it.
// Each round encodes it with the table so far, and keeps what would have saved most
// among the symbols that were used and their joins with the next.
func (e *Encoder) Learn(sample [][]byte) (size int) {
	e.words, e.votes = vec.Sized(e.words, asm.SymbolsSize/8), vec.Sized(e.votes, 1<<voteBits)
	e.table = asm.ViewSymbols(e.words)
	e.forget()
	for _, step := range rounds {
		e.encodeEach(sample, step)
		e.tally()
		e.elect()
	}
	e.encodeEach(sample, 1)
	// A text's end takes a code, and half of the texts need that much padding.
	return (2*len(e.codes) - len(sample)) * 3 / 4
}

func (e *Encoder) encodeEach(texts [][]byte, step int) {
	e.Reset()
	for i := 0; i < len(texts); i += step {
		e.Add(texts[i])
	}
	e.Encode()
}

// forget leaves only the symbols of one byte.
func (e *Encoder) forget() {
	clear(e.words)
	for b := range 256 {
		e.table.Bytes[b], e.table.Lengths[b] = uint64(b), 1
	}
}

func (e *Encoder) tally() {
	clear(e.votes)
	codes, at := e.codes, 0
	for i, code := range codes {
		word, length := binary.LittleEndian.Uint64(e.staged[at:]), int(e.table.Lengths[code])
		if at += length; length > 1 {
			e.vote(word, length)
		}
		if code != asm.EndOfText && codes[i+1] != asm.EndOfText {
			if joined := length + int(e.table.Lengths[codes[i+1]]); joined <= asm.LongestSymbol {
				e.vote(word, joined)
			}
		}
	}
}

// vote counts the first bytes of word. Candidates that collide wear each other
// down, so the commoner stays.
func (e *Encoder) vote(word uint64, length int) {
	word &= 1<<(8*length) - 1
	switch c := &e.votes[(word+uint64(length))*0xd6e8feb86659fd93>>(64-voteBits)]; {
	case c.bytes == word && c.length == int32(length):
		c.count++
	case c.count <= 1:
		*c = candidate{word, int32(length), 1}
	default:
		c.count--
	}
}

// elect gives each code to the candidate that covers most bytes.
func (e *Encoder) elect() {
	e.forget()
	var covered [asm.SymbolCount]int32
	for _, c := range e.votes {
		if c.count < 2 || hasEndOfText(c.bytes) {
			continue
		}
		if code := asm.SymbolCode(c.bytes, int(c.length)); code > padding && c.count*c.length > covered[code] {
			covered[code] = c.count * c.length
			e.table.Bytes[code], e.table.Lengths[code] = c.bytes, uint8(c.length)
		}
	}
}

func hasEndOfText(word uint64) bool {
	for ; word != 0; word >>= 8 {
		if byte(word) == asm.EndOfText {
			return true
		}
	}
	return false
}
