package group

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/place"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// holistic is all of a node's rows, with those of each group side by side.
// Groups are numbered, and yielded, in the order of their first rows.
type holistic struct {
	op       *flow.Op
	measures []plan.Measure
	exact    bool
	args     [][]int // by measure, places in columns

	// columns are the arguments and then, if they are numbered, the group's number.
	numbered bool
	columns  []*plan.Column
	rows     *vec.Batch
	groups   int
	// keys are in pages of [vec.BatchRows] groups. One long batch would stop the
	// statement, beyond cancelling, each time that it grew.
	keys []*vec.Batch
	// Group i has the rows from starts[i] to just before starts[i+1].
	starts []uint32
}

// rereadable reports whether a node's input is quicker to read twice than to hold, and
// then gives the same rows. What a join or a limit lets a scan drop may vary.
func rereadable(node *plan.Aggregate, need flow.Need) bool {
	scan, ok := node.Input.(*plan.Scan)
	return ok && len(scan.Where) == 0 && len(need.Keys) == 0 && need.Groups == 0 && plan.Repeatable(node)
}

func openHolistic(op *flow.Op, node *plan.Aggregate, input *flow.Source, reread bool) (*flow.Source, error) {
	op.Note(func() string { return "rows side by side" })
	h, o := &holistic{op: op, measures: node.Measures, exact: node.Exact}, newOperands(op, node, input)
	for _, places := range o.argPlaces {
		var args []int
		for _, place := range places {
			if c := o.input.Columns[place]; !slices.Contains(h.columns, c) {
				h.columns = append(h.columns, c)
			}
			args = append(args, slices.Index(h.columns, o.input.Columns[place]))
		}
		h.args = append(h.args, args)
	}
	var keys []*plan.Column
	for _, place := range o.keyPlaces {
		keys = append(keys, o.input.Columns[place])
	}
	if err := h.arrange(o.input, keys, reread); err != nil {
		return nil, err
	}
	return h.source(node.Columns()), nil
}

// arrange brings each group's rows together, in their order.
func (h *holistic) arrange(input *flow.Source, keys []*plan.Column, reread bool) (err error) {
	used := slices.Concat(h.columns, slices.DeleteFunc(slices.Clone(keys), func(c *plan.Column) bool { return slices.Contains(h.columns, c) }))
	if !reread {
		if input, err = eval.Unify(h.op, eval.Project(h.op, input, plan.Pass(used)), used...); err == nil {
			input, err = h.op.Spool(input)
		}
		if err != nil {
			return err
		}
	}
	if err = memory.ErrLimit; !h.op.ForceSpill {
		err = h.place(input, keys)
	}
	placed := err == nil
	if errors.Is(err, memory.ErrLimit) {
		err = h.collect(input, keys)
	}
	if err != nil {
		return err
	}
	if by := h.wantedOrder(); by != nil || !placed && h.groups > 1 {
		return h.sort(by)
	}
	return nil
}

// place puts the rows side by side in memory, or fails and holds nothing.
func (h *holistic) place(input *flow.Source, keys []*plan.Column) (err error) {
	op := h.op.In(h.op.NewScope())
	op.Memory.SetFrugal(true)
	defer func() {
		if op.Memory.SetFrugal(false); err != nil {
			op.Close()
		}
	}()
	read := func(exprs []plan.Expr) (*flow.Source, []int, error) {
		src, places := eval.Extend(op, input, exprs)
		return src, places, nil
	}
	h.restart(keys)
	p, err := place.New(op, read, flow.Exprs(keys), func(keys *vec.Batch, rows []uint32) error { return op.Memory.Reserve(h.addGroups(keys, rows)) })
	if err != nil {
		return err
	}
	values, err := p.Arrange(flow.Exprs(h.columns))
	if err == nil {
		h.rows, h.starts = &vec.Batch{Cols: values.Vectors, Rows: p.Len()}, p.Starts
	}
	return err
}

// restart leaves no groups, or without keys the only one.
func (h *holistic) restart(keys []*plan.Column) {
	if h.keys, h.groups = []*vec.Batch{flow.NewBatch(keys)}, 0; len(keys) == 0 {
		h.groups, h.keys[0].Rows = 1, 1
	}
}

// addGroups starts a group for each of these rows of keys, and returns the bytes that it took.
func (h *holistic) addGroups(keys *vec.Batch, rows []uint32) (bytes int) {
	for len(rows) > 0 {
		if h.groups == len(h.keys)*vec.BatchRows {
			h.keys = append(h.keys, keys.Like())
		}
		page := h.keys[len(h.keys)-1]
		n, before := min(len(rows), vec.BatchRows-page.Rows), page.Size()
		page.AppendRows(keys, rows[:n])
		rows, h.groups, bytes = rows[n:], h.groups+n, bytes+page.Size()-before
	}
	return bytes
}
