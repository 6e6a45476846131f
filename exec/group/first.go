package group

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// When only the first n groups by some key are read, any n different values of
// that key show that the rows with later values are of no use. A LIMIT without
// an order is free to choose such a key.

// firstSearchRows is how many rows a worker groups before it looks for a cutoff.
// It looks again each time they double, so that looking costs next to nothing.
const firstSearchRows = 4 * vec.BatchRows

// KeyCutoff returns a cutoff on a column of the node's input, if need allows one.
// The node is then to be opened with [OpenFirst].
func KeyCutoff(node *plan.Aggregate, need flow.Need) (*flow.Cutoff, *plan.Column) {
	if need.Groups == 0 || need.Groups > vec.BatchRows/2 || node.Bucket != nil {
		return nil, nil
	}
	if need.Cutoff != nil {
		if column := eval.Origin(node.Keys, need.CutoffColumn); column != nil {
			return &flow.Cutoff{Desc: need.Cutoff.Desc, NullsFirst: need.Cutoff.NullsFirst}, column
		}
		return nil, nil
	}
	var widest *plan.Column
	for _, key := range node.Keys {
		if column, ok := key.Expr.(*plan.Column); ok && (widest == nil || breadth(column.Type) > breadth(widest.Type)) {
			widest = column
		}
	}
	if widest == nil {
		return nil, nil
	}
	return new(flow.Cutoff), widest
}

// breadth ranks types by how many values their columns tend to have.
func breadth(t vec.Type) uint64 {
	if t.Layout() != vec.IntLayout {
		return 1 << 16
	}
	lo, hi := t.Range()
	return uint64(hi - lo)
}

// OpenFirst is [Open] for an input that was opened with the need that has the
// cutoff from [KeyCutoff].
func OpenFirst(op *flow.Op, node *plan.Aggregate, input *flow.Source, need, passed flow.Need) (*flow.Source, error) {
	cutoff, place := passed.Cutoff, input.Index(passed.CutoffColumn)
	groups, err := Open(op, node, eval.Keep(input, func(*flow.Worker) eval.Test {
		s := &search{cutoff: cutoff, wanted: need.Groups, due: firstSearchRows}
		return func(dst vec.Mask, b *vec.Batch) (vec.Mask, error) {
			s.see(b.Cols[place])
			return within(dst, cutoff, b.Cols[place]), nil
		}
	}), need)
	if err != nil || cutoff.Value() == nil {
		return groups, err
	}
	op.Note(func() string { return "only the rows of the first keys" })
	// Later groups have only the rows that came before the cutoff did.
	key := slices.IndexFunc(node.Keys, func(k plan.Binding) bool { return k.Expr == plan.Expr(passed.CutoffColumn) })
	return eval.Keep(groups, func(*flow.Worker) eval.Test {
		return func(dst vec.Mask, b *vec.Batch) (vec.Mask, error) { return within(dst, cutoff, b.Cols[key]), nil }
	}), nil
}

func within(dst vec.Mask, cutoff *flow.Cutoff, v *vec.Vector) vec.Mask {
	if cutoff.Value() == nil {
		return dst.Filled(v.Len())
	}
	return cutoff.Keep(dst, v, true)
}

// search tightens a cutoff by one worker's keys.
type search struct {
	cutoff    *flow.Cutoff
	wanted    int // different values
	seen, due int // rows
	rows      []uint32
}

func (s *search) see(v *vec.Vector) {
	if s.seen += v.Len(); s.seen < s.due {
		return
	}
	s.due, s.rows = 2*s.seen, vec.Sequence(s.rows, 0, v.Len())
	if v.MayHaveNulls() {
		s.rows = asm.Rows(s.rows, v.Valid)
	}
	key := []order.Key{{Vector: v, Desc: s.cutoff.Desc}}
	order.Sort(s.rows, key...)
	values := 0
	for i := range min(len(s.rows)-1, v.Len()*2/3) { // a later cutoff would drop too few rows to pay
		if values += oneIf(order.Compare(key, int(s.rows[i]), key, int(s.rows[i+1])) != 0); values == s.wanted {
			s.cutoff.Tighten(v.Value(int(s.rows[i])))
			return
		}
	}
}
