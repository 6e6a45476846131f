package window

import (
	"cmp"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// distinctSet counts the rows that have each value. For any function but count,
// the values' states are the leaves of a binary tree, whose root is the result.
type distinctSet struct {
	*states
	args    vec.Batch
	chosen  *vec.Batch
	index   *hash.Index
	counts  []uint32 // by a value's number
	present int      // values that some row has

	counting bool
	keeper   *hash.Keeper
	tree     []uint64 // node i has the children 2i and 2i+1
	leaves   int
	result   vec.Vector
}

func newDistinctSet(s *Sliding) set {
	d := &distinctSet{states: newStates(s.f, s.args), args: vec.Batch{Cols: s.args}, counting: s.f.Name == "count" && len(s.args) == 1}
	d.chosen, d.index, d.keeper = d.args.Like(), hash.NewIndex(s.f.Params...), new(hash.Texts).NewKeeper(s.env.Memory)
	return d
}

func (d *distinctSet) size() int { return d.index.Size() + 4*cap(d.counts) + 8*cap(d.tree) }

// bloated is true when most of the index is values that have left.
func (d *distinctSet) bloated() bool { return d.index.Len() > 4*(d.present+vec.BatchRows) }

func (d *distinctSet) follow(out *vec.Vector, steps []step, rows []uint32) error {
	d.chosen.Gather(&d.args, rows)
	numbers, next := d.index.Number(d.chosen.Cols, len(rows)), 0
	d.counts = vec.Extended(d.counts, d.index.Len())
	if !d.counting {
		d.grow()
	}
	for _, s := range steps {
		switch {
		case s != report:
			d.change(next, int(numbers[next]), s)
			next++
		case d.counting:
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
func (d *distinctSet) change(row, number int, s step) {
	if d.counting && d.chosen.Cols[0].IsNull(row) {
		return
	}
	switch count := &d.counts[number]; {
	case s == enter && *count == 0:
		*count, d.present = 1, d.present+1
	case s == leave && *count == 1:
		*count, d.present = 0, d.present-1
	case s == enter:
		*count++
		return
	default:
		*count--
		return
	}
	if d.counting {
		return
	}
	leaf := d.node(d.leaves+number, 1)
	if clear(leaf.Words); s == enter {
		d.UpdateRun(leaf, 0, d.chosen, row, row+1)
	}
	for i := (d.leaves + number) / 2; i > 0; i /= 2 {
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
