package fn

import (
	"bytes"
	endian "encoding/binary"
	"encoding/hex"

	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/vec"
)

const uuidBytes = 16

func appendUUID(dst, id []byte) []byte {
	if len(id) < uuidBytes { // under a NULL
		return dst
	}
	e, second, third := endian.LittleEndian, ascii.Hex(id[4:]), ascii.Hex(id[8:])
	dst = append(e.AppendUint64(dst, ascii.Hex(id)), '-')
	dst = append(e.AppendUint32(dst, uint32(second)), '-')
	dst = append(e.AppendUint32(dst, uint32(second>>32)), '-')
	dst = append(e.AppendUint32(dst, uint32(third)), '-')
	return e.AppendUint64(e.AppendUint32(dst, uint32(third>>32)), ascii.Hex(id[12:]))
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
