package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// threads is a state while an automaton is made: the instructions that wait for a
// character, and the character before, as far as assertions tell it from others.
type threads struct {
	waiting string // two bytes for each
	before  rune
}

// maxInstructions bounds the time to make an automaton to that of a few batches.
const maxInstructions = 512

type automatonMaker struct {
	*syntax.Prog
	anchored bool
	numbers  map[threads]state
	states   []threads
}

// newAutomaton returns nil if re needs too many states.
func newAutomaton(re *syntax.Regexp) *automaton {
	program, err := syntax.Compile(re.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return nil
	}
	m := automatonMaker{program, program.StartCond()&syntax.EmptyBeginText != 0, map[threads]state{}, make([]threads, initial, maxStates)}
	m.states = append(m.states, threads{before: -1})
	a, alike, ignoresOthers := &automaton{next: new([256][maxStates]state)}, m.alikeBytes(), m.ignoresOtherBytes()
	for s := 0; s != len(m.states); s++ { // which grow meanwhile
		for c := range a.next {
			ok := true
			switch {
			case s < int(initial):
				a.next[c][s] = state(s)
			case c >= utf8.RuneSelf && !ignoresOthers:
				a.next[c][s] = unsure
			case int(alike[c]) < c:
				a.next[c][s] = a.next[alike[c]][s]
			default:
				a.next[c][s], ok = m.step(m.states[s], rune(c))
			}
			if !ok {
				return nil
			}
		}
		_, accepts := m.reach(m.states[s], -1)
		a.accepts[s] = state(s) == matched || state(s) >= initial && accepts
	}
	return a
}

// alikeBytes returns, for each byte, the first that the program cannot tell from it.
func (m *automatonMaker) alikeBytes() (alike [256]byte) {
	firsts := map[string]byte{}
	for c := range alike {
		traits := []byte{byte(contextOf(rune(c)))}
		for i := range m.Inst {
			traits = append(traits, byte(bit(takes(&m.Inst[i], rune(c)))))
		}
		if _, ok := firsts[string(traits)]; !ok {
			firsts[string(traits)] = byte(c)
		}
		alike[c] = firsts[string(traits)]
	}
	return alike
}

// ignoresOtherBytes reports whether no match can have or split a character beyond ASCII.
func (m *automatonMaker) ignoresOtherBytes() bool {
	return !slices.ContainsFunc(m.Inst, func(inst syntax.Inst) bool {
		if inst.Op == syntax.InstEmptyWidth {
			return syntax.EmptyOp(inst.Arg)&syntax.EmptyNoWordBoundary != 0
		}
		ranges := inst.Rune
		if len(ranges) == 1 {
			ranges = classOfRune(ranges[0], syntax.Flags(inst.Arg)).ranges
		}
		return len(ranges) > 0 && ranges[len(ranges)-1] >= utf8.RuneSelf
	})
}

func takes(inst *syntax.Inst, c rune) bool { return len(inst.Rune) > 0 && inst.MatchRune(c) }

// contextOf returns a character that is to assertions as c is.
func contextOf(c rune) rune {
	switch {
	case c == '\n':
		return c
	case syntax.IsWordChar(c):
		return 'a'
	}
	return ' '
}

// step returns the state after a character, unless there would be too many.
func (m *automatonMaker) step(from threads, c rune) (_ state, ok bool) {
	reached, accepts := m.reach(from, c)
	if accepts {
		return matched, true
	}
	var waiting []byte
	for pc, isReached := range reached {
		if inst := &m.Inst[pc]; isReached && takes(inst, c) {
			waiting = binary.LittleEndian.AppendUint16(waiting, uint16(inst.Out))
		}
	}
	if waiting == nil && m.anchored {
		return hopeless, true
	}
	to := threads{string(waiting), contextOf(c)}
	if _, known := m.numbers[to]; !known {
		if len(m.states) == maxStates {
			return 0, false
		}
		m.numbers[to], m.states = state(len(m.states)), append(m.states, to)
	}
	return m.numbers[to], true
}

// reach marks the instructions that threads, and a new one, come to before a character,
// or -1 for the end.
func (m *automatonMaker) reach(from threads, c rune) (reached []bool, accepts bool) {
	reached = make([]bool, len(m.Inst))
	var follow func(pc uint32)
	follow = func(pc uint32) {
		if reached[pc] {
			return
		}
		reached[pc] = true
		switch inst := &m.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			accepts = true
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out)
			follow(inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			follow(inst.Out)
		case syntax.InstEmptyWidth:
			if inst.MatchEmptyWidth(from.before, c) {
				follow(inst.Out)
			}
		}
	}
	follow(uint32(m.Start))
	for waiting := []byte(from.waiting); len(waiting) > 0; waiting = waiting[2:] {
		follow(uint32(binary.LittleEndian.Uint16(waiting)))
	}
	return reached, accepts
}
