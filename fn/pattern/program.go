package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A program is a regular expression as steps that each take a whole literal or
// a whole run of a class. It has no loops: only single characters repeat. Tried
// in order of preference, its paths meet the match that package regexp reports.
type program []step

type opcode uint8

const (
	opLiteral  opcode = iota // take literal
	opOptional               // take literal if it is there; on failure, leave it
	opExactly                // take count members of class
	opGreedy                 // take up to count more, or all if it is negative; on failure, one fewer
	opLazy                   // take none; on failure, one more
	opSplit                  // go on; on failure, go to target
	opJump                   // go to target
	opForget                 // clear the slots from target to count-1, which a failed path may have set
	opEnd                    // be at the end of the text
	opAssert                 // be at a place where context holds
	opAccept
)

type step struct {
	op       opcode
	context  syntax.EmptyOp
	nonEmpty bool // a greedy run fails rather than take nothing
	settled  bool // a greedy run has no use for taking fewer
	// save is the slot for the position after the step. Most leave it 0, which
	// is overwritten once there is a match.
	save          int
	target, count int
	class         *class
	literal       string
	word, mask    uint64 // the literal's first eight bytes, and which it has
}

func literalStep(op opcode, literal string) step {
	word, mask := wordOf([]byte(literal), 0)
	return step{op: op, literal: literal, word: word, mask: mask}
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginText:      syntax.EmptyBeginText,
	syntax.OpBeginLine:      syntax.EmptyBeginLine,
	syntax.OpEndLine:        syntax.EmptyEndLine,
	syntax.OpWordBoundary:   syntax.EmptyWordBoundary,
	syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// compileProgram returns nil if re is beyond a program.
func compileProgram(re *syntax.Regexp) program {
	var p compiler
	if !p.compile(re) {
		return nil
	}
	p.emit(step{op: opAccept})
	for i := range p.steps {
		if s := &p.steps[i]; s.op == opGreedy {
			// A shorter run would be followed by a member of its class.
			next := &p.steps[i+1]
			s.settled = next.op == opEnd || next.op == opLiteral && s.class.width([]byte(next.literal)) == 0
		}
	}
	return p.steps
}

type compiler struct {
	steps program
	label int // the last place that a step goes to
}

func (p *compiler) emit(s step) int {
	p.steps = append(p.steps, s)
	return len(p.steps) - 1
}

// land makes a split or a jump go to the next step.
func (p *compiler) land(from int) {
	p.label = len(p.steps)
	p.steps[from].target = p.label
}

// save has the position noted in a slot: by the last step, if it is free to and
// every path comes through it.
func (p *compiler) save(slot int) {
	if len(p.steps) == p.label || p.steps[len(p.steps)-1].save != 0 {
		p.emit(step{op: opForget}) // of nothing
	}
	p.steps[len(p.steps)-1].save = slot
}

// compile appends the steps of re, or reports that it is beyond a program.
func (p *compiler) compile(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpEndText:
		p.emit(step{op: opEnd})
	case syntax.OpLiteral:
		p.compileLiteral(re)
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !p.compile(sub) })
	case syntax.OpCapture:
		p.save(2 * re.Cap)
		defer p.save(2*re.Cap + 1)
		return p.compile(re.Sub[0])
	case syntax.OpAlternate:
		return p.compileChoice(re, re.Sub)
	case syntax.OpQuest:
		return p.compileOptional(re)
	case syntax.OpStar:
		return p.compileRun(re, 0, -1)
	case syntax.OpPlus:
		return p.compileRun(re, 1, -1)
	case syntax.OpRepeat:
		return p.compileRun(re, re.Min, re.Max)
	default:
		if context, ok := assertions[re.Op]; ok {
			p.emit(step{op: opAssert, context: context})
			return true
		}
		c, ok := classOf(re)
		p.emit(step{op: opExactly, class: c, count: 1})
		return ok
	}
	return true
}

// literalOf returns the only bytes that re matches, if it is such a literal.
// U+FFFD is none, as it also stands for any invalid byte.
func literalOf(re *syntax.Regexp) (string, bool) {
	if re.Op != syntax.OpLiteral || re.Flags&syntax.FoldCase != 0 {
		return "", false
	}
	return string(re.Rune), !slices.ContainsFunc(re.Rune, func(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) })
}

func (p *compiler) compileLiteral(re *syntax.Regexp) {
	if literal, ok := literalOf(re); ok {
		p.emit(literalStep(opLiteral, literal))
		return
	}
	for _, r := range re.Rune {
		p.emit(step{op: opExactly, class: classOfRune(r, re.Flags), count: 1})
	}
}

func (p *compiler) compileOptional(re *syntax.Regexp) bool {
	sub, nothing := re.Sub[0], &syntax.Regexp{Op: syntax.OpEmptyMatch}
	if re.Flags&syntax.NonGreedy != 0 {
		return p.compileChoice(re, []*syntax.Regexp{nothing, sub})
	}
	if literal, ok := literalOf(sub); ok {
		p.emit(literalStep(opOptional, literal))
		return true
	}
	return p.compileChoice(re, []*syntax.Regexp{sub, nothing})
}

// compileChoice appends branches, which together are re, to be tried in order.
func (p *compiler) compileChoice(re *syntax.Regexp, branches []*syntax.Regexp) bool {
	var jumps []int
	for i, branch := range branches {
		split := -1
		if i < len(branches)-1 {
			split = p.emit(step{op: opSplit})
		}
		if last := re.MaxCap(); last > 0 {
			p.emit(step{op: opForget, target: 2 * firstCap(re), count: 2*last + 2})
		}
		if !p.compile(branch) {
			return false
		}
		if split >= 0 {
			jumps = append(jumps, p.emit(step{op: opJump}))
			p.land(split)
		}
	}
	for _, jump := range jumps {
		p.land(jump)
	}
	return true
}

// firstCap returns the number of the first group in re, or 0.
func firstCap(re *syntax.Regexp) int {
	first := re.Cap
	for i := 0; first == 0 && i < len(re.Sub); i++ {
		first = firstCap(re.Sub[i])
	}
	return first
}

// compileRun appends a repetition, which has no upper bound if most is negative.
func (p *compiler) compileRun(re *syntax.Regexp, least, most int) bool {
	c, ok := classOf(re.Sub[0])
	greedy := re.Flags&syntax.NonGreedy == 0
	if greedy && least == 1 && most < 0 {
		p.emit(step{op: opGreedy, class: c, count: most, nonEmpty: true})
		return ok
	}
	if least > 0 {
		p.emit(step{op: opExactly, class: c, count: least})
	}
	switch {
	case most == least:
	case greedy:
		p.emit(step{op: opGreedy, class: c, count: most - least})
	case most < 0:
		p.emit(step{op: opLazy, class: c})
	default:
		return false
	}
	return ok
}
