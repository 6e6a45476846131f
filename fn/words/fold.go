// Package words defines the words of a text, and the queries of search() over
// them. It is not public API.
//
// A word is a run of Unicode letters and digits, or one CJK character, compared
// without case. Scans and indexes both see text through [Folded], so they cannot
// disagree on what its words are.
package words

import (
	"math/bits"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Class returns what a character is to a word: its folded form, the negative of
// that if it is a word by itself, or zero if it separates words.
func Class(r rune) rune {
	switch {
	case r >= 0x4e00 && r <= 0x9fff: // most Han characters, without the search of a table
		return -r
	case r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, kanaSigns):
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return -r
		}
	case unicode.IsLetter(r):
		return unicode.ToLower(unicode.ToUpper(r)) // so that ς meets σ
	case unicode.IsDigit(r):
		return r
	}
	return 0
}

// kanaSigns are letters of Japanese that Unicode gives to no script.
var kanaSigns = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x3006, Hi: 0x3006, Stride: 1}, {Lo: 0x30fc, Hi: 0x30fc, Stride: 1},
	{Lo: 0xff70, Hi: 0xff70, Stride: 1}, {Lo: 0xff9e, Hi: 0xff9f, Stride: 1},
}}

// shortClasses has the [Class] of every character of one or two bytes.
var shortClasses = sync.OnceValue(func() (classes *[0x800]rune) {
	classes = new([0x800]rune)
	for r := range classes {
		classes[r] = Class(rune(r))
	}
	return classes
})

// ChunkBytes is how much text is best folded at a time, to stay in the cache.
const ChunkBytes = 64 << 10

// Folded is texts in which a byte alone says whether it is part of a word. Letters
// have one case, spaces surround each CJK character and replace any separator
// beyond ASCII, and a line break comes before and after each text.
type Folded struct {
	Text []byte
	// Ends has where each text ends. The next starts a byte later.
	Ends []int
	// Seen, if it is not nil, gets a bit for each character beyond ASCII.
	Seen vec.Mask

	inWord, other vec.Mask
}

// Reset empties f, and must come before its first use.
func (f *Folded) Reset() { f.Text, f.Ends = append(f.Text[:0], '\n'), f.Ends[:0] }

// Row returns one of the texts, and where it starts.
func (f *Folded) Row(i int) (text []byte, start int) {
	if start = 1; i > 0 {
		start = f.Ends[i-1] + 1
	}
	return f.Text[start:f.Ends[i]], start
}

// Add appends a text.
func (f *Folded) Add(text []byte) {
	start := len(f.Text)
	f.Text = slices.Grow(f.Text, len(text)+1)[:start+len(text)]
	if !asm.FlipCase(f.Text[start:], text, 'A') {
		f.Text = f.appendUnicode(f.Text[:start], text)
	}
	f.Text, f.Ends = append(f.Text, '\n'), append(f.Ends, len(f.Text))
}

func (f *Folded) appendUnicode(dst, text []byte) []byte {
	short := shortClasses()
	for _, r := range vec.BytesString(text) {
		if r < utf8.RuneSelf {
			dst = append(dst, byte(max(short[r], r)))
			continue
		}
		if f.Seen != nil {
			f.Seen.Set(int(r))
		}
		class := short[r%0x800]
		if r >= 0x800 {
			class = Class(r)
		}
		switch {
		case class > 0:
			dst = utf8.AppendRune(dst, class)
		case class < 0:
			dst = append(utf8.AppendRune(append(dst, ' '), r), ' ')
		default:
			dst = append(dst, ' ')
		}
	}
	return dst
}

// inWord reports whether a byte of folded text is part of a word.
func inWord(c byte) bool { return c-'a' < 26 || isDigit(c) || c >= utf8.RuneSelf }

func isDigit(c byte) bool { return c-'0' < 10 }

// Edges returns, in dst's memory, where each word starts and where it ends, in turn.
func (f *Folded) Edges(dst []uint32) []uint32 {
	size := vec.MaskWords(len(f.Text))
	f.inWord, f.other = vec.Sized(f.inWord, size), vec.Sized(f.other, size)
	asm.Range(f.inWord, f.Text, 'a', 'z')
	for _, span := range [...][2]byte{{'0', '9'}, {utf8.RuneSelf, 0xff}} {
		asm.Range(f.other, f.Text, span[0], span[1])
		asm.Or(f.inWord, f.other)
	}
	var carry uint64
	for i, word := range f.inWord {
		var shifted uint64
		shifted, carry = bits.Add64(word, word, carry)
		f.inWord[i] = word ^ shifted
	}
	return asm.Rows(dst, f.inWord)
}

// split returns the words of a text, and whether it starts and ends within one.
func split(text string) (words []Word, starts, ends bool) {
	var f Folded
	f.Reset()
	f.Add(vec.StringBytes(text))
	for edges := f.Edges(nil); len(edges) > 0; edges = edges[2:] {
		words = append(words, Word{Text: string(f.Text[edges[0]:edges[1]])})
	}
	return words, inWord(f.Text[1]), inWord(f.Text[f.Ends[0]-1])
}
