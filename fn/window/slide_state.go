package window

import (
	"cmp"
	"sync"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// leafRows is the fewest rows that a leaf of a tree stands for, and fanout the
	// children of a node. Less of either takes more memory; more makes a range slower.
	leafRows, fanout = 128, 32

	// treeShare is the part of the memory limit past which a tree's leaves grow.
	treeShare = 64
)

// states is the layout of one function's state.
type states struct {
	agg.State
	finish agg.Finisher
	result vec.Type
}

func newStates(f *agg.Func, args []*vec.Vector) *states {
	s, described := &states{result: f.Result}, make([]agg.Arg, len(args))
	for i, v := range args {
		described[i] = agg.Arg{Column: i, Type: v.Type, NotNull: !v.MayHaveNulls()}
	}
	s.finish = s.Add(f, described...)
	return s
}

// stateTree holds the states of aligned ranges of rows, so that any range is a
// few of them. They are computed when first wanted, a family at a time.
type stateTree struct {
	*states
	env    Env
	args   vec.Batch
	texts  hash.Texts
	leaf   int
	levels []treeLevel
}

type treeLevel struct {
	nodes    []uint64
	families []sync.Once
}

func newStateTree(s *Sliding, f *agg.Func) (*stateTree, error) {
	t := &stateTree{states: newStates(f, s.args), env: s.env, leaf: leafRows}
	rows := s.args[0].Len()
	for _, v := range s.args {
		if f.Result.InBytes() && len(v.Heap) > 0 && s.reserve(4*rows) == nil {
			// A state refers to coded text, where it would copy flat text.
			v = &vec.Vector{Type: v.Type, Dict: vec.NewDictionary(v, false), Codes: vec.Sequence(nil, 0, rows), Valid: v.Valid}
		}
		t.args.Cols = append(t.args.Cols, v)
	}
	for int64(8*t.Words()*(rows/t.leaf)) > max(s.env.Memory.Limit()/treeShare, 0) {
		t.leaf *= 2
	}
	for nodes := rows / t.leaf; nodes > 0; nodes /= fanout {
		if err := s.reserve(8 * t.Words() * nodes); err != nil {
			return nil, err
		}
		t.levels = append(t.levels, treeLevel{make([]uint64, t.Words()*nodes), make([]sync.Once, nodes/fanout+1)})
	}
	return t, nil
}

// stateSlider slides any function whose states can be merged. It gives each
// range of a run a state for the rows by which it reaches further left than the
// next, and one for those further right than the last, and adds those up.
type stateSlider struct {
	*stateTree
	keeper *hash.Keeper
	// words has a state to throw away, then three for each result.
	words   []uint64
	offsets []uint32
	// The rows from pendingFrom on wait to be added to the states in pending.
	pending     []uint32
	pendingFrom int
	rows        []uint32
	view        *vec.Batch
	// spare is room for one state, if the order of merging matters.
	spare []uint64
}

func (t *stateTree) newSlider() *stateSlider {
	return &stateSlider{stateTree: t, keeper: t.texts.NewKeeper(t.env.Memory), view: t.args.Like()}
}

func (s *stateSlider) groups(words []uint64, offsets []uint32) agg.Groups {
	return agg.Groups{Words: words, Offsets: offsets, Texts: s.keeper}
}

func (s *stateSlider) slide(out *vec.Vector, pieces ...Ranges) error {
	n, size := len(pieces[0].Lo), s.Words()
	s.words, s.offsets = vec.Sized(s.words, (3*n+1)*size), vec.Sized(s.offsets, n)
	totals, lefts, rights := size, (n+1)*size, (2*n+1)*size
	clear(s.words[:rights])
	s.spread(pieces[0], lefts, totals)
	for _, piece := range pieces[1:] {
		clear(s.words[lefts:])
		s.spread(piece, lefts, rights)
		s.Merge(s.each(totals, size), s.words[rights:], size)
	}
	out.Resize(s.result, n)
	return cmp.Or(s.env.Err(), s.keeper.Err(), s.finish(out, s.each(totals, size)))
}

// each returns a state for each result, from an offset on.
func (s *stateSlider) each(offset, step int) agg.Groups {
	for i := range s.offsets {
		s.offsets[i] = uint32(offset + i*step)
	}
	return s.groups(s.words, s.offsets)
}

