package group

import (
	"bytes"
	"encoding/binary"

	"github.com/tsdb/tsdb/vec"
)

// Short text that no dictionary holds is quicker to carry in its record than to keep
// aside and compare from there. It is padded with zeros, and its last byte is one more
// than its length. All the words of a NULL are zero.

// maxSpelledWords bounds such a key. A longer one would mostly be padding.
const maxSpelledWords = 5

// leadingBytes has, from place 8*maxSpelledWords-n on, n bytes of ones and then zeros.
var leadingBytes = append(bytes.Repeat([]byte{0xff}, 8*maxSpelledWords), make([]byte, 8*maxSpelledWords)...)

// spell writes each flat text as so many words, at every step'th.
func spell(words []uint64, step, width int, v *vec.Vector) {
	var padded [8 * maxSpelledWords]byte
	le := binary.LittleEndian
	for row := range v.Texts {
		key, text := words[row*step:][:width], v.Texts[row].Bytes(v.Heap)
		if v.IsNull(row) {
			clear(key)
			continue
		}
		n := len(text)
		if cap(text) < 8*width {
			text = padded[:copy(padded[:], text)]
		}
		text, keep := text[:8*width], leadingBytes[8*maxSpelledWords-n:]
		for i := range key {
			key[i] = le.Uint64(text[8*i:]) & le.Uint64(keep[8*i:])
		}
		key[width-1] |= uint64(n+1) << 56
	}
}

// unspell gives the rows of out the texts at offsets.
func unspell(out *vec.Vector, words []uint64, offsets []uint32, width int) {
	heap := vec.Sized(out.Heap, 8*width*len(offsets)+vec.InlineBytes)
	end := 0
	for row, at := range offsets {
		key := words[at:][:width]
		for i, word := range key {
			binary.LittleEndian.PutUint64(heap[end+8*i:], word)
		}
		length := max(int(key[width-1]>>56)-1, 0)
		out.Texts[row].Len, end = uint32(length), end+length
	}
	vec.CompleteHeaders(out.Texts, heap, 0)
	out.Heap = heap[:end]
}
