package pattern

import "fmt"

// Replacement is what takes the place of a match.
type Replacement struct {
	parts []part
	all   bool // of every match, not only the first
	limit int
}

// part is a group of the match, or if that is negative a literal.
type part struct {
	group   int
	literal []byte
}

// CompileReplacement compiles a template in which \1 and $1 both stand for a
// group, up to the ninth, and \0 and $0 for the match. A backslash makes a
// backslash or dollar sign after it literal. A result is left unfinished once
// it is longer than limit.
func (re *Regexp) CompileReplacement(template string, all bool, limit int) (*Replacement, error) {
	r := &Replacement{all: all, limit: limit}
	for i := 0; i < len(template); i++ {
		c, next := template[i], byte(0)
		if i+1 < len(template) {
			next = template[i+1]
		}
		switch group := int(next - '0'); {
		case (c == '\\' || c == '$') && group <= 9:
			if group > re.Groups() {
				return nil, fmt.Errorf("the replacement '%s' refers to group %d, which '%s' does not have", template, group, re.general)
			}
			r.parts = append(r.parts, part{group: group})
			i++
		case c == '\\' && (next == '\\' || next == '$'):
			r.addLiteral(next)
			i++
		default:
			r.addLiteral(c)
		}
	}
	return r, nil
}

func (r *Replacement) addLiteral(c byte) {
	if len(r.parts) == 0 || r.parts[len(r.parts)-1].group >= 0 {
		r.parts = append(r.parts, part{group: -1})
	}
	last := &r.parts[len(r.parts)-1]
	last.literal = append(last.literal, c)
}

// Replace returns text with its matches replaced. If the result is a part of
// text, at is where it starts there. Otherwise at is -1, and the result lasts
// until the next call.
func (m *Matcher) Replace(text []byte, r *Replacement) (result []byte, at int, err error) {
	var found []int
	if r.all {
		found, err = m.findAll(text)
	} else {
		found = m.findFirst(text)
	}
	if len(found) == 0 {
		return text, 0, err
	}
	if len(r.parts) == 1 && r.parts[0].group >= 0 && len(found) == len(m.slots) && found[1]-found[0] == len(text) {
		result, at = group(text, found, r.parts[0].group)
		return result, at, nil
	}
	m.built = m.built[:0]
	done := 0
	for ; len(found) > 0; found = found[len(m.slots):] {
		m.built = r.expand(append(m.built, text[done:found[0]]...), text, found)
		done = found[1]
	}
	m.built = append(m.built, text[done:]...)
	return m.built, -1, nil
}

func (r *Replacement) expand(dst, text []byte, slots []int) []byte {
	for _, p := range r.parts {
		if len(dst) > r.limit {
			break
		}
		piece := p.literal
		if p.group >= 0 {
			piece, _ = group(text, slots, p.group)
		}
		dst = append(dst, piece...)
	}
	return dst
}

// group returns what a group matched and where, or nothing if it took no part.
func group(text []byte, slots []int, i int) (matched []byte, at int) {
	if at = slots[2*i]; at < 0 {
		return nil, 0
	}
	return text[at:slots[2*i+1]], at
}
