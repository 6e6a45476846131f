package fn

import (
	endian "encoding/binary"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// letterCase maps characters one to one.
type letterCase struct {
	to    func(rune) rune
	first byte // of the ASCII letters that change
	// pairs has the result for each character of two bytes, which covers most
	// alphabets, or zero if that has another length.
	pairs [1 << 11]uint16
}

var lowerCase, upperCase = newLetterCase(unicode.ToLower, 'A'), newLetterCase(unicode.ToUpper, 'a')

func newLetterCase(to func(rune) rune, first byte) *letterCase {
	lc := &letterCase{to: to, first: first}
	var encoded [utf8.UTFMax]byte
	for r := utf8.RuneSelf; r < len(lc.pairs); r++ {
		if utf8.EncodeRune(encoded[:], to(rune(r))) == 2 {
			lc.pairs[r] = endian.BigEndian.Uint16(encoded[:])
		}
	}
	return lc
}

// fill maps a copy of all the texts in place. Only if that would change the length
// of some character does it go row by row.
func (lc *letterCase) fill(out *vec.Vector, args []*vec.Vector) error {
	if err := joinInHeap(out, args); err != nil {
		return err
	}
	if !asm.FlipCase(out.Heap, out.Heap, lc.first) && !lc.mapBeyondASCII(out.Heap) {
		out.Heap = out.Heap[:0]
		return builder(lc.appendRow).fill(out, args)
	}
	vec.CompleteHeaders(out.Texts, out.Heap, 0)
	return nil
}

// mapBeyondASCII maps those characters in place, and reports whether all kept their lengths.
func (lc *letterCase) mapBeyondASCII(text []byte) bool {
	const chunkBytes, leastLead = 4096, 0xc0
	var mask [chunkBytes / 64]uint64
	var room [chunkBytes]uint32
	for ; len(text) > 0; text = text[min(chunkBytes, len(text)):] {
		chunk := text[:min(chunkBytes, len(text))]
		leads := mask[:vec.MaskWords(len(chunk))]
		asm.Range(leads, chunk, leastLead, 0xff)
		for _, at := range asm.Rows(room[:0], leads) {
			char := text[at:]
			if len(char) >= 2 && char[0] < 0xe0 {
				mapped := lc.pairs[int(char[0]&0x1f)<<6|int(char[1]&0x3f)]
				if endian.BigEndian.PutUint16(char, mapped); mapped == 0 {
					return false
				}
			} else if !lc.mapLong(char) {
				return false
			}
		}
	}
	return true
}

// mapLong is [letterCase.mapBeyondASCII] for the character that begins text.
func (lc *letterCase) mapLong(text []byte) bool {
	r, width := utf8.DecodeRune(text)
	if r >= 0x2e00 && r < 0xa640 { // the scripts of East Asia, which have no case
		return true
	}
	r = lc.to(r)
	return utf8.RuneLen(r) == width && utf8.EncodeRune(text, r) == width
}

func (lc *letterCase) appendRow(dst []byte, args []*vec.Vector, row int) []byte {
	for _, r := range vec.BytesString(textAt(args[0], row)) {
		switch {
		case r < utf8.RuneSelf:
			dst = append(dst, byte(r)^byte(bit(byte(r)-lc.first < letters))<<5)
		case int(r) < len(lc.pairs) && lc.pairs[r] != 0:
			dst = endian.BigEndian.AppendUint16(dst, lc.pairs[r])
		default:
			dst = utf8.AppendRune(dst, lc.to(r))
		}
	}
	return dst
}

func capitalize(dst []byte, args []*vec.Vector, row int) []byte {
	inWord := false
	for _, r := range vec.BytesString(textAt(args[0], row)) {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || inWord && unicode.IsMark(r)
	}
	return dst
}
