package group

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

var errTooManyGroups = errors.New("too many groups")

// exact adds rows to their groups one by one and in order, on one goroutine. The
// quicker ways round a sum by where segments, morsels and batches happen to end,
// but a subscription must retract to the last bit what it once delivered.
type exact struct {
	*measures
	index  *hash.Index
	stride int
	states agg.Groups
}

func openExact(op *flow.Op, node *plan.Aggregate, input *flow.Source) (*flow.Source, error) {
	if methodOf(node) == sideBySide || slices.ContainsFunc(node.Measures, needsSet) {
		return openHolistic(op, node, input, false)
	}
	columns := node.Columns()
	x := &exact{measures: newMeasures(op, node, input), index: hash.NewIndex(flow.Types(columns[:len(node.Keys)])...)}
	x.stride, x.states.Texts = x.state.Words(), op.Texts.NewKeeper(op.Memory)
	if err := x.consume(op); err != nil {
		return nil, err
	}
	return flow.Serial(columns, func(*flow.Worker) (flow.Stream, error) { return x.results(columns), nil }), nil
}

func (x *exact) consume(op *flow.Op) error {
	rows, size := op.InOrder(new(flow.Worker), x.input, 0), op.Memory.NewGauge()
	defer rows.Close()
	var keys []*vec.Vector
	for {
		b, err := rows.Next()
		if b == nil || err != nil {
			return err
		}
		keys = flow.Pick(keys, b, x.keyPlaces)
		numbers := x.index.Number(keys, b.Rows)
		if int64(x.index.Len())*int64(x.stride) > math.MaxUint32 {
			return errors.Join(memory.ErrLimit, errTooManyGroups)
		}
		x.states.Words, x.states.Offsets = vec.Extended(x.states.Words, x.index.Len()*x.stride), vec.Sized(x.states.Offsets, b.Rows)
		for row, number := range numbers {
			x.states.Offsets[row] = number * uint32(x.stride)
		}
		x.state.Update(x.states, mainFeed, b)
		if err := cmp.Or(x.states.Texts.Err(), x.state.Sketches.Err(), size.Set(x.index.Size()+8*cap(x.states.Words))); err != nil {
			return err
		}
	}
}

// results yields the groups in the order of their first rows.
func (x *exact) results(columns []*plan.Column) flow.Stream {
	var window flow.Window
	out, groups, done := flow.NewBatch(columns), agg.Groups{Words: x.states.Words, Texts: x.states.Texts}, 0
	return func() (*vec.Batch, error) {
		if out.Rows = min(x.index.Len()-done, vec.BatchRows); out.Rows == 0 {
			return nil, nil
		}
		keys := copy(out.Cols, window.Range(x.index.Keys, done, done+out.Rows).Cols)
		groups.Offsets = vec.Sized(groups.Offsets, out.Rows)
		for i := range groups.Offsets {
			groups.Offsets[i] = uint32((done + i) * x.stride)
		}
		done += out.Rows
		return out, x.finish(out.Cols[keys:], groups)
	}
}

// computeApart gives a computer each group in vectors of its own, since a kernel
// rounds by where in a vector the rows lie.
func (r *reducer) computeApart(c *agg.Computer, out *vec.Vector) error {
	all := &vec.Batch{Cols: r.vectors}
	own, result, size := all.Like(), vec.New(out.Type), r.op.Memory.NewGauge()
	defer size.Release()
	out.Reset(out.Type)
	for _, group := range r.ranges {
		own.Reset()
		own.Append(all, group.Lo, group.Hi)
		if err := cmp.Or(size.Set(own.Size()), c.Compute(result, own.Cols, []agg.Range{{Hi: own.Rows}})); err != nil {
			return err
		}
		out.Append(result, 0, 1)
	}
	return nil
}
