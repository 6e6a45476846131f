package pattern

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
)

// start is what is known of how every match begins.
type start struct {
	prefix []byte
	firsts *[256]bool // the bytes that may come first; nil if a match may be empty
	// If those are one range of ASCII, adding these to a word sets the high bit of each
	// byte that has reached the range, and of each that is past it.
	reached, past uint64
}

func (p program) start() start {
	if p == nil {
		return start{}
	}
	if first := p[slices.IndexFunc(p, func(s step) bool { return s.op != opForget })]; first.op == opLiteral {
		return start{prefix: []byte(first.literal)}
	}
	var firsts [256]bool
	beyondASCII := false
	reached := make([]bool, len(p)+1) // with nothing taken
	reached[0] = true
	for pc, s := range p {
		if !reached[pc] {
			continue
		}
		if s.literal != "" {
			firsts[s.literal[0]] = true
			beyondASCII = beyondASCII || s.literal[0] >= utf8.RuneSelf
		}
		beyondASCII = beyondASCII || s.class != nil && (s.class.wide || s.class.bytes[utf8.RuneSelf])
		for r := rune(0); s.class != nil && r < utf8.RuneSelf; r++ {
			firsts[r] = firsts[r] || s.class.has(r)
		}
		if s.op == opAccept {
			return start{}
		}
		if s.op == opSplit || s.op == opJump {
			reached[s.target] = true
		}
		if s.op != opJump && s.op != opLiteral && s.op != opExactly && !s.nonEmpty {
			reached[pc+1] = true
		}
	}
	for b := utf8.RuneSelf; b < len(firsts); b++ {
		firsts[b] = beyondASCII // all or none, so that skipping never stops within a character
	}
	return startingWith(&firsts)
}

const eachByte = 0x0101010101010101

func startingWith(firsts *[256]bool) start {
	s := start{firsts: firsts}
	if lo := slices.Index(firsts[:], true); lo >= 0 && !firsts[utf8.RuneSelf] {
		if end := lo + slices.Index(firsts[lo:], false); !slices.Contains(firsts[end:], true) {
			s.reached, s.past = uint64(0x80-lo)*eachByte, uint64(0x80-end)*eachByte
		}
	}
	return s
}

// skip returns the first place in text at which a match may begin, or -1.
func (s *start) skip(text []byte) int {
	if s.firsts == nil {
		return asm.Index(text, s.prefix)
	}
	if s.reached != 0 && len(text) >= 8 {
		return s.skipWords(text)
	}
	for i, b := range text {
		if s.firsts[b] {
			return i
		}
	}
	return -1
}

func (s *start) skipWords(text []byte) int {
	const highBits = 0x80 * eachByte
	for next := 0; next < len(text); next += 8 {
		at := min(next, len(text)-8)
		word := binary.LittleEndian.Uint64(text[at:])
		if in := (word&^highBits + s.reached) &^ (word&^highBits + s.past) &^ word & highBits; in != 0 {
			return at + bits.TrailingZeros64(in)/8
		}
	}
	return -1
}
