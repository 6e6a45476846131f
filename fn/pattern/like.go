package pattern

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Like is a compiled LIKE pattern. Matching never backtracks over a %, so its
// time is linear in the text.
type Like struct {
	segments []segment // what lies between the % signs

	// What every match has: a length, the start of a header, and a literal.
	minLen, maxLen     uint32
	prefix, prefixMask uint32
	needle             []byte
	// sufficient says that whatever has them matches.
	sufficient bool
	affixes    bool // the pattern is a prefix, one % and a suffix
}

// segment matches a fixed number of characters.
type segment []piece

// piece is a number of _ signs and then a literal.
type piece struct {
	skip    int
	literal []byte
}

// CompileLike compiles a pattern in which escape, unless it is empty, makes the
// next character literal. With lower it matches text that is in lower case.
func CompileLike(pattern, escape string, lower bool) (*Like, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, fmt.Errorf("the ESCAPE of LIKE must be one character or none, not '%s'", escape)
	}
	var segments []segment
	current, escaped := segment{{}}, false
	for _, r := range pattern {
		last := &current[len(current)-1]
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			segments, current = append(segments, current), segment{{}}
		case !escaped && r == '_' && len(last.literal) == 0:
			last.skip++
		case !escaped && r == '_':
			current = append(current, piece{skip: 1})
		case lower:
			last.literal, escaped = utf8.AppendRune(last.literal, unicode.ToLower(r)), false
		default:
			last.literal, escaped = utf8.AppendRune(last.literal, r), false
		}
	}
	if escaped {
		return nil, fmt.Errorf("the LIKE pattern '%s' ends with its escape character", pattern)
	}
	return newLike(append(segments, current)...), nil
}

// Containing returns the pattern of text that contains s.
func Containing(s string) *Like { return newLike(exactly(""), exactly(s), exactly("")) }

// StartingWith returns the pattern of text that starts with s.
func StartingWith(s string) *Like { return newLike(exactly(s), exactly("")) }

// EndingWith returns the pattern of text that ends with s.
func EndingWith(s string) *Like { return newLike(exactly(""), exactly(s)) }

func exactly(s string) segment { return segment{{literal: []byte(s)}} }

func newLike(segments ...segment) *Like {
	p := &Like{segments: segments, maxLen: math.MaxUint32}
	skips := 0
	for i, s := range segments {
		for _, piece := range s {
			p.minLen += uint32(piece.skip + len(piece.literal))
			skips += piece.skip
			if 0 < i && i < len(segments)-1 && len(piece.literal) > len(p.needle) {
				p.needle = piece.literal
			}
		}
	}
	if len(segments) == 1 {
		p.maxLen = p.minLen + uint32(skips*(utf8.UTFMax-1))
	}
	covered := len(p.needle)
	if first := segments[0][0]; first.skip == 0 && len(first.literal) > 0 {
		var prefix [4]byte
		covered = copy(prefix[:], first.literal)
		p.prefix, p.prefixMask = binary.LittleEndian.Uint32(prefix[:]), 1<<(8*covered)-1
		p.needle = nil // the header is a cheaper test
	}
	p.sufficient = covered == int(p.minLen)
	p.affixes = len(segments) == 2 && skips == 0
	return p
}

// Filter sets dst to 1 for the texts that match, and to 0 for the others.
func (p *Like) Filter(dst []int64, texts []vec.Header, heap []byte) {
	if len(p.needle) > 0 {
		markContaining(dst, texts, heap, p.needle)
	} else {
		p.markByHeader(dst, texts)
	}
	switch {
	case p.sufficient:
	case p.affixes:
		p.confirmAffixes(dst, texts, heap)
	default:
		confirm(dst, texts, heap, p.match)
	}
}

// confirmAffixes is [confirm] for texts whose headers fit. It compares the last eight
// bytes of the prefix and of the suffix as words, which is mostly all that is left.
func (p *Like) confirmAffixes(dst []int64, texts []vec.Header, heap []byte) {
	prefix, suffix := p.segments[0][0].literal, p.segments[1][0].literal
	headAt := max(len(prefix)-8, 0)
	head, headMask := wordOf(prefix[headAt:], 0)
	tail, tailMask := wordOf(suffix[max(len(suffix)-8, 0):], max(8-len(suffix), 0))
	longer := headAt > len(vec.Header{}.Prefix) || len(suffix) > 8
	for i, marked := range dst {
		if marked == 0 {
			continue
		}
		text := texts[i].Bytes(heap)
		if len(text) >= 8 {
			first, last := binary.LittleEndian.Uint64(text[headAt:]), binary.LittleEndian.Uint64(text[len(text)-8:])
			if dst[i] = bit((first^head)&headMask|(last^tail)&tailMask == 0); !longer || dst[i] == 0 {
				continue
			}
		}
		dst[i] = bit(bytes.HasPrefix(text, prefix) && bytes.HasSuffix(text, suffix))
	}
}

// wordOf returns a word that has some bytes from a place on, as far as they fit, and their mask.
func wordOf(text []byte, at int) (word, mask uint64) {
	var padded [8]byte
	n := copy(padded[at:], text)
	return binary.LittleEndian.Uint64(padded[:]), (1<<(8*n) - 1) << (8 * at)
}

func (p *Like) markByHeader(dst []int64, texts []vec.Header) {
	minLen, lengths, prefix, mask := p.minLen, p.maxLen-p.minLen, p.prefix, p.prefixMask
	for i := range texts {
		h := &texts[i]
		dst[i] = bit(h.Len-minLen <= lengths) & bit(binary.LittleEndian.Uint32(h.Prefix[:])&mask == prefix)
	}
}

// match pins the first and last segments to the ends, and takes the earliest
// place for each of the others, which leaves the most for those after it.
func (p *Like) match(text []byte) bool {
	text, ok := p.segments[0].cutPrefix(text)
	last := len(p.segments) - 1
	if !ok || last == 0 {
		return ok && len(text) == 0
	}
	text, ok = p.segments[last].cutSuffix(text)
	for i := 1; ok && i < last; i++ {
		text, ok = p.segments[i].cutFirst(text)
	}
	return ok
}

func (s segment) cutPrefix(text []byte) (after []byte, ok bool) {
	for _, piece := range s {
		if text, ok = skipForward(text, piece.skip); !ok || !bytes.HasPrefix(text, piece.literal) {
			return nil, false
		}
		text = text[len(piece.literal):]
	}
	return text, true
}

func (s segment) cutSuffix(text []byte) (before []byte, ok bool) {
	for _, piece := range slices.Backward(s) {
		if text, ok = bytes.CutSuffix(text, piece.literal); !ok {
			return nil, false
		}
		for range piece.skip {
			if len(text) == 0 {
				return nil, false
			}
			_, width := utf8.DecodeLastRune(text)
			text = text[:len(text)-width]
		}
	}
	return text, true
}

// cutFirst returns what follows the first occurrence of s.
func (s segment) cutFirst(text []byte) (after []byte, ok bool) {
	first, rest := s[0], s[1:]
	for text, ok = skipForward(text, first.skip); ok; {
		at := asm.Index(text, first.literal)
		if at < 0 {
			break
		}
		if after, found := rest.cutPrefix(text[at+len(first.literal):]); found {
			return after, true
		}
		text, ok = skipForward(text[at:], 1)
	}
	return nil, false
}

func skipForward(text []byte, chars int) (after []byte, ok bool) {
	for ; chars > 0 && len(text) > 0; chars-- {
		_, width := utf8.DecodeRune(text)
		text = text[width:]
	}
	return text, chars == 0
}
