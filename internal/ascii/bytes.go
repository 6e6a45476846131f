package ascii

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"sync"
)

// Hex returns the eight lower-case hexadecimal digits of four bytes, the first in
// the lowest byte.
func Hex(four []byte) uint64 {
	x := uint64(binary.LittleEndian.Uint32(four))
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x<<8 | x) & 0x00ff00ff00ff00ff
	x = (x<<8 | x>>4) & (0x0f * eachByte)
	return x + '0'*eachByte + (x+6*eachByte)>>4&eachByte*('a'-'0'-10)
}

// AppendHex is [hex.AppendEncode].
func AppendHex(dst, src []byte) []byte {
	if len(src) < 4 {
		return hex.AppendEncode(dst, src)
	}
	dst = slices.Grow(dst, 2*len(src))[:len(dst)+2*len(src)]
	text := dst[len(dst)-2*len(src):]
	binary.LittleEndian.PutUint64(text[len(text)-8:], Hex(src[len(src)-4:]))
	for ; len(src) > 4 && len(text) > 8; src, text = src[4:], text[8:] {
		binary.LittleEndian.PutUint64(text, Hex(src))
	}
	return dst
}

// base64Pairs has the two digits for each twelve bits, the first in the low byte.
var base64Pairs = sync.OnceValue(func() *[1 << 12]uint16 {
	var pairs [1 << 12]uint16
	var text [4]byte
	for i := range pairs {
		base64.StdEncoding.Encode(text[:], []byte{byte(i >> 4), byte(i << 4)})
		pairs[i] = binary.LittleEndian.Uint16(text[:])
	}
	return &pairs
})

// AppendBase64 is AppendEncode of [base64.StdEncoding].
func AppendBase64(dst, src []byte) []byte {
	size, pairs := (len(src)+2)/3*4, base64Pairs()
	dst = slices.Grow(dst, size)[:len(dst)+size]
	text := dst[len(dst)-size:]
	for ; len(src) >= 8 && len(text) >= 8; src, text = src[6:], text[8:] {
		x := binary.BigEndian.Uint64(src)
		binary.LittleEndian.PutUint64(text, uint64(pairs[x>>52])|uint64(pairs[x>>40&0xfff])<<16|uint64(pairs[x>>28&0xfff])<<32|uint64(pairs[x>>16&0xfff])<<48)
	}
	base64.StdEncoding.Encode(text, src)
	return dst
}