// spread computes each range's state from rights on, using those from lefts on,
// which are in reverse. Merging each state into the next is a running total.
func (s *stateSlider) spread(r Ranges, lefts, rights int) {
	n, size := len(r.Lo), s.Words()
	if n == 0 {
		return
	}
	links := s.each(lefts, size).Offsets
	for first := 0; first < n; {
		end := r.run(first)
		for i := first; i < end-1; i++ {
			s.add(lefts+(n-1-i)*size, r.Lo[i], r.Lo[i+1])
		}
		links[n-end], first = 0, end
	}
	s.flush()
	s.Merge(s.groups(s.words, links[1:]), s.words[lefts:], size)

	links = s.each(rights, size).Offsets
	for first := 0; first < n; {
		end := r.run(first)
		for i, from := first, r.Lo[end-1]; i < end; i, from = i+1, r.Hi[i] {
			s.add(rights+i*size, from, r.Hi[i])
		}
		links[first], first = 0, end
	}
	s.flush()
	s.prepend(s.groups(s.words, links[1:]), s.words[rights:])
	s.prepend(s.each(rights+(n-1)*size, -size), s.words[lefts:])
}

// prepend merges into each group a state of rows that come before its own.
func (s *stateSlider) prepend(to agg.Groups, from []uint64) {
	size := s.Words()
	if s.spare == nil {
		s.Merge(to, from, size)
		return
	}
	for i, at := range to.Offsets {
		copy(s.spare, from[i*size:])
		s.Merge(s.groups(s.spare, allToFirst[:1]), to.Words[at:], size)
		copy(to.Words[at:], s.spare)
	}
}

// fewRows is how many rows are quicker to add in a batch than as a range.
const fewRows = 32

// add adds rows lo to hi-1 to the state at an offset, by the next flush.
func (s *stateSlider) add(offset, lo, hi int) {
	switch gap := lo - s.pendingFrom - len(s.pending); {
	case lo == hi:
		return
	case hi-lo > fewRows:
		s.fold(s.words[offset:], -1, s.leaf, lo, hi)
		return
	case gap < 0 || gap > fewRows || hi-s.pendingFrom > vec.BatchRows:
		s.flush()
		s.pendingFrom = lo
	default:
		for range gap {
			s.pending = append(s.pending, 0)
		}
	}
	for range hi - lo {
		s.pending = append(s.pending, uint32(offset))
	}
}

func (s *stateSlider) flush() {
	if len(s.pending) > 0 {
		s.rows = vec.Sequence(s.rows, s.pendingFrom, s.pendingFrom+len(s.pending))
		s.view.Gather(&s.args, s.rows)
		s.view.Pos = int64(s.pendingFrom)
		s.Update(s.groups(s.words, s.pending), 0, s.view)
		s.pending = s.pending[:0]
	}
}

// allToFirst is the offsets that send a family to one state.
var allToFirst [fanout]uint32

// fold adds nodes lo to hi-1 of a level to a state, from left to right, by
// their parents where it can. A parent has unit of them.
func (s *stateSlider) fold(state []uint64, level, unit, lo, hi int) {
	first, end := (lo+unit-1)/unit, hi/unit
	if first >= end {
		s.addNodes(state, level, lo, hi)
		return
	}
	s.addNodes(state, level, lo, first*unit)
	s.fold(state, level+1, fanout, first, end)
	s.addNodes(state, level, end*unit, hi)
}

// addNodes adds nodes lo to hi-1 of a level to a state. Level -1 is the rows.
func (s *stateSlider) addNodes(state []uint64, level, lo, hi int) {
	if level < 0 && lo < hi {
		s.UpdateRun(s.groups(state, allToFirst[:1]), 0, &s.args, lo, hi)
	}
	for level >= 0 && lo < hi {
		family, l := lo/fanout, &s.levels[level]
		l.families[family].Do(func() { s.build(level, family) })
		end := min(hi, (family+1)*fanout)
		s.Merge(s.groups(state, allToFirst[:end-lo]), l.nodes[lo*s.Words():], s.Words())
		lo = end
	}
}

// build computes a family of nodes, unless the statement is cancelled.
func (s *stateSlider) build(level, family int) {
	nodes, unit := s.levels[level].nodes, fanout
	if level == 0 {
		unit = s.leaf
	}
	for node := family * fanout; node < min((family+1)*fanout, len(nodes)/s.Words()) && s.env.Err() == nil; node++ {
		s.addNodes(nodes[node*s.Words():], level-1, node*unit, (node+1)*unit)
	}
}
