package agg

import (
	"slices"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// Arg says where a function's argument is, and what is known of it.
type Arg struct {
	// Feed tells apart the streams of rows that update one state: DISTINCT
	// aggregates each see their own.
	Feed int
	// Column is the argument's place in the feed's batches, or [NoColumn].
	Column int
	Type   vec.Type
	// NotNull promises that no row is NULL.
	NotNull bool
	// SmallSum promises that a sum of any of the rows fits in 64 bits.
	SmallSum bool
}

// NoColumn is the argument of count(*).
const NoColumn = -1

// Groups is a list of records. Those that appear twice are updated twice.
type Groups struct {
	// Words holds the records, and starts at the state of one at offset zero.
	Words   []uint64
	Offsets []uint32
	// Texts makes and reads the references that stand for text in a state.
	Texts *hash.Keeper
}

// at returns g with its words starting at one accumulator.
func (g Groups) at(word int) Groups {
	g.Words = g.Words[min(word, len(g.Words)):]
	return g
}

// maxArgs is the most arguments that an accumulator reads.
const maxArgs = 3

// input is the arguments of an accumulator. Row i has the position pos+i.
type input struct {
	args [maxArgs]*vec.Vector
	pos  int64
	// batch is for the accumulators that read more columns than those.
	batch *vec.Batch
}

// accumulator is a few words of a state. Equal accumulators of the same
// arguments are shared, so implementations are comparable.
type accumulator interface {
	words() int
	// update adds row i to group i.
	update(to Groups, in input)
	// updateRun adds rows lo to hi-1 to the state at to.Words[0].
	updateRun(to Groups, in input, lo, hi int)
	// merge adds the state at from[i*step] to group i.
	merge(to Groups, from []uint64, step int)
}

// part is an accumulator in its place.
type part struct {
	accumulator
	feed    int
	columns [maxArgs]int
	word    int
}

func newPart(a accumulator, args ...Arg) part {
	p := part{accumulator: a, feed: args[0].Feed, columns: [...]int{NoColumn, NoColumn, NoColumn}}
	for i, arg := range args {
		p.columns[i] = arg.Column
	}
	return p
}

// State lays out the accumulators of a group.
type State struct {
	// Sketches must be set before a function that is [Func.Sketched] is added.
	Sketches *Sketches

	parts    []part
	words    int
	sketches []int // the first word of each
	// divert, if set, places accumulators. See [Split].
	divert func(accumulator, []Arg) int
}

// Add makes room for a function of args, which share a feed.
func (s *State) Add(f *Func, args ...Arg) Finisher {
	if len(args) == 0 {
		args = []Arg{{Column: NoColumn}}
	}
	return f.build(s, args)
}

// Words returns the length of a state.
func (s *State) Words() int { return s.words }

// RowCount returns the word that counts the rows of a feed, if one does.
func (s *State) RowCount(feed int) (word int, ok bool) {
	return s.find(newPart(counter{}, Arg{Feed: feed, Column: NoColumn}))
}

// OnlyCounts reports whether a feed's values matter only in being NULL or not.
func (s *State) OnlyCounts(feed int) bool {
	return !slices.ContainsFunc(s.parts, func(p part) bool { return p.feed == feed && p.accumulator != counter{} })
}

func (s *State) find(wanted part) (word int, ok bool) {
	for _, p := range s.parts {
		if wanted.word = p.word; p == wanted {
			return p.word, true
		}
	}
	return 0, false
}

// place returns the first word of an accumulator of args, adding it if need be.
func (s *State) place(a accumulator, args ...Arg) int {
	if s.divert != nil {
		return s.divert(a, args)
	}
	return s.add(newPart(a, args...))
}

func (s *State) add(p part) int {
	p.word = s.words
	if word, ok := s.find(p); ok {
		return word
	}
	s.parts, s.words = append(s.parts, p), s.words+p.words()
	return p.word
}

// placeSketch is place for an accumulator whose state is a sketchState.
func (s *State) placeSketch(a rowAdder, arg Arg) int {
	word := s.place(byRow{a}, arg)
	s.sketches = append(s.sketches, word)
	return word
}

// Release frees what the states at every step'th word refer to. They are no
// longer to be read, and nor is any copy of them.
func (s *State) Release(states []uint64, step int) {
	for _, word := range s.sketches {
		for at := word; at < len(states); at += step {
			s.Sketches.release(stateAt[sketchState](states[at:], 0))
		}
	}
}

func (p *part) input(b *vec.Batch) input {
	in := input{pos: b.Pos, batch: b}
	for i, column := range p.columns {
		if column != NoColumn {
			in.args[i] = b.Cols[column]
		}
	}
	return in
}

// Update adds row i of a feed's batch to group i.
func (s *State) Update(to Groups, feed int, b *vec.Batch) {
	for _, p := range s.parts {
		if p.feed == feed {
			p.update(to.at(p.word), p.input(b))
		}
	}
}

// UpdateRun adds rows lo to hi-1 of a feed's batch to the state at to.Words[0].
func (s *State) UpdateRun(to Groups, feed int, b *vec.Batch, lo, hi int) {
	for _, p := range s.parts {
		if p.feed == feed && lo < hi {
			p.updateRun(to.at(p.word), p.input(b), lo, hi)
		}
	}
}

// Merge adds the state at from[i*step] to group i.
func (s *State) Merge(to Groups, from []uint64, step int) {
	for _, p := range s.parts {
		p.merge(to.at(p.word), from[p.word:], step)
	}
}
