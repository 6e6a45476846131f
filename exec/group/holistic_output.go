package group

import (
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// source returns the groups, a batch to a morsel.
func (h *holistic) source(columns []*plan.Column) *flow.Source {
	cuts := []int{0}
	for group := 1; group <= h.groups; group++ {
		first := cuts[len(cuts)-1]
		if group == h.groups || group%vec.BatchRows == 0 || h.starts[group]-h.starts[first] >= flow.MorselRows {
			cuts = append(cuts, group)
		}
	}
	return flow.Generate(columns, len(cuts)-1, func(*flow.Worker) func(int) (flow.Stream, error) {
		r := h.newReducer(columns)
		return func(morsel int) (flow.Stream, error) { return r.next, r.reduce(cuts[morsel], cuts[morsel+1]) }
	})
}

// reducer computes the measures of some groups, for one worker.
type reducer struct {
	*holistic
	computers []*agg.Computer
	ranges    []agg.Range
	vectors   []*vec.Vector

	window flow.Window
	out    *vec.Batch
	ready  bool
}

func (h *holistic) newReducer(columns []*plan.Column) *reducer {
	r := &reducer{holistic: h, out: flow.NewBatch(columns)}
	for _, m := range h.measures {
		r.computers = append(r.computers, m.Func.NewComputer(m.Distinct, h.op.Memory, h.op.Err))
	}
	return r
}

// reduce computes groups lo to hi-1.
func (r *reducer) reduce(lo, hi int) error {
	r.ranges = r.ranges[:0]
	for group := lo; group < hi; group++ {
		r.ranges = append(r.ranges, agg.Range{Lo: int(r.starts[group]), Hi: int(r.starts[group+1])})
	}
	page, first := r.keys[lo/vec.BatchRows], lo%vec.BatchRows
	keys := copy(r.out.Cols, r.window.Range(page, first, first+hi-lo).Cols)
	for i, c := range r.computers {
		r.vectors = flow.Pick(r.vectors, r.rows, r.args[i])
		if r.exact && r.measures[i].Func.HasState() {
			if err := r.computeApart(c, r.out.Cols[keys+i]); err != nil {
				return err
			}
		} else if err := c.Compute(r.out.Cols[keys+i], r.vectors, r.ranges); err != nil {
			return err
		}
	}
	r.out.Rows, r.ready = hi-lo, true
	return nil
}

func (r *reducer) next() (*vec.Batch, error) {
	if !r.ready {
		return nil, nil
	}
	r.ready = false
	return r.out, nil
}
