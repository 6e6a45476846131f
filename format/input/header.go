package input

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/vec"
)

// Overread is the capacity that a file's bytes need past their end, for the loops
// that load a word at a time.
const Overread = 16

// SetHeader is [vec.Header.Set] for text in a heap that has [Overread]. It copies
// short text without a call.
func SetHeader(h *vec.Header, heap []byte, start, length uint32) {
	text := heap[start : start+vec.InlineBytes]
	prefix, rest := binary.LittleEndian.Uint32(text), uint64(start)
	if length <= vec.InlineBytes {
		prefix &= uint32(uint64(1)<<(8*length) - 1)
		rest = binary.LittleEndian.Uint64(text[4:]) & (1<<(8*(max(length, 4)-4)) - 1)
	}
	h.Len, h.Rest = length, rest
	binary.LittleEndian.PutUint32(h.Prefix[:], prefix)
}
