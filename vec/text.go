package vec

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// InlineBytes is the length of the longest text that fits in its [Header].
const InlineBytes = 12

// Header stands for one text value, in memory and on disk alike:
//
//	+--------+-----------+--------------------------------+
//	| len:4B | prefix:4B | rest:8B, zero-padded           |  len <= 12
//	+--------+-----------+--------------------------------+
//	| len:4B | prefix:4B | offset:8B of the whole value   |  len > 12
//	+--------+-----------+--------------------------------+
//
// The offset points into the heap that accompanies the header. Equal short
// values have equal headers. The zero Header is the empty text.
type Header struct {
	Len    uint32
	Prefix [4]byte
	Rest   uint64
}

// MakeHeader returns the header of text, which if it is longer than
// [InlineBytes] lies at offset in its heap.
func MakeHeader(text []byte, offset int) Header {
	var h Header
	h.Set(text, offset)
	return h
}

// Set is [MakeHeader] in place, which spares a loop the stall of copying a
// header that was just written in pieces.
func (h *Header) Set(text []byte, offset int) {
	if len(text) > InlineBytes {
		h.Len, h.Prefix, h.Rest = uint32(len(text)), [4]byte(text), uint64(offset)
		return
	}
	*h = Header{Len: uint32(len(text))}
	copy(h.inline()[:], text)
}

// headerMasks has, by length, the bits that a header takes from its text and from
// its offset. The last stands for all long texts.
var headerMasks = func() (masks [InlineBytes + 2]struct {
	prefix       uint32
	rest, offset uint64
}) {
	var ones [InlineBytes]byte
	for n := range ones {
		ones[n] = 0xff
		masks[n+1].prefix, masks[n+1].rest = binary.NativeEndian.Uint32(ones[:]), binary.NativeEndian.Uint64(ones[4:])
	}
	masks[InlineBytes+1].prefix, masks[InlineBytes+1].offset = ^uint32(0), ^uint64(0)
	return masks
}()

// CompleteHeaders sets the rest of headers that have only their lengths, and whose
// texts follow each other in heap from an offset on. Unlike [Header.Set], it takes
// no branch on a length.
func CompleteHeaders(headers []Header, heap []byte, offset int) {
	for i := range headers {
		h := &headers[i]
		if offset+InlineBytes <= len(heap) {
			text, mask := (*[InlineBytes]byte)(heap[offset:]), &headerMasks[min(h.Len, InlineBytes+1)]
			binary.NativeEndian.PutUint32(h.Prefix[:], binary.NativeEndian.Uint32(text[:])&mask.prefix)
			h.Rest = binary.NativeEndian.Uint64(text[4:])&mask.rest | uint64(offset)&mask.offset
		} else {
			h.Set(heap[offset:][:h.Len], offset)
		}
		offset += int(h.Len)
	}
}

// Bytes returns the text without copying it: a view of heap, or of h itself.
func (h *Header) Bytes(heap []byte) []byte {
	if h.Len <= InlineBytes {
		return h.inline()[:h.Len]
	}
	return heap[h.Rest : h.Rest+uint64(h.Len)]
}

// Append appends the text to dst. It may change a few bytes past the result.
func (h *Header) Append(dst, heap []byte) []byte {
	if n := len(dst); h.Len <= InlineBytes && cap(dst)-n >= InlineBytes {
		*(*[InlineBytes]byte)(dst[n : n+InlineBytes]) = *h.inline()
		return dst[:n+int(h.Len)]
	}
	return append(dst, h.Bytes(heap)...)
}

// PrefixKey orders texts that differ in their first four bytes.
func (h *Header) PrefixKey() uint32 { return binary.BigEndian.Uint32(h.Prefix[:]) }

// RestKey orders texts of up to [InlineBytes] that differ in the bytes after those.
func (h *Header) RestKey() uint64 { return binary.BigEndian.Uint64(h.inline()[4:]) }

// Compare orders h's text and g's, each in its heap. It reads those only if it must.
func (h *Header) Compare(heap []byte, g *Header, other []byte) int {
	a, b := uint64(h.PrefixKey()), uint64(g.PrefixKey())
	if a == b {
		if h.Len > InlineBytes || g.Len > InlineBytes {
			return CompareBytes(h.Bytes(heap), g.Bytes(other))
		}
		if a, b = h.RestKey(), g.RestKey(); a == b {
			a, b = uint64(h.Len), uint64(g.Len)
		}
	}
	return cmp.Compare(a, b)
}

// CompareBytes is [bytes.Compare], but quicker for texts that are short or differ early.
func CompareBytes(a, b []byte) int {
	n := min(len(a), len(b))
	if n < 8 {
		return bytes.Compare(a, b)
	}
	x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b)
	if at := min(n-8, 8); x == y {
		x, y = binary.BigEndian.Uint64(a[at:]), binary.BigEndian.Uint64(b[at:])
	}
	switch {
	case x != y:
		return cmp.Compare(x, y)
	case n <= 16:
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a[16:], b[16:])
}
