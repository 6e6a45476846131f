package window

import (
	"cmp"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// distinctSet serves a function of the distinct values. For any but a count,
// their states are the leaves of a binary tree, whose root is the result.
type distinctSet struct {
	*census
	*states // nil for a count
	keeper  *hash.Keeper
	tree    []uint64 // node i has the children 2i and 2i+1
	leaves  int
	result  vec.Vector
}

func newCountSet(s *Sliding) set { return &distinctSet{census: newCensus(s)} }

func newDistinctSet(s *Sliding) set {
	return &distinctSet{census: newCensus(s), states: newStates(s.f, s.args), keeper: new(hash.Texts).NewKeeper(s.env.Memory)}
}

func (d *distinctSet) size() int { return d.census.size() + 8*cap(d.tree) }

func (d *distinctSet) follow(out *vec.Vector, steps []step, rows []uint32) error {
	numbers, next := d.number(rows), 0
	if d.states != nil {
		d.grow()
	}
	for _, s := range steps {
		switch {
		case s != report:
			d.change(next, numbers[next], s)
			next++
		case d.states == nil:
			out.AppendInt(int64(d.present))
		default:
			d.result.Resize(out.Type, 1)
			if err := cmp.Or(d.keeper.Err(), d.finish(&d.result, d.node(1, 1))); err != nil {
				return err
			}
			out.Append(&d.result, 0, 1)
		}
	}
	return nil
}

// change has one of the chosen rows enter or leave.
func (d *distinctSet) change(row int, number uint32, s step) {
	if d.states == nil && d.chosen.Cols[0].IsNull(row) || !d.count(number, s) || d.states == nil {
		return
	}
	at := d.leaves + int(number)
	leaf := d.node(at, 1)
	if clear(leaf.Words); s == enter {
		d.UpdateRun(leaf, 0, d.chosen, row, row+1)
	}
	for i := at / 2; i > 0; i /= 2 {
		d.recompute(i)
	}
}

// node returns a node's state, listed some times.
func (d *distinctSet) node(i, times int) agg.Groups {
	return agg.Groups{Words: d.tree[i*d.Words():][:d.Words()], Offsets: allToFirst[:times], Texts: d.keeper}
}

func (d *distinctSet) recompute(i int) {
	parent := d.node(i, 2)
	clear(parent.Words)
	d.Merge(parent, d.tree[2*i*d.Words():], d.Words())
}

// grow gives every value a leaf. The old tree becomes the new one's left half.
func (d *distinctSet) grow() {
	size := d.Words()
	if d.tree == nil {
		d.tree, d.leaves = make([]uint64, 2*size), 1
	}
	for ; d.leaves < len(d.counts); d.leaves *= 2 {
		old := d.tree
		d.tree = make([]uint64, 2*len(old))
		for first := 1; first <= d.leaves; first *= 2 {
			copy(d.tree[2*first*size:], old[first*size:2*first*size])
		}
		d.recompute(1)
	}
}
