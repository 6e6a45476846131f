package window

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/place"
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// arranged is the rows of a layout, in their places.
type arranged struct {
	op         *flow.Op
	count      int
	partitions vec.Mask
	operands   []plan.Expr
	values     []*vec.Vector // of the operands
}

func (a *arranged) valueOf(e plan.Expr) *vec.Vector { return a.values[indexOf(a.operands, e)] }

// prepare applies the calls' functions.
func (a *arranged) prepare(calls []plan.WindowCall) ([]window.Prepared, error) {
	env := window.Env{Memory: a.op.Memory, Err: a.op.Err}
	prepared, described := make([]window.Prepared, len(calls)), make([]*window.Rows, len(calls))
	for i, call := range calls {
		like := slices.IndexFunc(calls, func(other plan.WindowCall) bool {
			return other.UsesPeers() == call.UsesPeers() && slices.Equal(keysRead(other), keysRead(call))
		})
		var err error
		if described[i] = described[like]; like == i {
			if described[i], err = a.describe(call); err != nil {
				return nil, err
			}
		}
		applied := &window.Call{Rows: described[i], Args: a.arguments(call), Frame: call.Frame, IgnoreNulls: call.IgnoreNulls}
		if prepared[i], err = call.Func.Prepare(applied, env); err != nil {
			return nil, err
		}
	}
	return prepared, nil
}

func (a *arranged) arguments(call plan.WindowCall) []window.Argument {
	args := make([]window.Argument, len(call.Args))
	for i, arg := range call.Args {
		if passedAsConstant(call, i) {
			args[i] = window.Argument{Vector: new(vec.Vector), Constant: true}
			args[i].Fill(arg.(*plan.Const).Value, 1)
		} else {
			args[i].Vector = a.valueOf(arg)
		}
	}
	return args
}

func (a *arranged) describe(call plan.WindowCall) (_ *window.Rows, err error) {
	var values []*vec.Vector
	for _, key := range keysRead(call) {
		values = append(values, a.valueOf(key.Column))
	}
	var peers vec.Mask
	if call.UsesPeers() {
		if peers, err = a.changes(a.partitions, values); err != nil {
			return nil, err
		}
	}
	return window.NewRows(a.count, a.partitions, peers, orderKeys(keysRead(call), values)), nil
}

// changes marks the first row, those that a mask does, and those where some
// vector differs from the row before.
func (a *arranged) changes(marked vec.Mask, vectors []*vec.Vector) (vec.Mask, error) {
	mask, err := newMask(a.op, a.count)
	if err != nil {
		return nil, err
	}
	copy(mask, marked)
	return mask, a.op.EachMorsel(a.count, func(lo, hi int) {
		for _, v := range vectors {
			markChanges(mask, v, max(lo, 1), hi)
		}
	})
}

// newMask returns a mask of so many rows that marks the first, and counts it
// with the index that will be made of it.
func newMask(op *flow.Op, rows int) (vec.Mask, error) {
	if rows > math.MaxUint32 {
		return nil, place.ErrTooManyRows
	}
	if err := op.Memory.Reserve(9 * vec.MaskWords(rows)); err != nil || rows == 0 {
		return nil, err
	}
	mask := make(vec.Mask, vec.MaskWords(rows))
	mask.Set(0)
	return mask, nil
}

func markChanges(mask vec.Mask, v *vec.Vector, lo, hi int) {
	if ints := v.Ints; len(ints) > 0 && !v.MayHaveNulls() {
		for row := lo; row < hi; {
			at, word := row>>6, uint64(0)
			for end := min(hi, row|63+1); row < end; row++ {
				difference := uint64(ints[row] ^ ints[row-1])
				word |= (difference | -difference) >> 63 << (row & 63)
			}
			mask[at] |= word
		}
		return
	}
	key := []order.Key{{Vector: v}}
	for row := lo; row < hi; row++ {
		if !mask.Get(row) && order.Compare(key, row-1, key, row) != 0 {
			mask.Set(row)
		}
	}
}

// evaluated computes a call's results as they are read, from rows that are in
// their places, given the place of each morsel's first.
func evaluated(column *plan.Column, call window.Prepared, first func(morsel int) int) flow.Addition {
	return flow.Addition{Column: column, NewSupplier: func() flow.Supplier {
		evaluate := call()
		return func(out *vec.Vector, morsel, row, n int) error {
			return evaluate(out, first(morsel)+row, first(morsel)+row+n)
		}
	}}
}
