package agg

import (
	"bytes"
	"cmp"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// pick is the value in the row that has the best key, its second argument.
// Among equal keys it is the edge.
type pick struct {
	edge
	direction
	nullKey standing
	textKey bool
}

// standing ranks rows before their keys do.
type standing uint64

const (
	absent standing = iota // no row, or one that is skipped
	belowKeys
	keyed
	aboveKeys
)

// picked is the state of a pick. It starts as that of an edge does.
type picked struct {
	rank, value uint64
	standing    standing
	key         uint64 // the rank of a number, or a reference to text
}

// by returns the pick of the row that is at e's end when rows are sorted by key.
func (e edge) by(key Key) pick {
	p := pick{edge: e, direction: least, nullKey: belowKeys}
	if key.Desc != e.last {
		p.direction = greatest
	}
	if key.NullsFirst != e.last {
		p.nullKey = aboveKeys
	}
	return p
}

func (p pick) build(s *State, args []Arg) Finisher {
	p.textKey = args[1].Type.InBytes()
	return finishEdge(s.place(p, args...))
}

func (pick) words() int { return wordsOf[picked]() }

func (p pick) update(to Groups, in input) { p.add(to, in, 0) }

func (p pick) updateRun(to Groups, in input, lo, hi int) { addRun(p, to, in, lo, hi) }

// add takes rows with NULLs too.
func (p pick) add(to Groups, in input, lo int) {
	values, keys := in.args[0], in.args[1]
	if !values.MayHaveNulls() && !values.Type.InBytes() && !keys.MayHaveNulls() && !p.textKey {
		if plain := numberBits(keys)[lo:][:len(to.Offsets)]; arePlainKeys(keys.Type, plain) {
			p.addNumbers(to, numberBits(values)[lo:], plain, in.pos+int64(lo))
			return
		}
	}
	for i, at := range to.Offsets {
		best, row := stateAt[picked](to.Words, at), lo+i
		offer := picked{standing: keyed}
		switch {
		case keys.IsNull(row):
			offer.standing = p.nullKey
		case len(keys.Floats) > 0:
			offer.key = uint64(vec.FloatKey(keys.Floats[row])) ^ uint64(p.direction)
		case !p.textKey:
			offer.key = uint64(keys.Ints[row]) ^ uint64(p.direction)
		}
		lead := cmp.Compare(offer.standing, best.standing)
		if lead == 0 && offer.standing == keyed && p.textKey {
			lead = p.orient(bytes.Compare(keys.Bytes(row), to.Texts.Bytes(best.key)))
		} else if lead == 0 {
			lead = cmp.Compare(offer.key, best.key)
		}
		if lead < 0 || offer.standing == absent || p.skipNulls && values.IsNull(row) {
			continue
		}
		if rank := p.rank(in.pos + int64(row)); lead > 0 || rank > best.rank {
			if offer.rank, offer.value = keep(to.Texts, rank, values, row); p.textKey {
				offer.key = to.Texts.Keep(keys, row)
			}
			*best = offer
		}
	}
}

// addNumbers is add for numbers without NULLs, of which the first has a position.
func (p pick) addNumbers(to Groups, values, keys []int64, pos int64) {
	rank, step := p.rank(pos)|1, p.rank(pos+1)-p.rank(pos)
	for i, at := range to.Offsets {
		best, key := stateAt[picked](to.Words, at), uint64(keys[i])^uint64(p.direction)
		if best.standing < keyed || best.standing == keyed && (key > best.key || key == best.key && rank > best.rank) {
			best.rank, best.value, best.standing, best.key = rank, uint64(values[i]), keyed, key
		}
		rank += step
	}
}

func (p pick) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		best, offer := stateAt[picked](to.Words, at), stateAt[picked](from[i*step:], 0)
		if cmp.Or(p.lead(to.Texts, offer, best), cmp.Compare(offer.rank, best.rank)) > 0 {
			*best = *offer
		}
	}
}

// lead compares two states by their keys, and is positive if the first is better.
func (p pick) lead(texts *hash.Keeper, offer, best *picked) int {
	if p.textKey && offer.standing == keyed && best.standing == keyed {
		return p.orient(texts.Compare(offer.key, best.key))
	}
	return cmp.Or(cmp.Compare(offer.standing, best.standing), cmp.Compare(offer.key, best.key))
}
