package pattern

// An automaton says whether a text holds a match, in one look-up for each byte. It
// knows only ASCII. At any other byte that could matter it gives up.
type automaton struct {
	next    *[256][maxStates]state // by a byte, and then a state
	accepts [maxStates]bool        // at the end of a text
}

type state = uint8

const maxStates = 256

// No byte leads out of the first three states.
const (
	matched state = iota
	unsure
	hopeless
	initial
)

// run returns the state that text leads to.
func (a *automaton) run(s state, text []byte) state {
	const stretch = 64 // bytes between looks at whether the answer is known
	next := a.next
	for ; len(text) > 0 && s >= initial; text = text[min(stretch, len(text)):] {
		for _, c := range text[:min(stretch, len(text))] {
			s = next[c][s]
		}
	}
	return s
}

// runFour takes four texts in step for as far as all go, since each look-up waits for the last.
func (a *automaton) runFour(texts *[4][]byte) (states [4]state) {
	const most = 256 // a longer text may be decided well before its end
	n := min(len(texts[0]), len(texts[1]), len(texts[2]), len(texts[3]), most)
	states[0], states[1], states[2], states[3] = a.startFour(texts, n)
	for i, s := range states {
		states[i] = a.run(s, texts[i][n:])
	}
	return states
}

// startFour runs the first n bytes of each text. Inlined, it would keep its states in memory.
//
//go:noinline
func (a *automaton) startFour(texts *[4][]byte, n int) (p, q, r, s state) {
	next, w, x, y, z := a.next, texts[0][:n], texts[1][:n], texts[2][:n], texts[3][:n]
	p, q, r, s = initial, initial, initial, initial
	for i := range w {
		p = next[w[i]][p]
		q = next[x[i]][q]
		r = next[y[i]][r]
		s = next[z[i]][s]
	}
	return p, q, r, s
}
