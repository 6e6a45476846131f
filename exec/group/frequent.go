package group

import (
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// When only the groups with the highest counts are read, a table is read twice.
// A census first counts its rows by class, which takes an array and no hashing of
// text. A group lies within one class, so no count of it exceeds the class's. Only
// the classes that reach some floor are then grouped. If enough of their groups
// reach it too, no other group can be among the first.

// censusMorsels is the least input for which a census may pay.
const censusMorsels = 16

// errNoLeaders ends a census that would not drop enough rows to pay.
var errNoLeaders = errors.New("no few keys stand out")

// classifier is a way to put rows in classes.
type classifier interface {
	// count finishes a census that has had a glimpse.
	count(c *census) error
	// lead returns about the count of the last group that is wanted, were each
	// class a group.
	lead(c *census) (uint32, error)
	// choose returns at least the classes that reach floor.
	choose(c *census, floor uint32) (map[vec.Dictionary]vec.Mask, error)
	// newSorter returns what gives one worker's rows their classes.
	newSorter() classSorter
}

// classSorter returns the class of each row, as a code of a dictionary or else as
// a bucket, and the rows that have a class, if not all do. It returns no classes
// for a batch that it cannot sort.
type classSorter func(b *vec.Batch) (dict vec.Dictionary, classes []uint32, valid vec.Mask)

// openFrequent returns groups that include those that need wants, or nil if
// they are not quicker to find than all.
func openFrequent(op *flow.Op, node *plan.Aggregate, input *flow.Source, need flow.Need) (*flow.Source, error) {
	ranked := slices.IndexFunc(node.Measures, func(m plan.Measure) bool { return m.Column == need.CutoffColumn })
	if need.Groups == 0 || ranked < 0 || node.Measures[ranked].Func.Name != "count" || !need.Cutoff.Desc ||
		input.NewSummarizer == nil || input.Morsels < censusMorsels || !plan.Repeatable(node) {
		return nil, nil
	}
	c := newCensus(op, node, input, need.Groups)
	if c == nil {
		return nil, nil
	}
	defer c.free()
	groups, err := c.groupLeaders(node, need, len(node.Keys) == 1 && len(node.Measures[ranked].Args) == 0)
	if errors.Is(err, errNoLeaders) {
		return nil, nil
	}
	return groups, err
}

// groupLeaders guesses a floor. If too few groups reach it, their counts give
// one that is sure. With whole, the leading groups are most of their classes.
func (c *census) groupLeaders(node *plan.Aggregate, need flow.Need, whole bool) (*flow.Source, error) {
	if err := c.glimpse(); err != nil {
		return nil, err
	}
	if err := c.count(c); err != nil {
		return nil, err
	}
	floor, err := c.lead(c)
	if err != nil {
		return nil, err
	}
	if !whole {
		floor /= 3
	}
	for attempt := 0; attempt < 2 && floor > 1; attempt++ {
		chosen, err := c.choose(c, floor)
		if err != nil {
			return nil, err
		}
		groups, err := hashAll(c.op, node, c.rowsOf(chosen))
		if err != nil {
			return nil, err
		}
		least, err := leastOfTop(c.op, node, groups, need)
		if err != nil || least >= int64(floor) {
			c.op.Note(func() string { return "only the rows of frequent keys" })
			return groups(need), err
		}
		floor = uint32(least)
	}
	return nil, errNoLeaders
}

// leastOfTop returns the lowest count among the groups that need wants, or zero
// if there are too few.
func leastOfTop(op *flow.Op, node *plan.Aggregate, groups func(flow.Need) *flow.Source, need flow.Need) (int64, error) {
	top := &plan.Sort{Input: node, Keys: []plan.SortKey{{Column: need.CutoffColumn, Desc: true}}, Top: int64(need.Groups)}
	need.Cutoff = sorting.NewCutoff(top.Keys)
	if _, err := sorting.Top(op, top, groups(need), need.Cutoff); err != nil || need.Cutoff.Value() == nil {
		return 0, err
	}
	return need.Cutoff.Value().Int, nil
}

// rowsOf returns the rows that are in chosen classes, or in none.
func (c *census) rowsOf(chosen map[vec.Dictionary]vec.Mask) *flow.Source {
	return eval.Keep(c.input, func(w *flow.Worker) eval.Test {
		sort := c.newSorter()
		return func(dst vec.Mask, b *vec.Batch) (vec.Mask, error) {
			dict, classes, valid := sort(b)
			if dst = dst.Filled(b.Rows); classes == nil || chosen[dict] == nil {
				return dst, nil
			}
			asm.Lookup(dst, classes, chosen[dict])
			asm.Not(dst, b.Rows)
			asm.And(dst, valid)
			asm.Not(dst, b.Rows)
			w.Expected = 0 // so few of a dictionary's entries are left that no array would pay
			return dst, nil
		}
	})
}

// atLeast returns a mask, in dst's memory, of the counts that reach floor.
func atLeast(dst vec.Mask, counts []uint32, floor uint32) vec.Mask {
	dst = vec.Sized(dst, vec.MaskWords(len(counts)))
	asm.Range(dst, counts, floor, math.MaxUint32)
	return dst
}

// nthLargest returns the greatest floor that n of the counts reach.
func nthLargest(counts []uint32, n int) uint32 {
	var mask vec.Mask
	var floor uint32
	_, most := asm.MinMaxLanes(counts, nil)
	for bit := uint32(1) << 31; bit > 0; bit >>= 1 {
		if floor|bit > most {
			continue
		}
		if mask = atLeast(mask, counts, floor|bit); asm.Count(mask) >= n {
			floor |= bit
		}
	}
	return floor
}
