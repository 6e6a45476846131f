package ascii

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// hexWord returns the eight lower-case hexadecimal digits of four bytes, the first in
// the lowest byte.
func hexWord(four []byte) uint64 {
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
	binary.LittleEndian.PutUint64(text[len(text)-8:], hexWord(src[len(src)-4:]))
	for ; len(src) > 4 && len(text) > 8; src, text = src[4:], text[8:] {
		binary.LittleEndian.PutUint64(text, hexWord(src))
	}
	return dst
}

// digitPairs has the two digits for each twelve bits, the first in the low byte.
type digitPairs [1 << 12]uint16

// of returns the digits for the top six bytes of x.
func (p *digitPairs) of(x uint64) uint64 {
	return uint64(p[x>>52]) | uint64(p[x>>40&0xfff])<<16 | uint64(p[x>>28&0xfff])<<32 | uint64(p[x>>16&0xfff])<<48
}

var base64Pairs = func() (pairs digitPairs) {
	var text [4]byte
	for i := range pairs {
		base64.StdEncoding.Encode(text[:], []byte{byte(i >> 4), byte(i << 4)})
		pairs[i] = binary.LittleEndian.Uint16(text[:])
	}
	return pairs
}()

// AppendBase64 is AppendEncode of [base64.StdEncoding].
func AppendBase64(dst, src []byte) []byte {
	if len(src) < 8 {
		return base64.StdEncoding.AppendEncode(dst, src)
	}
	start, end, pairs := len(dst), len(dst)+(len(src)+2)/3*4, &base64Pairs
	dst = slices.Grow(dst, end-start+8)[:end+8]
	text, last, rest := dst[start:], binary.BigEndian.Uint64(src[len(src)-8:]), src
	for ; len(rest) >= 8 && len(text) >= 8; rest, text = rest[6:], text[8:] {
		binary.LittleEndian.PutUint64(text, pairs.of(binary.BigEndian.Uint64(rest)))
	}
	last <<= -8 * len(rest) & 63 // which is from 2 to 7 bytes
	binary.LittleEndian.PutUint64(text, pairs.of(last))
	binary.LittleEndian.PutUint16(text[8:], pairs[last>>4&0xfff])
	binary.LittleEndian.PutUint16(dst[end-(3-len(src)%3)%3:], '='<<8|'=')
	return dst[:end]
}
