package pattern

import "github.com/tsdb/tsdb/vec"

// Filter sets dst to 1 for the texts that hold a match, and to 0 for the others.
func (m *Matcher) Filter(dst []int64, texts []vec.Header, heap []byte) {
	for i := range dst {
		dst[i] = bit(m.re.needles == nil)
	}
	m.marks = vec.Sized(m.marks, len(dst))
	for _, needle := range m.re.needles {
		markContaining(m.marks, texts, heap, vec.StringBytes(needle))
		for i, mark := range m.marks {
			dst[i] |= mark
		}
	}
	m.rows = m.rows[:0]
	size := 0
	for i, marked := range dst {
		if marked != 0 {
			m.rows, size = append(m.rows, i), size+int(texts[i].Len)
		}
	}
	rows := m.rows
	if m.tried += size; m.suitsAutomaton(size, len(rows)) {
		rows = m.confirmByFours(dst, texts, heap, rows)
	}
	for _, row := range rows {
		dst[row] = bit(m.match(texts[row].Bytes(heap)))
	}
}

// automatonCost is about how many bytes are tried in the time that it takes to make one.
const automatonCost = 64 << 10

// suitsAutomaton reports whether one is the quickest way through so many bytes of so
// many texts. A program is, where it need not try many places: if it is anchored, or
// can skip through long texts to a prefix.
func (m *Matcher) suitsAutomaton(size, texts int) bool {
	if m.program != nil && (m.re.anchored || len(m.re.start.prefix) > 1 && size > 128*texts) {
		return false
	}
	return m.tried > automatonCost && m.re.automaton() != nil
}

// confirmByFours runs the automaton on rows, and returns the last few, which it leaves.
func (m *Matcher) confirmByFours(dst []int64, texts []vec.Header, heap []byte, rows []int) []int {
	a := m.re.automaton()
	var four [4][]byte
	for ; len(rows) >= len(four); rows = rows[len(four):] {
		for i := range four {
			four[i] = texts[rows[i]].Bytes(heap)
		}
		for i, s := range a.runFour(&four) {
			if dst[rows[i]] = bit(a.accepts[s]); s == unsure {
				dst[rows[i]] = bit(m.match(four[i]))
			}
		}
	}
	return rows
}

// rulesOut reports whether an automaton shows that text has no match, which it does many
// times sooner than package regexp.
func (m *Matcher) rulesOut(text []byte) bool {
	if m.tried += len(text); m.tried <= automatonCost || m.re.automaton() == nil {
		return false
	}
	a := m.re.automaton()
	s := a.run(initial, text)
	return s != unsure && !a.accepts[s]
}
