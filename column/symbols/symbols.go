// Package symbols compresses short texts, each on its own, with one table of the
// byte strings that are common in all of them. It is not public API.
//
// The method is FSST's (Boncz, Neumann and Leis, 2020) with codes of 12 bits,
// which need no escapes and have room for the syllables of scripts whose letters
// take several bytes. A symbol's code is its hash, so the table is its own index:
// of two symbols with one hash, it has the more useful.
package symbols

import (
	"encoding/binary"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// padding is a code that stands for nothing, and completes a text's last pair.
const padding = 256

// Encoder learns a table and compresses by it. It belongs to one goroutine, and
// is worth reusing.
type Encoder struct {
	words  []uint64 // of table
	table  *asm.Symbols
	staged []byte
	codes  []uint16
	votes  []candidate
}

// Table returns the table as it is stored, valid until the next Learn.
func (e *Encoder) Table() []byte { return vec.View[byte](e.words) }

// Append adds the codes of text to dst, two to three bytes.
func (e *Encoder) Append(dst, text []byte) []byte {
	codes := append(e.encode(text), padding)
	at, size := len(dst), len(codes)/2*3
	dst = slices.Grow(dst, size+1)
	for out := dst[at : at+size+1]; len(codes) >= 2 && len(out) >= 4; codes, out = codes[2:], out[3:] {
		binary.LittleEndian.PutUint32(out, uint32(codes[0])|uint32(codes[1])<<12)
	}
	return dst[:at+size]
}

// encode returns the codes of text, and leaves it in e.staged.
func (e *Encoder) encode(text []byte) []uint16 {
	e.staged = binary.LittleEndian.AppendUint64(append(e.staged[:0], text...), asm.EndOfText)
	e.codes = vec.Sized(e.codes, len(text)+1)
	return e.codes[:e.table.Encode(e.codes, e.staged, len(text))]
}

// Open returns a stored table, or false if it cannot be one.
func Open(stored []byte) (*asm.Symbols, bool) {
	if len(stored) != asm.SymbolsSize {
		return nil, false
	}
	table := asm.ViewSymbols(vec.View[uint64](stored))
	return table, slices.Max(table.Lengths[:]) <= asm.LongestSymbol
}
