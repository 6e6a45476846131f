package pattern

import (
	"slices"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
)

// start is what is known of how every match begins.
type start struct {
	prefix []byte
	firsts *[256]bool // the bytes that may come first; nil if a match may be empty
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
	return start{firsts: &firsts}
}

// skip returns the first place in text at which a match may begin, or -1.
func (s *start) skip(text []byte) int {
	if s.firsts == nil {
		return asm.Index(text, s.prefix)
	}
	for i, b := range text {
		if s.firsts[b] {
			return i
		}
	}
	return -1
}
