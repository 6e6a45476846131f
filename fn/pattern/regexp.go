package pattern

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode/utf8"
)

// Regexp is a compiled regular expression, with exactly the syntax and the
// answers of package regexp. It runs as a [program] where it can, and leaves to
// that package the other patterns and any text that would backtrack too much.
type Regexp struct {
	general  *regexp.Regexp
	program  program // nil if there is none
	anchored bool    // matches only at the start, which the program leaves unchecked
	start    start
	needles  []string // every match has one of these, unless there are none
	pieces   []string // every match has all of these
	// automaton makes one when it is first called. That is nil if there can be none.
	automaton func() *automaton
}

// CompileRegexp compiles a pattern in RE2's syntax.
func CompileRegexp(expr string) (*Regexp, error) {
	general, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression '%s': %w", expr, err)
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	whole := *tree
	re := &Regexp{general: general, automaton: sync.OnceValue(func() *automaton { return newAutomaton(&whole) })}
	if re.anchored = tree.Op == syntax.OpConcat && tree.Sub[0].Op == syntax.OpBeginText; re.anchored {
		tree.Sub = tree.Sub[1:]
	}
	re.program = compileProgram(tree)
	if re.anchored && re.program != nil {
		return re, nil // a mismatch is found sooner than a needle
	}
	re.needles, re.pieces, re.start = needlesOf(tree), piecesOf(tree), re.program.start()
	return re, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.general.NumSubexp() }

// Matcher runs a [Regexp].
type Matcher struct {
	re *Regexp
	machine
	tried int // bytes of text that an automaton could have served
	marks []int64
	rows  []int
	found []int
	built []byte
}

// NewMatcher returns a matcher for one goroutine.
func (re *Regexp) NewMatcher() *Matcher {
	return &Matcher{re: re, machine: machine{
		program: re.program, slots: make([]int, 2*re.Groups()+2), opening: opening{tail: re.program.tail(), state: spoiled},
	}}
}

func (m *Matcher) match(text []byte) bool {
	m.refuel(text)
	return m.search(text, 0) || m.fuel < 0 && m.re.general.Match(text)
}

// refuel allows about as much work as package regexp would do.
func (m *Matcher) refuel(text []byte) {
	m.fuel = 64 + 8*len(text)
	if m.program == nil {
		m.fuel = -1
	}
}

// search puts the first match from a position on in the slots. If it finds
// none and the fuel is spent, there may still be one.
func (m *Matcher) search(text []byte, from int) bool {
	if m.re.anchored {
		return from == 0 && m.fuel >= 0 && m.runAnchored(text)
	}
	for ; from <= len(text) && m.fuel >= 0; from = nextChar(text, from) {
		skipped := m.re.start.skip(text[from:])
		if skipped < 0 {
			return false
		}
		if from += skipped; m.run(text, from) {
			return true
		}
	}
	return false
}

// nextChar returns the position after the character at one, or past the end.
func nextChar(text []byte, at int) int {
	_, width := utf8.DecodeRune(text[at:])
	return at + max(width, 1)
}

// findFirst returns the slots of the first match, or nil.
func (m *Matcher) findFirst(text []byte) []int {
	m.refuel(text)
	if m.search(text, 0) {
		return m.slots
	}
	if m.fuel < 0 && !m.rulesOut(text) {
		return m.re.general.FindSubmatchIndex(text)
	}
	return nil
}

// Extract returns a group of the first match and where it starts, or nothing.
func (m *Matcher) Extract(text []byte, i int) (matched []byte, at int) {
	if found := m.findFirst(text); found != nil {
		return group(text, found, i)
	}
	return nil, 0
}

// Each visits the bounds of a group in every match: -1 where it took no part.
func (m *Matcher) Each(text []byte, group int, visit func(lo, hi int)) error {
	found, err := m.findAll(text)
	for ; len(found) > 0; found = found[len(m.slots):] {
		visit(found[2*group], found[2*group+1])
	}
	return err
}

// maxCaptures bounds the memory for the matches in one text, with their groups.
const maxCaptures = 1 << 20

var errTooManyMatches = fmt.Errorf("one value has more than %d matches and groups", maxCaptures)

// findAll returns the slots of every match, one match after another. As in
// package regexp, an empty match directly after another does not count.
func (m *Matcher) findAll(text []byte) ([]int, error) {
	m.refuel(text)
	m.found = m.found[:0]
	for from, previousEnd := 0, -1; len(m.found) <= 2*maxCaptures && m.search(text, from); {
		start, end := m.slots[0], m.slots[1]
		if end != previousEnd {
			m.found = append(m.found, m.slots...)
		}
		if from, previousEnd = end, end; start == end {
			from = nextChar(text, end)
		}
	}
	if m.fuel < 0 && !m.rulesOut(text) {
		m.found = slices.Concat(m.re.general.FindAllSubmatchIndex(text, 2*maxCaptures/len(m.slots)+1)...)
	}
	if len(m.found) > 2*maxCaptures {
		return nil, errTooManyMatches
	}
	return m.found, nil
}
