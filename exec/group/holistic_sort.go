package group

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/place"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// largeGroup is the size from which a group is better put in a measure's order
// by the sort operator, which works in parallel and beyond memory.
const largeGroup = 4 * flow.MorselRows

// tallyBytes is the memory for each row of a group above which all its values
// may be distinct and still be counted in a hash table.
const tallyBytes = 512

// collect is for rows that are too many to place. It leaves them in the input's order,
// with their groups' numbers, for a sort that can spill.
func (h *holistic) collect(input *flow.Source, by []*plan.Column) (err error) {
	h.restart(by)
	places, keyPlaces := input.Places(h.columns), input.Places(by)
	h.columns, h.starts = append(h.columns, &plan.Column{Name: "group", Type: vec.Long}), make([]uint32, h.groups+1)
	rows, size := h.op.InOrder(new(flow.Worker), input, 0), h.op.Memory.NewGauge()
	defer rows.Close()
	var out, keys vec.Batch
	numbering, numbers, keyBytes := hash.NewNumbering(len(by)), vec.New(vec.Long), 0
	numbered := func() (*vec.Batch, error) {
		b, err := rows.Next()
		if b == nil || err != nil {
			return nil, err
		}
		keys.Cols = flow.Pick(keys.Cols, b, keyPlaces)
		found := numbering.Number(keys.Cols, b.Rows)
		keyBytes += h.addGroups(&keys, numbering.Fresh())
		h.starts = vec.Extended(h.starts, h.groups+1)
		asm.Tally(h.starts[1:], found)
		numbers.Resize(vec.Long, b.Rows)
		asm.Widen(numbers.Ints, found, 0, 1, 0)
		out.Cols, out.Rows = append(flow.Pick(out.Cols, b, places), numbers), b.Rows
		return &out, size.Set(numbering.Size() + keyBytes + 8*h.groups)
	}
	if h.rows, err = h.op.Collect(flow.Serial(h.columns, func(*flow.Worker) (flow.Stream, error) { return numbered, nil })); err != nil {
		return err
	}
	if h.rows.Rows > math.MaxUint32 {
		return place.ErrTooManyRows
	}
	for i := range h.groups {
		h.starts[i+1] += h.starts[i]
	}
	h.numbered = true
	return nil
}

// wantedOrder returns an order to sort each group's rows in, if some are so many that
// a measure should not be left to do that.
func (h *holistic) wantedOrder() []plan.SortKey {
	var largest uint32
	for i := range h.groups {
		largest = max(largest, h.starts[i+1]-h.starts[i])
	}
	// Another order would round the other measures' sums differently.
	if short := h.op.ForceSpill || int64(largest)*tallyBytes > h.op.Memory.Limit(); !h.exact && (short || largest >= largeGroup) {
		return h.sharedOrder(short)
	}
	return nil
}

// sharedOrder returns the order that some measure wants, if it would change the
// result of no other.
func (h *holistic) sharedOrder(shortOfMemory bool) []plan.SortKey {
	var shared []plan.SortKey
	var binding bool // shared is that of a measure which minds how ties fall
	for i, m := range h.measures {
		var by []plan.SortKey
		for _, key := range m.Func.Order {
			by = append(by, plan.SortKey{Column: h.columns[h.args[i][key.Arg]], Desc: key.Desc, NullsFirst: key.NullsFirst})
		}
		switch {
		case m.Func.Ordered && (by == nil || !m.Func.CountsRepeats || m.Distinct || binding && !slices.Equal(by, shared)):
			return nil
		case m.Func.Ordered:
			shared, binding = by, true
		case shared == nil && (shortOfMemory || !m.Func.OrderSaves):
			shared = by
		}
	}
	return shared
}

// sort orders the rows themselves: by group, and then by these keys.
func (h *holistic) sort(by []plan.SortKey) error {
	rows, columns := flow.Held(h.columns, h.rows), h.columns
	if h.numbered {
		columns = columns[:len(columns)-1]
	} else if h.groups > 1 {
		rows = h.withNumbers(rows)
	}
	if h.groups > 1 {
		by = slices.Insert(by, 0, plan.SortKey{Column: rows.Columns[len(columns)]})
	}
	sorted, err := sorting.Sort(h.op, rows, by)
	if err == nil {
		h.rows, err = h.op.Collect(eval.Project(h.op, sorted, plan.Pass(columns)))
	}
	return err
}

// withNumbers adds their groups' numbers to rows that are side by side.
func (h *holistic) withNumbers(rows *flow.Source) *flow.Source {
	var number flow.Supplier = func(out *vec.Vector, morsel, row, n int) error {
		row += morsel * flow.MorselRows
		group, _ := slices.BinarySearch(h.starts[1:], uint32(row+1))
		out.Resize(vec.Long, n)
		for i := range out.Ints {
			if uint32(row+i) == h.starts[group+1] {
				group++
			}
			out.Ints[i] = int64(group)
		}
		return nil
	}
	return flow.Beside(rows, flow.Addition{Column: &plan.Column{Name: "group", Type: vec.Long}, NewSupplier: func() flow.Supplier { return number }})
}
