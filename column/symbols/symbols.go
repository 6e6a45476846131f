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
	words []uint64 // of table
	table *asm.Symbols
	votes []candidate

	staged []byte // texts, each with its asm.EndOfText
	ends   []int  // of the texts, in staged
	codes  []uint16
	// next is the text that Append will give, and where its bytes and codes start.
	next struct{ text, byte, code int }
}

// Table returns the table as it is stored, valid until the next Learn.
func (e *Encoder) Table() []byte { return vec.View[byte](e.words) }

// Reset forgets the texts that were added.
func (e *Encoder) Reset() { e.staged, e.ends = e.staged[:0], e.ends[:0] }

// Add copies a text to be encoded. Thousands of bytes are quicker together than apart.
func (e *Encoder) Add(text []byte) {
	e.staged = append(append(e.staged, text...), asm.EndOfText)
	e.ends = append(e.ends, len(e.staged)-1)
}

// Encode compresses the texts that were added, for [Encoder.Append].
func (e *Encoder) Encode() {
	n := len(e.staged)
	e.staged = binary.LittleEndian.AppendUint64(e.staged, asm.EndOfText)
	e.codes = vec.Sized(e.codes, n)
	e.codes = e.codes[:e.table.Encode(e.codes, e.staged, n)]
	e.next.text, e.next.byte, e.next.code = 0, 0, 0
}

// Append adds the codes of the next text to dst, two to three bytes.
func (e *Encoder) Append(dst []byte) []byte {
	const mask = asm.SymbolCount - 1
	at, end, code, size := e.next.byte, e.ends[e.next.text], e.next.code, len(dst)
	dst = slices.Grow(dst, (end-at+1)/2*3+1)
	out, codes, lengths := dst[:cap(dst)], e.codes, &e.table.Lengths
	for ; at < end; code, size = code+2, size+3 {
		first, second := codes[code]&mask, codes[code+1]&mask
		if at += int(lengths[first]) + int(lengths[second]); at > end { // so the second ends the text
			second = padding
		}
		binary.LittleEndian.PutUint32(out[size:size+4], uint32(first)|uint32(second)<<12)
	}
	e.next.text, e.next.byte, e.next.code = e.next.text+1, end+1, code+end+1-at
	return out[:size]
}

// Open returns a stored table, or false if it cannot be one.
func Open(stored []byte) (*asm.Symbols, bool) {
	if len(stored) != asm.SymbolsSize {
		return nil, false
	}
	table := asm.ViewSymbols(vec.View[uint64](stored))
	return table, slices.Max(table.Lengths[:]) <= asm.LongestSymbol
}
