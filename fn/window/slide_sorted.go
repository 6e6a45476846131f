package window

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
	"github.com/tsdb/tsdb/vec/order"
)

// sortedSet keeps rows in the order that a function asks for, and ties in their
// own. It is a treap whose priorities are hashes of the rows' numbers, so its
// shape, and how sums over it round, depend only on the rows that it holds.
type sortedSet struct {
	args   vec.Batch
	keys   []order.Key
	needed []int // a row is left out if one of these arguments is NULL
	result func(out *vec.Vector) error

	nodes  []sortedNode // the first stands for none
	root   uint32
	free   []uint32
	totals []uint64 // a state for the rows under each node
}

type sortedNode struct {
	row      uint32
	children [2]uint32
	totalled bool
}

func newSortedSet(s *Sliding, keys []agg.Key) *sortedSet {
	return &sortedSet{args: vec.Batch{Cols: s.args}, keys: s.orderKeys(keys), nodes: []sortedNode{{totalled: true}}}
}

func (s *Sliding) orderKeys(keys []agg.Key) (resolved []order.Key) {
	for _, key := range keys {
		resolved = append(resolved, order.Key{Vector: s.args[key.Arg], Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	return resolved
}

// newChoiceSet serves a function that takes the row at one end of an order.
func newChoiceSet(s *Sliding) set {
	choice, _ := s.f.Choice()
	t, side := newSortedSet(s, choice.Order), 0
	if choice.Last {
		side = 1
	}
	t.needed = choice.Needed
	t.result = func(out *vec.Vector) error {
		end := t.root
		for t.nodes[end].children[side] != 0 {
			end = t.nodes[end].children[side]
		}
		if row := int(t.nodes[end].row); end == 0 {
			out.AppendNull()
		} else {
			out.Append(s.args[0], row, row+1)
		}
		return nil
	}
	return t
}

// newSequenceSet serves a function whose states must be merged in order.
func newSequenceSet(s *Sliding) set {
	t, layout := newSortedSet(s, s.f.Order), newStates(s.f, s.args)
	var result vec.Vector
	t.result = func(out *vec.Vector) error {
		t.totals = vec.Extended(t.totals, len(t.nodes)*layout.Words())
		result.Resize(out.Type, 1)
		err := layout.finish(&result, t.total(layout, t.root))
		out.Append(&result, 0, 1)
		return err
	}
	return t
}

func (t *sortedSet) total(layout *states, at uint32) agg.Groups {
	size, node := layout.Words(), &t.nodes[at]
	state := agg.Groups{Words: t.totals[int(at)*size:][:size], Offsets: allToFirst[:1]}
	if !node.totalled {
		copy(state.Words, t.total(layout, node.children[0]).Words)
		layout.UpdateRun(state, 0, &t.args, int(node.row), int(node.row)+1)
		layout.Merge(state, t.total(layout, node.children[1]).Words, size)
		node.totalled = true
	}
	return state
}

func (t *sortedSet) size() int { return 16*cap(t.nodes) + 4*cap(t.free) + 8*cap(t.totals) }

func (*sortedSet) bloated() bool { return false }

func (t *sortedSet) follow(out *vec.Vector, steps []step, rows []uint32) error {
	for _, s := range steps {
		if s == report {
			if err := t.result(out); err != nil {
				return err
			}
			continue
		}
		row := rows[0]
		switch rows = rows[1:]; {
		case slices.ContainsFunc(t.needed, func(arg int) bool { return t.args.Cols[arg].IsNull(int(row)) }):
		case s == enter:
			t.root = t.insert(t.root, t.allot(row))
		default:
			t.root = t.remove(t.root, row)
		}
	}
	return nil
}

func (t *sortedSet) allot(row uint32) uint32 {
	if len(t.free) == 0 {
		t.free, t.nodes = append(t.free, uint32(len(t.nodes))), append(t.nodes, sortedNode{})
	}
	at := t.free[len(t.free)-1]
	t.free, t.nodes[at] = t.free[:len(t.free)-1], sortedNode{row: row}
	return at
}

// side returns which child of a node a row belongs under.
func (t *sortedSet) side(at, row uint32) int {
	if own := t.nodes[at].row; cmp.Or(order.Compare(t.keys, int(row), t.keys, int(own)), cmp.Compare(row, own)) < 0 {
		return 0
	}
	return 1
}

func (t *sortedSet) outranks(a, b uint32) bool {
	return priority(t.nodes[a].row) > priority(t.nodes[b].row)
}

// adopt sets a child of a node, and returns the node.
func (t *sortedSet) adopt(at uint32, side int, child uint32) uint32 {
	t.nodes[at].children[side], t.nodes[at].totalled = child, false
	return at
}

// insert, remove and join return the new root of what they were given.
func (t *sortedSet) insert(at, fresh uint32) uint32 {
	if at == 0 {
		return fresh
	}
	side := t.side(at, t.nodes[fresh].row)
	child := t.insert(t.nodes[at].children[side], fresh)
	if child != fresh || t.outranks(at, child) {
		return t.adopt(at, side, child)
	}
	return t.adopt(child, 1-side, t.adopt(at, side, t.nodes[child].children[1-side]))
}

func (t *sortedSet) remove(at, row uint32) uint32 {
	node := t.nodes[at]
	if node.row == row {
		t.free = append(t.free, at)
		return t.join(node.children[0], node.children[1])
	}
	side := t.side(at, row)
	return t.adopt(at, side, t.remove(node.children[side], row))
}

func (t *sortedSet) join(left, right uint32) uint32 {
	switch {
	case left == 0 || right == 0:
		return left + right
	case t.outranks(left, right):
		return t.adopt(left, 1, t.join(t.nodes[left].children[1], right))
	}
	return t.adopt(right, 0, t.join(left, t.nodes[right].children[0]))
}

func priority(row uint32) uint64 { return hash.Mix(hash.Mix(0, uint64(row)), 0) }
