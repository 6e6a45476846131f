package fn

import (
	"bytes"
	endian "encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/vec"
)

const uuidBytes, uuidChars = 16, 36

func appendUUID(dst, id []byte) []byte {
	if len(id) < uuidBytes { // under a NULL
		return dst
	}
	var digits [2 * uuidBytes]byte
	ascii.AppendHex(digits[:0], id[:uuidBytes])
	dst = slices.Grow(dst, uuidChars)[:len(dst)+uuidChars]
	hyphenate((*[uuidChars]byte)(dst[len(dst)-uuidChars:]), &digits)
	return dst
}

func hyphenate(text *[uuidChars]byte, digits *[2 * uuidBytes]byte) {
	e := endian.NativeEndian
	e.PutUint64(text[:], e.Uint64(digits[:]))
	e.PutUint32(text[9:], e.Uint32(digits[8:]))
	e.PutUint32(text[14:], e.Uint32(digits[12:]))
	e.PutUint32(text[19:], e.Uint32(digits[16:]))
	e.PutUint32(text[24:], e.Uint32(digits[20:]))
	e.PutUint64(text[28:], e.Uint64(digits[24:]))
	text[8], text[13], text[18], text[23] = '-', '-', '-', '-'
}

// printUUIDs gathers some rows side by side, so that one kernel finds all their digits.
func printUUIDs(out *vec.Vector, args []*vec.Vector) error {
	const rows = vec.PrefetchedAtOnce
	var ids [rows * uuidBytes]byte
	var digits [2 * len(ids)]byte
	out.Heap = vec.Sized(out.Heap, uuidChars*len(out.Texts))
	for lo := 0; lo < len(out.Texts); lo += rows {
		headers, heap := args[0].Texts[lo:min(lo+rows, len(out.Texts))], args[0].Heap
		args[0].PrefetchAfter(lo)
		for i := range headers {
			if h := &headers[i]; h.Len == uuidBytes { // as under a NULL it may not be
				id := [uuidBytes]byte(heap[h.Rest:])
				*(*[uuidBytes]byte)(ids[i*uuidBytes:]) = id
			}
		}
		asm.Hex(digits[:], ids[:len(headers)*uuidBytes])
		texts := out.Heap[lo*uuidChars:]
		for i := range headers {
			h, its := &out.Texts[lo+i], (*[2 * uuidBytes]byte)(digits[i*2*uuidBytes:])
			hyphenate((*[uuidChars]byte)(texts[i*uuidChars:]), its)
			h.Len, h.Prefix, h.Rest = uuidChars, [4]byte(its[:]), uint64(uuidChars*(lo+i))
		}
	}
	return nil
}

// appendParsedUUID reads 32 hexadecimal digits, perhaps in braces, and with or
// without a hyphen after any four.
func appendParsedUUID(dst *vec.Vector, text []byte) error {
	rest := bytes.TrimSpace(text)
	if n := len(rest); n > 1 && rest[0] == '{' && rest[n-1] == '}' {
		rest = rest[1 : n-1]
	}
	var id [uuidBytes]byte
	for i := 0; i < uuidBytes; i += 2 {
		if i > 0 {
			rest = bytes.TrimPrefix(rest, []byte{'-'})
		}
		if n, _ := hex.Decode(id[i:], rest[:min(4, len(rest))]); n < 2 {
			return badText(text, vec.UUID, nil)
		}
		rest = rest[4:]
	}
	if len(rest) > 0 {
		return badText(text, vec.UUID, nil)
	}
	dst.AppendText(id[:])
	return nil
}
